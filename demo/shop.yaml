# A small shop, written as a sample: every name, image and password is made up.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    team: storefront
---
apiVersion: v1
kind: Namespace
metadata:
  name: warehouse
  labels:
    team: logistics
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: promotions.shop.example.com
spec:
  group: shop.example.com
  scope: Namespaced
  names:
    kind: Promotion
    plural: promotions
    singular: promotion
    shortNames: [promo]
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [code, percentOff]
              properties:
                code: {type: string}
                percentOff: {type: integer, minimum: 1, maximum: 90}
                stackable: {type: boolean, default: false}
                categories:
                  type: array
                  items: {type: string}
---
# The rest needs the namespaces and the CRD above.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cart
  namespace: shop
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: checkout
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promotion-reader
  namespace: shop
rules:
  - apiGroups: [shop.example.com]
    resources: [promotions]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: checkout-reads-promotions
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: promotion-reader
subjects:
  - kind: ServiceAccount
    name: checkout
    namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: storefront
  namespace: shop
data:
  CURRENCY: EUR
  FREE_SHIPPING_FROM: "50"
  SHOW_REVIEWS: "true"
---
apiVersion: v1
kind: Secret
metadata:
  name: payments
  namespace: shop
type: Opaque
data:
  api-key: ZmFrZS1hcGkta2V5
  webhook-token: ZmFrZS13ZWJob29rLXRva2Vu
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: shop
  labels: {app: storefront}
spec:
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions:
                    - {key: app, operator: In, values: [storefront]}
      containers:
        - name: storefront
          image: registry.example.com/shop/storefront:2.4.1
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: storefront}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
  namespace: shop
spec:
  selector: {app: storefront}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: storefront
  namespace: shop
  annotations:
    kubernetes.io/tls-acme: "true"
    nginx.ingress.kubernetes.io/proxy-body-size: 8m
spec:
  ingressClassName: nginx
  tls:
    - hosts: [shop.example.com]
      secretName: storefront-tls
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: storefront
                port: {name: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: storefront
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: storefront}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: storefront
  namespace: shop
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: storefront}
---
# Needs a decision: the typed resource has no hostUsers.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
  labels: {app: cart}
spec:
  replicas: 2
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      serviceAccountName: cart
      hostUsers: false
      containers:
        - name: cart
          image: registry.example.com/shop/cart:1.9.0
          ports:
            - {name: grpc, containerPort: 7070}
          env:
            - {name: CACHE_ADDRESS, value: "cache:6379"}
---
# Needs a decision: the typed resource has no trafficDistribution.
apiVersion: v1
kind: Service
metadata:
  name: cart
  namespace: shop
spec:
  selector: {app: cart}
  trafficDistribution: PreferClose
  ports:
    - {name: grpc, port: 7070, targetPort: grpc}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
  labels: {app: checkout}
spec:
  replicas: 2
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      serviceAccountName: checkout
      automountServiceAccountToken: true
      enableServiceLinks: false
      containers:
        - name: checkout
          image: registry.example.com/shop/checkout:3.0.2
          ports:
            - {name: http, containerPort: 8080}
          env:
            - name: PAYMENTS_API_KEY
              valueFrom:
                secretKeyRef: {name: payments, key: api-key}
---
apiVersion: v1
kind: Service
metadata:
  name: checkout
  namespace: shop
spec:
  selector: {app: checkout}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
  namespace: shop
  labels: {app: cache, app.kubernetes.io/managed-by: Helm}
  annotations:
    meta.helm.sh/release-name: cache
    meta.helm.sh/release-namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      containers:
        - name: cache
          image: registry.example.com/library/valkey:8.1
          ports:
            - {name: valkey, containerPort: 6379}
---
apiVersion: v1
kind: Service
metadata:
  name: cache
  namespace: shop
  labels: {app: cache, app.kubernetes.io/managed-by: Helm}
  annotations:
    meta.helm.sh/release-name: cache
    meta.helm.sh/release-namespace: shop
spec:
  selector: {app: cache}
  ports:
    - {name: valkey, port: 6379}
---
apiVersion: shop.example.com/v1
kind: Promotion
metadata:
  name: welcome
  namespace: shop
spec:
  code: WELCOME10
  percentOff: 10
  stackable: true
---
apiVersion: shop.example.com/v1
kind: Promotion
metadata:
  name: spring-sale
  namespace: shop
spec:
  code: SPRING25
  percentOff: 25
  categories: [garden, outdoor]
---
apiVersion: shop.example.com/v1
kind: Promotion
metadata:
  name: clearance
  namespace: shop
spec:
  code: LASTCHANCE
  percentOff: 60
  categories: [winter]
---
# Needs a decision: the password would be written into the HCL.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inventory
  namespace: warehouse
  labels: {app: inventory}
spec:
  replicas: 1
  selector:
    matchLabels: {app: inventory}
  template:
    metadata:
      labels: {app: inventory}
    spec:
      containers:
        - name: inventory
          image: registry.example.com/warehouse/inventory:0.14.3
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: DB_HOST, value: database}
            - {name: DB_PASSWORD, value: fake-database-password}
---
apiVersion: v1
kind: Service
metadata:
  name: inventory
  namespace: warehouse
spec:
  selector: {app: inventory}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
  namespace: warehouse
  labels: {app: database}
spec:
  serviceName: database
  replicas: 1
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      containers:
        - name: postgres
          image: registry.example.com/library/postgres:17.2
          ports:
            - {name: postgres, containerPort: 5432}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: database
  namespace: warehouse
spec:
  clusterIP: None
  selector: {app: database}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: database
  namespace: warehouse
spec:
  podSelector:
    matchLabels: {app: database}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [inventory, backup]}
      ports:
        - {protocol: TCP, port: 5432}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: backups
  namespace: warehouse
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: backup-script
  namespace: warehouse
data:
  backup.sh: |
    #!/bin/sh
    set -eu
    file="/backups/inventory-$(date +%F).sql.gz"
    pg_dump --host "${DB_HOST}" inventory | gzip >"${file}"
    find /backups -mtime +"${KEEP_DAYS:-14}" -delete
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
  namespace: warehouse
spec:
  schedule: 30 2 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {app: backup}
        spec:
          restartPolicy: OnFailure
          containers:
            - name: backup
              image: registry.example.com/library/postgres:17.2
              command: [/scripts/backup.sh]
              env:
                - {name: DB_HOST, value: database}
              volumeMounts:
                - {name: script, mountPath: /scripts}
                - {name: backups, mountPath: /backups}
          volumes:
            - name: script
              configMap: {name: backup-script, defaultMode: 0755}
            - name: backups
              persistentVolumeClaim: {claimName: backups}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: log-shipper
  namespace: warehouse
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: log-shipper
rules:
  - apiGroups: [""]
    resources: [namespaces, pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: log-shipper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: log-shipper
subjects:
  - kind: ServiceAccount
    name: log-shipper
    namespace: warehouse
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-shipper
  namespace: warehouse
  labels: {app: log-shipper}
spec:
  selector:
    matchLabels: {app: log-shipper}
  template:
    metadata:
      labels: {app: log-shipper}
    spec:
      serviceAccountName: log-shipper
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      containers:
        - name: log-shipper
          image: registry.example.com/ops/log-shipper:4.0.7
          volumeMounts:
            - {name: logs, mountPath: /var/log, readOnly: true}
      volumes:
        - name: logs
          hostPath: {path: /var/log}

# Each of these has a typed resource, and must come back equal whether or not it can use it.
apiVersion: v1
kind: Namespace
metadata: {name: orchard}
---
apiVersion: v1
kind: LimitRange
metadata: {name: baskets, namespace: orchard}
spec:
  limits:
    - {type: Container, max: {cpu: "2", memory: 1Gi}, min: {cpu: 0.05}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: harvest, namespace: orchard}
spec:
  hard: {configmaps: "40", count/secrets: 30}
---
apiVersion: v1
kind: Service
metadata: {name: press, namespace: orchard}
spec:
  type: NodePort
  sessionAffinity: ClientIP
  selector: {app: press}
  ports:
    - {name: pinned, port: 80, nodePort: 30111}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: orchard}
spec:
  type: NodePort
  ports: [{name: allocated, port: 81, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: cellar, namespace: orchard}
spec:
  clusterIP: None
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: cellar, namespace: orchard}
subsets:
  - addresses: [{ip: 192.0.2.10}, {ip: 192.0.2.11}]
    ports: [{port: 5432}]
---
apiVersion: v1
kind: Service
metadata: {name: market, namespace: orchard}
spec: {type: ExternalName, externalName: market.example.com}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: fence, namespace: orchard}
spec:
  podSelector: {}
  ingress:
    - from: [{namespaceSelector: {}}, {ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.8/30]}}]
      ports: [{port: 8000, endPort: 8010}, {port: web}]
  egress: [{}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: press, namespace: orchard}
spec:
  maxUnavailable: 0
  selector: {matchLabels: {app: press}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: picker, namespace: orchard}
imagePullSecrets: [{name: ladder}]
---
apiVersion: v1
kind: Secret
metadata:
  name: picker-key
  namespace: orchard
  annotations: {kubernetes.io/service-account.name: picker}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: Secret
metadata: {name: ladder, namespace: orchard}
data: {rung.bin: /wABAv4=, decomposed: ZcyB, plain: cGxhY2Vob2xkZXI=, blank: ""}
---
apiVersion: v1
kind: Secret
metadata: {name: sealed-jar, namespace: orchard}
immutable: true
data: {lid.bin: /wABAv4=}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: labels, namespace: orchard}
data: {blank: "", "for": keyword, stage: before-edit}
binaryData: {stamp.bin: /wABAv4=}
---
apiVersion: v1
kind: Pod
metadata: {name: scarecrow, namespace: orchard}
spec:
  tolerations: [{key: wind, operator: Exists}]
  containers:
    - name: main
      image: registry.example.com/scarecrow:1
      resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 200m, memory: 64Mi}}
      volumeMounts: [{name: straw, mountPath: /straw}]
  volumes: [{name: straw, emptyDir: {}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: press
  namespace: orchard
  labels: {stage: before-edit}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}
  maxReplicas: 4
  metrics:
    - type: Pods
      pods: {metric: {name: apples}, target: {type: AverageValue, averageValue: 0.5}}

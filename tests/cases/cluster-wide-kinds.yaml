# Each of these has a typed resource, and must come back equal whether or not it can use it.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: harbour-urgent}
value: 1000
description: Ships before barges
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: harbour-sandbox}
handler: runsc
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: harbour.example.com}
spec: {podInfoOnMount: true}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: harbour-ordered
  annotations: {storageclass.kubernetes.io/is-default-class: "false"}
provisioner: harbour.example.com
allowVolumeExpansion: true
mountOptions: [rw, noatime, hard]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: harbour}
spec:
  controller: example.com/harbour
  parameters: {apiGroup: example.com, kind: Quay, name: north}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: harbour-pilot
  labels: {stage: before-edit}
webhooks:
  - name: pilot.harbour.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig:
      service: {name: pilot, namespace: default, path: /board}
    namespaceSelector:
      matchExpressions: [{key: harbour, operator: Exists}]
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [ships]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: harbour-draught}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [ships]}
  validations: [{expression: "object.spec.draught < 12"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: harbour-master}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {harbour: master}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: harbour-health
  labels: {harbour: master}
rules:
  - {nonResourceURLs: [/healthz], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: harbour-master}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: harbour-master}
subjects:
  - {kind: Group, name: pilots}
  - {kind: ServiceAccount, name: default, namespace: default}

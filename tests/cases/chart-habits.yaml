# What templates leave behind must settle: a volume with no source, empty strategies, and a repeat in a set.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: kettle, namespace: default}
spec:
  replicas: 0
  updateStrategy: {}
  selector: {matchLabels: {app: kettle}}
  template:
    metadata: {name: kettle, labels: {app: kettle}}
    spec:
      serviceAccount: default
      automountServiceAccountToken: false
      enableServiceLinks: false
      affinity: {nodeAffinity: {}}
      securityContext: {}
      containers:
        - {name: main, image: "registry.example.com/kettle:1", resources: {limits: {}}}
      volumes:
        - name: steam
          emptyDir:
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kettle, namespace: default}
rules:
  - {apiGroups: [""], resources: [pods, secrets, pods], verbs: [get]}

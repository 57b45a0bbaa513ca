# kubernetes_manifest fails on each object named fails-*, and must not be used for it. It carries the others.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: recipes.failures.example.com}
spec:
  group: failures.example.com
  scope: Namespaced
  names: {kind: Recipe, plural: recipes}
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
              properties:
                serves: {type: integer, default: 4}
                size: {x-kubernetes-int-or-string: true}
                courses:
                  type: array
                  items:
                    type: object
                    properties:
                      steps: {type: array, items: {x-kubernetes-preserve-unknown-fields: true}}
                pots:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      lid: {type: boolean}
---
apiVersion: failures.example.com/v1
kind: Recipe
metadata: {name: fails-list-inside-list-of-one, namespace: default}
spec:
  courses: [{steps: [{do: chop}, {do: before-edit}]}]
---
apiVersion: failures.example.com/v1
kind: Recipe
metadata: {name: list-inside-list-of-two, namespace: default}
spec:
  courses: [{steps: [{do: chop}, {do: before-edit}]}, {steps: [{do: rest}]}]
---
apiVersion: failures.example.com/v1
kind: Recipe
metadata: {name: fails-empty-object-in-map, namespace: default}
spec:
  pots: {large: {}}
---
apiVersion: failures.example.com/v1
kind: Recipe
metadata: {name: fails-digits-as-text, namespace: default}
spec: {size: "80"}
---
apiVersion: failures.example.com/v1
kind: Recipe
metadata: {name: digits-as-number, namespace: default}
spec: {size: 80, pots: {large: {lid: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scribbles.failures.example.com}
spec:
  group: failures.example.com
  scope: Namespaced
  names: {kind: Scribble, plural: scribbles}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: failures.example.com/v1
kind: Scribble
metadata: {name: fails-no-declared-fields, namespace: default}
spec: {note: before-edit}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fails-decomposed-text, namespace: default}
data: {word: "cafe\u0301 ${x}", script: "echo ${HOME}\nYAML\n"}

# Shift-T in k9s opens the selected object in Landfall.
# Copy this file into k9s's plugins folder, or add its entry to your plugins.yaml; `k9s info` shows where.
plugins:
  landfall:
    shortCut: Shift-T
    description: Terraform
    scopes: [all]
    command: env
    background: false
    args:
      - KUBECONFIG=$KUBECONFIG
      - landfall
      - --context=$CONTEXT
      - --namespace=$NAMESPACE
      - --open=$RESOURCE_NAME.$RESOURCE_GROUP/$NAME

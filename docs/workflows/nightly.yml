# Fails when someone has changed the cluster past Terraform.
name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - name: Install Landfall
        env:
          LANDFALL_URL: ${{ vars.LANDFALL_URL }}
        run: cargo install --locked --git "$LANDFALL_URL" landfall
      - name: Log in to the cluster
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          mkdir -p ~/.kube
          printf '%s' "$KUBECONFIG_TEXT" >~/.kube/config
      - name: Write what git ignores
        run: landfall export -o terraform --values-only
      - name: Compare the cluster with the state
        run: landfall diff terraform --markdown >>"$GITHUB_STEP_SUMMARY"

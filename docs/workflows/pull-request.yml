# Shows what each pull request would do to the cluster, and applies it once it is merged.
name: Terraform

on:
  pull_request:
    paths: ["terraform/**"]
  push:
    branches: [main]
    paths: ["terraform/**"]

permissions:
  contents: read

concurrency: terraform-${{ github.ref }}

jobs:
  terraform:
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
      - name: Say what the apply would do
        run: landfall verify terraform --expect-changes --markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Apply
        if: github.event_name == 'push'
        run: terraform -chdir=terraform apply -auto-approve

# What Landfall knows of other tools. The first mark that fits an object counts. Rows under `tools:` in your config
# file have the same shape, and come before these.
#
# means     managed: the tool deploys what people wrote. generated: it derives the object from something else.
#           terraform: as managed, unless a state or the output folder accounts for the object.
# leaving   How to make the tool let go without deleting anything.
# asks      Where the tool lists its objects: argo-cd-application, flux-kustomization, flux-helm-release or helm-record.
#           That list decides. The marks count only where the cluster has no such list, or it cannot be read.
# leaves    The labels and annotations that an export takes out of the HCL once the tool has let go.
# writes-as The field managers whose claims the hand-over takes, in any case and with any `.exe`. Each may end in *.
# marks     All that one mark names must hold:
#   key       A label or an annotation, as KEY or KEY=VALUE.
#   manager   A field manager that wrote more than the status. It and a key may end in *.
#   kind      The object's kind, or Release for a Helm release.
#   called    What to call the owner, with {KEY} for the value of a label or an annotation, up to any colon.
#   in-files  Whether it also counts in a manifest that no server has stored.

- name: kubectl and consoles
  writes-as: [kubectl*, oc, k9s, mozilla, dashboard, before-first-apply]

- name: Flux
  asks: flux-helm-release
  writes-as: [flux, helm-controller]
  leaves: [helm.toolkit.fluxcd.io/name, helm.toolkit.fluxcd.io/namespace]
  leaving: &leaving-flux >-
    Before the first apply, set suspend: true on it in its source, and check that the cluster shows it suspended. Only
    then remove it from its source: a suspended one leaves its objects in place. If it is deleted only in the cluster,
    Flux makes it again.
  marks:
    - key: helm.toolkit.fluxcd.io/name
      called: Flux HelmRelease {helm.toolkit.fluxcd.io/namespace}/{helm.toolkit.fluxcd.io/name}
      in-files: true
    - {kind: Release, manager: helm-controller}

- name: Flux
  asks: flux-kustomization
  writes-as: [kustomize-controller]
  leaves: [kustomize.toolkit.fluxcd.io/name, kustomize.toolkit.fluxcd.io/namespace]
  leaving: *leaving-flux
  marks:
    - key: kustomize.toolkit.fluxcd.io/name
      called: Flux Kustomization {kustomize.toolkit.fluxcd.io/namespace}/{kustomize.toolkit.fluxcd.io/name}
      in-files: true

# The label app.kubernetes.io/instance stays, since selectors use it.
- name: Argo CD
  asks: argo-cd-application
  writes-as: [argocd, argocd-server, argocd-controller, argocd-application-controller]
  leaves: [argocd.argoproj.io/tracking-id, argocd.argoproj.io/instance, argocd.argoproj.io/installation-id]
  leaving: >-
    Before the first apply, take the resources finalizer off the Application where it is defined: in its parent app's
    source, or with preserveResourcesOnDeletion in its ApplicationSet. Sync that, and check that the Application has no
    finalizer. Only then remove it from that source or generator. If nothing defines it, run argocd app delete
    --cascade=false.
  marks:
    - key: argocd.argoproj.io/tracking-id
      called: Argo CD application {argocd.argoproj.io/tracking-id}
      in-files: true
    - key: argocd.argoproj.io/instance
      called: Argo CD application {argocd.argoproj.io/instance}
      in-files: true
    - key: app.kubernetes.io/instance
      manager: argocd-controller
      called: Argo CD application {app.kubernetes.io/instance}
    - key: app.kubernetes.io/instance
      manager: argocd-application-controller
      called: Argo CD application {app.kubernetes.io/instance}
    - manager: argocd-controller
    - manager: argocd-application-controller

# The label managed-by=Helm proves nothing: `helm template` writes it too.
- name: Helm
  asks: helm-record
  writes-as: [helm, helm3, helm4]
  leaves: [meta.helm.sh/release-name, meta.helm.sh/release-namespace]
  leaving: >-
    Take all of the release's objects. After the first apply, landfall handover deletes Helm's records of it. Never run
    helm uninstall: it deletes the objects.
  marks:
    - key: meta.helm.sh/release-name
      called: Helm release {meta.helm.sh/release-namespace}/{meta.helm.sh/release-name}
      in-files: true

- name: Pulumi
  leaving: Run pulumi state delete on it, and take it out of the program before the next pulumi up.
  marks: [{manager: pulumi*}, {key: app.kubernetes.io/managed-by=pulumi}, {key: pulumi.com/autonamed}]
- name: Crossplane
  leaving: >-
    Before the first apply, set deletionPolicy: Orphan on its Object or Release where that is defined, or take Delete
    out of its managementPolicies. Only then remove that.
  marks:
    - manager: provider-kubernetes*
    - manager: crossplane-kubernetes-provider
    - {kind: Release, manager: provider-helm*}
    - {kind: Release, manager: crossplane-helm-provider}
- name: kapp
  marks: [{key: kapp.k14s.io/app}, {key: kapp.k14s.io/identity}, {manager: kapp}]
- name: Config Sync
  marks: [{key: configmanagement.gke.io/managed=enabled}]
- name: kpt
  marks: [{key: config.k8s.io/owning-inventory}]
- name: Fleet or Rancher
  marks:
    - key: objectset.rio.cattle.io/hash
    - {kind: Release, key: fleet.cattle.io/bundle-id, called: "Fleet bundle {fleet.cattle.io/bundle-id}"}
    - {kind: Release, key: catalog.cattle.io/ui-source-repo, called: Rancher's apps}
- name: k3s
  marks:
    - {kind: Release, key: helm.cattle.io/helm-chart, called: "k3s HelmChart {helm.cattle.io/helm-chart}"}
    - {kind: Release, key: helm.cattle.io/not-read, called: "k3s or nothing (its HelmCharts could not be listed)"}
- name: Spinnaker
  marks: [{key: moniker.spinnaker.io/application}]
- name: Tanka
  marks: [{key: tanka.dev/environment}]
- name: Timoni
  marks: [{key: instance.timoni.sh/name}]
- name: Kluctl
  marks: [{key: kluctl.io/discriminator}]
- name: AWS CDK
  marks: [{key: aws.cdk.eks/prune-*}]

# The Helm provider counts only on a release: what it installs is part of that.
- name: Terraform
  means: terraform
  leaving: Name its state with --state. To move the object here, make that state forget it with a removed block.
  marks:
    - manager: Terraform
    - manager: Terraform-labels
    - manager: Terraform-annotations
    - manager: Terraform-data
    - manager: HashiCorp
    - manager: OpenTofu
    - manager: terraform-provider-kube*
    - manager: terraform-provider-kustomization*
    - {kind: Release, manager: terraform-provider-helm*}

- name: OLM
  means: generated
  marks:
    - key: olm.managed=true
    - key: olm.owner
    - key: olm.copiedFrom
    - key: olm.operatorframework.io/owner-kind
    - {kind: ClusterServiceVersion, key: olm.operatorGroup}
- name: kapp
  means: generated
  marks:
    - {kind: ConfigMap, key: kapp.k14s.io/is-app*, called: kapp's record of an app}
- name: cert-manager
  means: generated
  marks:
    - {kind: Secret, key: cert-manager.io/certificate-name, called: an issued certificate, in-files: true}
    - {key: trust.cert-manager.io/bundle, called: a copy of a trust bundle}
- name: OpenShift
  means: generated
  marks:
    - kind: Secret
      key: service.beta.openshift.io/originating-service-name
      called: an issued certificate
      in-files: true
- name: External Secrets
  means: generated
  marks:
    - {kind: Secret, key: reconcile.external-secrets.io/data-hash, called: synced from a secret store, in-files: true}

# Copiers. Each of these keys is on the copy, and not on the original.
- name: Reflector
  means: generated
  marks: [{key: reflector.v1.k8s.emberstack.com/reflects}, {key: reflector.v1.k8s.emberstack.com/reflected-*}]
- name: kubernetes-replicator
  means: generated
  marks: [{key: replicator.v1.mittwald.de/replicated-*}]
- name: Config Syncer
  means: generated
  marks: [{key: kubed.appscode.com/origin*}]
- name: ClusterSecret
  means: generated
  marks: [{key: clustersecret.io/created-by}]
- name: Kyverno
  means: generated
  marks: [{key: generate.kyverno.io/policy-name}]
- name: Hierarchical Namespaces
  means: generated
  marks: [{key: hnc.x-k8s.io/inherited-from}]

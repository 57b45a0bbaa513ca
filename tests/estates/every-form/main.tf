# One workload in each form that can hold one, and a resource of each other shape. No export wrote any of it.
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
    kubectl    = { source = "alekc/kubectl" }
    helm       = { source = "hashicorp/helm" }
  }
}

variable "edits" {
  description = "By workload: the tag of its image, a label, and the value of a variable."
  type        = map(object({ tag = number, label = optional(string), mode = optional(string) }))
  default     = {}
}

locals {
  names = ["typed", "manifest", "client-side", "server-side", "release"]
  of    = { for name in local.names : name => lookup(var.edits, name, { tag = 1, label = null, mode = null }) }
  labels = {
    for name, it in local.of : name => merge({ tier = "web" }, it.label == null ? {} : { edited = it.label })
  }
  manifests = {
    for name, it in local.of : name => {
      apiVersion = "apps/v1"
      kind       = "Deployment"
      metadata   = { name = name, namespace = "default", labels = local.labels[name] }
      spec = {
        selector = { matchLabels = { app = name } }
        template = {
          metadata = { labels = { app = name } }
          spec = {
            containers = [{
              name      = "app"
              image     = "example.com/app:${it.tag}"
              env       = [{ name = "MODE", value = coalesce(it.mode, "plain") }]
              resources = { limits = { cpu = "500m" } }
            }]
          }
        }
      }
    }
  }
}

module "typed" {
  source = "./app"
  image  = "example.com/app:${local.of.typed.tag}"
  labels = local.labels.typed
  mode   = coalesce(local.of.typed.mode, "plain")
}

resource "kubernetes_manifest" "app" {
  manifest        = local.manifests.manifest
  computed_fields = ["metadata.annotations", "spec.template.metadata.annotations"]
}

resource "kubectl_manifest" "app" {
  for_each          = { client-side = false, server-side = true }
  yaml_body         = yamlencode(local.manifests[each.key])
  server_side_apply = each.value
  wait_for_rollout  = false
}

resource "helm_release" "app" {
  name   = "release"
  chart  = "./chart"
  wait   = false
  values = [yamlencode({ workload = local.manifests.release, mode = "plain" })]
}

resource "kubernetes_config_map" "settings" {
  for_each = toset(["one", "two"])
  metadata {
    name = each.key
  }
  data = { mode = "plain", rotated = "by a job" }

  lifecycle {
    ignore_changes = [data["rotated"]]
  }
}

resource "kubernetes_labels" "namespace" {
  api_version = "v1"
  kind        = "Namespace"
  metadata {
    name = "default"
  }
  labels = { tier = "web" }
}

resource "kubernetes_network_policy_v1" "open" {
  metadata {
    name = "open"
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress"]
    ingress {
      from {
        namespace_selector {}
        pod_selector {
          match_labels = { app = "typed" }
        }
      }
    }
  }
}

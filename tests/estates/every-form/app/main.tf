variable "image" { type = string }
variable "labels" { type = map(string) }
variable "mode" { type = string }

resource "kubernetes_deployment_v1" "app" {
  wait_for_rollout = false
  metadata {
    name   = "typed"
    labels = var.labels
  }
  spec {
    selector {
      match_labels = { app = "typed" }
    }
    template {
      metadata {
        labels = { app = "typed" }
      }
      spec {
        container {
          name  = "app"
          image = var.image
          env {
            name  = "MODE"
            value = var.mode
          }
          resources {
            limits = { cpu = "0.5" }
          }
        }
      }
    }
  }
}

resource "kubernetes_secret_v1" "db" {
  metadata {
    name = "db"
  }
  data = { password = "first-Zq81xkT44" }
}

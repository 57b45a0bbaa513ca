variable "secret" { type = string }

resource "kubernetes_config_map" "this" {
  metadata { name = "store" }
  data = { secret = var.secret }
}

data "kubernetes_namespace_v1" "this" {
  metadata { name = "default" }
}

# A plan that does not know its namespace replaces it.
resource "kubernetes_config_map" "this" {
  metadata {
    name      = "app"
    namespace = data.kubernetes_namespace_v1.this.id
  }
}

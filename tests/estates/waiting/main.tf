# The data source of `app` waits for all of `store`, and so for the Secret.

resource "kubernetes_secret" "login" {
  metadata { name = "login" }
  data = { word = "canary" }
}

module "store" {
  source = "./store"
  secret = kubernetes_secret.login.metadata[0].name
}

module "app" {
  source     = "./app"
  depends_on = [module.store]
}

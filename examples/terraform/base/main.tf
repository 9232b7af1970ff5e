resource "helm_release" "web" {
  name      = "web"
  namespace = "shop"
  chart     = "${path.module}/charts/web"
}

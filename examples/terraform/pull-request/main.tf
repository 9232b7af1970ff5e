resource "helm_release" "storefront" {
  name      = "web"
  namespace = "shop"
  chart     = "${path.module}/charts/web"
}

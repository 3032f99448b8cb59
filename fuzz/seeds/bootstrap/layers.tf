resource "azurerm_kubernetes_flux_configuration" "this" {
  name = "site"
  kustomizations {
    name = "ground"
    path = "./clusters/${local.name}"
    wait = false
  }
  kustomizations {
    name       = "apps"
    path       = "./apps/${local.name}"
    depends_on = ["ground"]
  }
}

resource "azapi_resource" "flux" {
  body = { properties = { kustomizations = { all = { path = "clusters/west", dependsOn = [] } } } }
}

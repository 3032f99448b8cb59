# The first cluster.
resource "flux_bootstrap_git" "this" {
  count = var.on && !var.off ? 1 : -1
  path  = "clusters/${var.name}"
  notes = <<-EOT
    %{ for own in var.all }${own.name[0]}%{ endfor }
  EOT
}

/* The second. */
resource "helm_release" "flux" {
  values = [yamlencode({ instance = { "sync" : { path = "clusters/west" } } })]
  set {
    name  = "instance.sync.path"
    value = [for own in var.all[*].name : lower(own) if own != ""]
  }
}

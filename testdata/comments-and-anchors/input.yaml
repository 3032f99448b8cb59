# The shop.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: &app db
  namespace: web
  annotations:
    sync-wave: 1
spec:
  releaseName: *app
  values: {mode: 0755, day: "2024-01-01"} # stays
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: api
  namespace: web
  annotations:
    sync-wave: 2 # after the database
spec:
  values:
    common: &common
      dependsOn: [{name: db}]
    script: |
      echo # not a comment

  # the end of spec
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ui, namespace: edge, annotations: {argocd.argoproj.io/sync-wave: 010}}
spec: {interval: 5m}

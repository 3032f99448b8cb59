apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
  namespace: web
  annotations:
    sync-wave: "1"
spec:
  interval: 5m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
x-defaults: &defaults
  interval: 5m
  dependsOn: [{name: db, readyExpr: dep.spec.ok}]
metadata: {name: api, namespace: web, annotations: {sync-wave: "3"}}
spec:
  <<: *defaults
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cache
  namespace: web
  annotations:
    sync-wave: "1"
spec:
  interval: 5m

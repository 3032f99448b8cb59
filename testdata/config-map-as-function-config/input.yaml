apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: db
    namespace: web
  spec:
    interval: 5m
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: api
    namespace: web
  spec:
    dependsOn: [{name: other}]
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: function-input}
  data: {sync-wave1: db, sync-wave2: api, existing: keep}

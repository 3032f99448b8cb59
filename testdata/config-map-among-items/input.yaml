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
    interval: 5m
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: prod-waves
    annotations: {internal.config.kubernetes.io/previousNames: waves}
  data: {sync-wave1: db, sync-wave2: api}
functionConfig:
  apiVersion: syncwaves/v1
  kind: SyncWaves
  spec: {configMap: waves}

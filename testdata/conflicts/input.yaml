apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: a
  namespace: web
  annotations:
    sync-wave: "1"
    argocd.argoproj.io/sync-wave: "2"
spec:
  interval: 5m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: b
  namespace: web
  annotations:
    sync-wave: "1"
    sync-wave-group: apps
spec:
  interval: 5m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: c
  namespace: web
spec:
  interval: 5m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: c
  namespace: db
spec:
  interval: 5m

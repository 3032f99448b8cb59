apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
  namespace: web
  annotations:
    sync-wave: "1"
    sync-wave-ignore: dropped-dependency
spec:
  dependsOn:
  - name: old
  interval: 5m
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

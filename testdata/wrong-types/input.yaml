apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: a
  namespace: web
  annotations:
    sync-wave: "1"
spec:
  dependsOn: db
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: b
  namespace: web
  annotations:
    sync-wave: "1"
spec:
  - interval
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: c
  namespace: web
  annotations:
    sync-wave: "1"
spec:
  dependsOn: [db]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {}

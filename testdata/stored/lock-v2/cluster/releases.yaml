apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: web, annotations: {sync-wave: "1"}}
spec: {interval: 5m}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: api, namespace: web, annotations: {sync-wave: "2"}}
spec: {interval: 5m}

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
metadata:
  name: local
  namespace: web
  annotations:
    sync-wave: 1
    config.kubernetes.io/local-config: "true"
spec:
  interval: 5m
---
apiVersion: helm.fluxcd.io/v1
kind: HelmRelease
metadata:
  name: old
  namespace: web
  annotations:
    sync-wave: 2
spec:
  interval: 5m
---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [a.yaml]
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata:
  name: api
  namespace: web
  annotations:
    sync-wave: "2"
spec:
  interval: 5m

folder: cluster
files:
  cluster/kustomization.yaml: |
    resources:
      - ./releases.yaml
      - ./ui.yaml
    buildMetadata:
      - originAnnotations
  cluster/releases.yaml: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: db, namespace: web, annotations: {sync-wave: "1"}}
    spec: {interval: 5m}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: api, namespace: web, annotations: {sync-wave: "2"}}
    spec: {interval: 5m}
  cluster/ui.yaml: |
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: 'ui', namespace: web, annotations: {sync-wave: '3'}}
    spec: {}
answer:
  Ok:
  - origin: releases.yaml
    position: 1
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        annotations:
          sync-wave: "2"
        name: api
        namespace: web
      spec:
        interval: 5m
  - origin: releases.yaml
    position: 0
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        annotations:
          sync-wave: "1"
        name: db
        namespace: web
      spec:
        interval: 5m
  - origin: ui.yaml
    position: 0
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        annotations:
          sync-wave: "3"
        name: ui
        namespace: web
      spec: {}

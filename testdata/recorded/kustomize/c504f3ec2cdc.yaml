folder: apps
files:
  apps/kustomization.yaml: |
    resources:
      - ./releases.yaml
    buildMetadata:
      - originAnnotations
  apps/releases.yaml: |
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: 'db', namespace: web}
    spec: {}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: 'api', namespace: web}
    spec: {dependsOn: [{name: db}]}
answer:
  Ok:
  - origin: releases.yaml
    position: 1
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        name: api
        namespace: web
      spec:
        dependsOn:
        - name: db
  - origin: releases.yaml
    position: 0
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        name: db
        namespace: web
      spec: {}

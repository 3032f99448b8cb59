folder: apps
files:
  apps/kustomization.yaml: |
    resources:
      - ./releases.yaml
    namespace: shop
    namePrefix: p-
    buildMetadata:
      - originAnnotations
  apps/releases.yaml: |
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: 'db-${ENV}', namespace: web}
    spec: {}
answer:
  Ok:
  - origin: releases.yaml
    position: 0
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        name: p-db-${ENV}
        namespace: shop
      spec: {}

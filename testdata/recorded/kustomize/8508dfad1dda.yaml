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
    metadata: {name: 'old', namespace: web}
    spec: {dependsOn: [{name: gone}]}
answer:
  Ok:
  - origin: releases.yaml
    position: 0
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        name: old
        namespace: web
      spec:
        dependsOn:
        - name: gone

folder: apps
files:
  apps/kustomization.yaml: |
    resources:
      - ./releases.yaml
    buildMetadata:
      - originAnnotations
    patches:
      - patch: "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: operator\nspec:\n  replicas: 2\n"
        target:
          kind: Deployment
          name: operator
      - patch: "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: db\n  namespace: web\nspec:\n  suspend: true\n"
        target:
          kind: HelmRelease
          namespace: web
          name: db
  apps/patch.yaml: |
    {apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {replicas: 2}}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: 'db', namespace: web}
    spec: {suspend: true}
  apps/releases.yaml: |
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: 'db', namespace: web, annotations: {sync-wave: '1'}}
    spec: {}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: 'api', namespace: web, annotations: {sync-wave: '2'}}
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
      spec: {}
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
        suspend: true

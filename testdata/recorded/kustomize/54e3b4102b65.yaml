folder: apps
files:
  apps/.rewritten-plugins-1: |
    ---
    apiVersion: builtin
    kind: PatchTransformer
    metadata:
      name: HelmRelease/web/api
    target:
      group: helm.toolkit.fluxcd.io
      kind: HelmRelease
      name: api
      namespace: web
    patch: "- op: add\n  path: /spec/dependsOn\n  value:\n    - {name: pg}\n"
  apps/kustomization.yaml: |
    resources:
      - ./releases.yaml
    transformers:
      - ".rewritten-plugins-1"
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
  - origin: null
    position: null
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        annotations:
          sync-wave: "2"
        name: api
        namespace: web
      spec:
        dependsOn:
        - name: pg
  - origin: null
    position: null
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        annotations:
          sync-wave: "1"
        name: db
        namespace: web
      spec: {}

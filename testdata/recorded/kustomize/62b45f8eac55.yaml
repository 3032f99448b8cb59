folder: apps
files:
  apps/kustomization.yaml: |
    resources:
      - ./releases.yaml
  apps/releases.yaml: |
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {annotations: {sync-wave: "0", sync-wave-group: db}, name: 'db', namespace: web}
    spec: {}
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {annotations: {sync-wave: "1", sync-wave-group: db, sync-wave-blocking: "false"}, name: 'api', namespace: web}
    spec: {dependsOn: [{name: db}]}
answer:
  Ok:
  - origin: null
    position: null
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        annotations:
          sync-wave: "1"
          sync-wave-blocking: "false"
          sync-wave-group: db
        name: api
        namespace: web
      spec:
        dependsOn:
        - name: db
  - origin: null
    position: null
    text: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        annotations:
          sync-wave: "0"
          sync-wave-group: db
        name: db
        namespace: web
      spec: {}

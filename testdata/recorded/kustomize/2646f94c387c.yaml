folder: apps
files:
  apps/kustomization.yaml: |
    resources:
      - ./releases.yaml
    patches:
      - path: ./patch.yaml
    buildMetadata:
      - originAnnotations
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
  Err: 'no resource matches strategic merge patch "Deployment.v1.apps/operator.[noNs]": no matches for Id Deployment.v1.apps/operator.[noNs]; failed to find unique target for patch Deployment.v1.apps/operator.[noNs]'

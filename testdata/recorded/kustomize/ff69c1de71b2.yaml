folder: cluster
files:
  cluster/kustomization.yaml: |
    resources:
      - ./sync.yaml
    buildMetadata:
      - originAnnotations
  cluster/sync.yaml: |
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: apps, namespace: flux-system}
    spec: {path: apps, sourceRef: {kind: GitRepository, name: flux-system}, }
answer:
  Ok:
  - origin: sync.yaml
    position: 0
    text: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata:
        name: apps
        namespace: flux-system
      spec:
        path: apps
        sourceRef:
          kind: GitRepository
          name: flux-system

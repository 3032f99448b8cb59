folder: cluster
files:
  cluster/kustomization.yaml: |
    resources:
      - ./sync.yaml
    buildMetadata:
      - originAnnotations
  cluster/sync.yaml: |-
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: apps, namespace: flux-system}
    spec: {path: apps, sourceRef: {kind: GitRepository, name: flux-system}, targetNamespace: shop, namePrefix: p-, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {ENV: live}}
answer:
  Ok:
  - origin: sync.yaml
    position: 1
    text: |
      apiVersion: v1
      data:
        ENV: live
      kind: ConfigMap
      metadata:
        name: vars
        namespace: flux-system
  - origin: sync.yaml
    position: 0
    text: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata:
        name: apps
        namespace: flux-system
      spec:
        namePrefix: p-
        path: apps
        postBuild:
          substituteFrom:
          - kind: ConfigMap
            name: vars
        sourceRef:
          kind: GitRepository
          name: flux-system
        targetNamespace: shop

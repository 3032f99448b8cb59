folder: cluster
files:
  cluster/.rewritten-plugins-1: |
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
    patch: "- op: add\n  path: /spec/dependsOn\n  value:\n    - {name: db}\n"
  cluster/kustomization.yaml: |
    apiVersion: kustomize.config.k8s.io/v1beta1
    kind: Kustomization
    resources:
      - ./releases.yaml
    transformers:
      - ".rewritten-plugins-1"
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
        dependsOn:
        - name: db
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

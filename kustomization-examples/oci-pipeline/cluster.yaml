# Apply this once. Flux then pulls what publish.sh pushes.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: rendered
  namespace: flux-system
spec:
  interval: 1m
  url: oci://your-registry/manifests
  ref: {tag: latest}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rendered
  namespace: flux-system
spec:
  interval: 30m
  prune: true
  sourceRef: {kind: OCIRepository, name: rendered}

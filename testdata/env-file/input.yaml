apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: rook-ceph
  annotations:
    sync-wave: 4
spec:
  dependsOn:
    - name: istio
    - name: vault

apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: rook-ceph
  annotations:
    sync-wave: 4
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: rook-ceph}
  dependsOn:
    - name: istio
    - name: vault
    - name: cert-manager

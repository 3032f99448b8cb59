apiVersion: syncwaves/v1
kind: SyncWaves
spec:
  clusters: [{path: cluster}]
  preinstalled: [cert-manager.io, Webhook/flux-system/cert-manager]

---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: default}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: db}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: api, namespace: default}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: api}

---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: keda, namespace: default}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: keda}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: backups-operator, namespace: default}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: backups-operator}

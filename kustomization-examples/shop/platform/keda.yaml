---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: keda
  namespace: default
spec:
  interval: 1h
  chart:
    spec:
      chart: keda
      sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}

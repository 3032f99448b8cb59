apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: a}
spec:
  chart: {spec: {chart: shop, sourceRef: {kind: HelmRepository, name: all}}}
  valuesFrom:
    - {kind: ConfigMap, name: shop}
    - {kind: ConfigMap, name: shop, valuesKey: size, targetPath: 'data.sizes[1].a\.b'}
  values:
    data: {enabled: true, existingClaim: '{{ .Release.Name }}-data', storageClass: fast}
    envFrom: [{secretRef: {name: login}}]
    args: ['--db=postgres://me@db.a.svc:5432/x']
    k8s.v1.cni.cncf.io/networks: a/lan
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop, namespace: a}
data:
  size: '{1,true}'
  values.yaml: |
    data: {retain: true, size: 1Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shop-data, namespace: a}
spec: {storageClassName: fast}

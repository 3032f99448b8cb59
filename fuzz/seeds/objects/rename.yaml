apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: old, namespace: a}
spec:
  chart: {spec: {chart: cert-manager}}
  values: {crds: {enabled: true, keep: true}, persistence: {enabled: true}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: new, namespace: a}
spec:
  releaseName: old
  dependsOn: [{name: old}]
  chartRef: {kind: OCIRepository, name: chart}
  values: {persistence: {existingClaim: old-data}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: chart, namespace: a}
spec: {url: 'oci://charts.example/cert-manager', ref: {semver: '>=1.2'}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: ca, namespace: a}

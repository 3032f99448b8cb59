apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: keda, namespace: a, generation: 2}
spec: {chart: {spec: {chart: keda, sourceRef: {kind: HelmRepository, name: all}}}}
status:
  observedGeneration: 2
  history: [{version: 1}]
  conditions:
    - {type: Stalled, status: 'True', observedGeneration: 2}
    - type: Ready
      status: 'False'
      reason: InstallFailed
      message: |-
        failed calling webhook "a.x.io": Post "https://hook.a.svc:443/a": no endpoints
        namespaces "web" not found: secrets "a" not found
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: a}
spec: {wait: true}
status:
  inventory: {entries: [{id: a_set_fluxcd.controlplane.io_ResourceSet}]}
  conditions:
    - type: Ready
      status: 'False'
      reason: ReconciliationFailed
      message: no matches for kind "ScaledObject" in version "keda.sh/v1alpha1"

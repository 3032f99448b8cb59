apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: set, namespace: a}
spec:
  inputs: [{id: one, size: '2'}, {id: two, switch: disabled}]
  inputsFrom: [{name: more}]
  resources:
    - apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata:
        name: db-<< inputs.id >>
        annotations: {fluxcd.controlplane.io/reconcile: << inputs.switch | quote >>}
      spec: {values: {replicas: << inputs.size | int >>}}
  steps:
    - resourcesTemplate: |
        <<- range $own := inputs.all >>
        ---
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: << inputs.id | slugify >>}
        spec:
          path: apps/<< if inputs.x >>a<< else >>b<< end >>
        <<- end >>

name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |
    ---
    {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: 'flux-system', name: 'made'}, spec: {path: made, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {A: hidden}}}}
    ---
    {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: 'default', name: 'inner'}, spec: {dependsOn: [{name: db}], values: {a: hidden}}}
answer:
  Ok: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: 'default', name: 'inner'}, spec: {dependsOn: [{name: db}], values: {a: hidden}}}

    ---
    # Source: web/templates/all.yaml
    {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: 'flux-system', name: 'made'}, spec: {path: made, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {A: hidden}}}}

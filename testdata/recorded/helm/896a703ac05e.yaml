name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  crds/all.yaml: |
    --- {apiVersion: v1, kind: Secret, metadata: {namespace: 'default', name: 'login'}, }
  templates/all.yaml: ''
answer:
  Ok: |
    ---
    # Source: web/crds/all.yaml
    --- {apiVersion: v1, kind: Secret, metadata: {namespace: 'default', name: 'login'}, }

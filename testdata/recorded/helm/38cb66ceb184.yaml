name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  charts/dependency-3/Chart.yaml: '{apiVersion: v2, name: inner, version: 1.0.0, }'
  charts/dependency-3/templates/all.yaml: '{apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}'
  requirements.yaml: 'dependencies: [{name: inner, version: 1.x, repository: ''file://../inner''}]'
  templates/all.yaml: ''
answer:
  Ok: |
    ---
    # Source: web/charts/inner/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}

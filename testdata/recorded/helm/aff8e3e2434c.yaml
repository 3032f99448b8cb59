name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, dependencies: [{name: inner, version: 1.x, repository: ''file://../inner''}], name: web, version: 1.0.0}'
  charts/dependency-2/Chart.yaml: '{apiVersion: v2, name: inner, version: 1.0.0, }'
  charts/dependency-2/templates/all.yaml: '{apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}'
  templates/all.yaml: ''
answer:
  Ok: |
    ---
    # Source: web/charts/inner/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}

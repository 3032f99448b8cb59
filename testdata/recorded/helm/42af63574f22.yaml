name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, dependencies: [{name: inner, version: 1.x, repository: ''file://../inner''}], name: web, version: 1.0.0}'
  charts/dependency-3/Chart.yaml: |
    apiVersion: v2
    name: inner
    version: "0.0.0"
  charts/other/Chart.yaml: '{apiVersion: v2, name: other, version: 1.0.0, }'
  templates/all.yaml: ''
answer:
  Ok: |2+


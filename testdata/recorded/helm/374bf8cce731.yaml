name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, dependencies: [{name: middle, version: 1.x, repository: ''file://../middle''}], name: web, version: 1.0.0}'
  charts/dependency-2/Chart.yaml: '{apiVersion: v2, name: middle, version: 1.0.0, dependencies: [{name: inner, version: 1.x, repository: ''file://../inner''}]}'
  templates/all.yaml: ''
answer:
  Ok: |2+


name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  off.yaml: 'widget: false'
  templates/all.yaml: |-
    {{ if .Values.widget }}
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
    {{ end }}
  values.yaml: |
    {}
answer:
  Ok: |2+


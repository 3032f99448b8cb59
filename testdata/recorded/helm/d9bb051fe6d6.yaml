name: web
namespace: default
values: |
  widget: false
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |-
    {{ if .Values.widget }}
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
    {{ end }}
answer:
  Ok: |2+


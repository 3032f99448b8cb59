name: web
namespace: default
values: |
  api: widgets.example/v1
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |-
    {{ if .Capabilities.APIVersions.Has "widgets.example/v1/Gadget" }}
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
    {{ end }}
answer:
  Ok: |2+


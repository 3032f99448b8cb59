name: web
namespace: default
values: |
  api: widgets.example/v1
apis:
- s/v1/Widget
- widgets.example/v1
- widgets.example/v1/Widget
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |-
    {{ if .Capabilities.APIVersions.Has (printf "%s/v1/Widget" "widgets.example") }}
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
    {{ end }}
answer:
  Ok: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}

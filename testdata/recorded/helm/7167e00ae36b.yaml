name: wiki
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: wiki, version: 1.0.0}'
  templates/all.yaml: |-
    {{ if .Values.own }}
    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: 'default', name: 'data'}, }
    {{ end }}
answer:
  Ok: |2+


name: web
namespace: default
values: |
  word: xxxxxx
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: '{{ fail .Values.word }}'
answer:
  Err: 'execution error at (web/templates/all.yaml:1:3): xxxxxx'

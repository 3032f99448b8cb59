apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: a}
spec:
  sourceRef: {kind: GitRepository, name: other}
  wait: true
  dependsOn: [{name: db, readyExpr: dep.status.ready}]
  healthCheckExprs:
    - apiVersion: widgets.example/v1
      kind: Widget
      current: status.conditions.filter(e, e.type == 'Ready').all(e, e.status in ["True", r'\x'])
      inProgress: "has(status.phase) && !(status.?size.orValue(-1.5e3) > 0x1u) ? b'\\141' : {1: [null]}"
      failed: |
        status.`a-b`[0] % 2 != size('''é\u00e9''') || a.B{c: 1}.map(x, x, x + 1).exists_one(y, y)

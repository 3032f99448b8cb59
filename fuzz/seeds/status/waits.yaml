apiVersion: v1
kind: List
items:
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata: {name: root, namespace: a}
  spec: {wait: true, sourceRef: {kind: GitRepository, name: git}}
  status:
    lastAppliedRevision: v1
    conditions:
    - {type: Ready, status: 'False', reason: HealthCheckFailed, message: "timeout waiting for: [Kustomization/a/web status: 'InProgress']"}
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    name: web
    namespace: a
    labels: {kustomize.toolkit.fluxcd.io/name: root, kustomize.toolkit.fluxcd.io/namespace: a}
  spec: {suspend: false, dependsOn: [{name: root}, {name: db, readyExpr: dep.ok}]}
  status:
    conditions:
    - {type: Ready, status: 'False', reason: DependencyNotReady, message: dependency 'a/root' is not ready}
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: GitRepository
  metadata: {name: git, namespace: a}
  status:
    artifact: {revision: v2}
    conditions: [{type: Ready, status: 'True'}]

apiVersion: config.kubernetes.io/v1alpha1
kind: KRMFunctionDefinition
metadata:
  name: syncwaves
spec:
  group: syncwaves
  names:
    kind: SyncWaves
  description: Sets spec.dependsOn of Flux HelmReleases and Kustomizations from sync waves
  publisher: syncwaves
  tags: [flux, mutator]
  versions:
    - name: v1
      idempotent: true
      license: Apache-2.0
      usage: docs/function.md
      examples: [kustomization-examples/container]
      runtime:
        container:
          image: syncwaves:local
      # In outline; `syncwaves schema` prints all of it.
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              additionalProperties: false
              properties:
                annotations: {type: array, items: {type: string}}
                defaultWave: {type: integer}
                roots: {type: array, items: {type: string}}
                groupBy: {type: string, enum: [namespace]}
                existing: {type: string, enum: [replace, keep]}
                gate: {type: string, enum: [ready, install, commit]}
                external: {type: array, items: {type: string}}
                strict: {type: boolean}
                ignore: {type: array, items: {type: string}}
                configMap: {type: string}
                crossKind: {type: string, enum: [warn, bridge]}
                needs: {type: string, enum: [report, order]}
                provides: {type: object}
                preinstalled: {type: array, items: {type: string}}
                clusters: {type: array, items: {type: object}}
                groups: {type: array, items: {type: object}}
                waves: {type: array, items: {type: object}}

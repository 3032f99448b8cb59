apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cert-manager
  namespace: platform
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: cert-manager}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ingress
  namespace: platform
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: ingress}
  dependsOn:
    - name: cert-manager
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: postgres
  namespace: platform
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: postgres}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  namespace: web
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: shop}
  dependsOn:
    - name: cert-manager
      namespace: platform
    - name: ingress
      namespace: platform
    - name: postgres
      namespace: platform
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: blog
  namespace: web
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: blog}
  dependsOn:
    - name: ingress
      namespace: platform
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: loki
  namespace: logs
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: loki}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: promtail
  namespace: logs
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: promtail}
  dependsOn:
    - name: loki

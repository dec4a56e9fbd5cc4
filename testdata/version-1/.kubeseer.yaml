# A test opens this file and baseline.json as a user of the first release left them. Never edit either.
version: 1
kubeVersion: "1.34"
namespace: shop
complete: false
cluster: [cluster.yaml]
exclude: [vendor/]
baseline: baseline.json
rules:
  duplicate-key: error
overrides:
  - paths: [sandbox/]
    rules: {admission: "off"}
units:
  - {path: app, name: shop, namespace: shop, complete: true, cluster: [], values: []}
nodePools:
  - name: general
    count: {min: 1, max: 3}
    allocatable: {cpu: 4, memory: 14Gi}
    labels: {tier: general}
    taints: [{key: spot, value: "true", effect: PreferNoSchedule}]
    zones: [a, b]
external:
  - {kind: Secret, name: db-*, namespace: shop}

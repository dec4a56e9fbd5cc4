# Its CRD is in cluster/cluster.yaml.
apiVersion: example.com/v1
kind: Pipeline
metadata: {name: nightly, namespace: default, labels: {team: data}}
spec:
  engine: batch
  workers: {least: 2, most: 8}
  share: 0.25
  memory: 2Gi
  timeout: 90m
  notBefore: "2025-01-31T12:00:00Z"
  source: {url: "https://example.com/feed"}
  network: {address: 192.0.2.7, range: 192.0.2.0/24, id: 123e4567-e89b-12d3-a456-426614174000, key: c2VjcmV0}
  regions: [west, east]
  env: {LOG_LEVEL: info}
  extra: {anything: [1, two], limit: 3}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: out}, data: {a: b}}
  steps:
    - {name: fetch, port: 8080, on-error: retry}
    - {name: load, after: fetch}
status: {runs: 3}

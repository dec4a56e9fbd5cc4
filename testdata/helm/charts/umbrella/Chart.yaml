apiVersion: v2
name: umbrella
version: 1.0.0
dependencies:
  - {name: tools, version: 1.x}
  - name: worker
    version: ^2
    alias: first
    condition: first.enabled,global.workers
    import-values: [shared, {child: limits, parent: imported.limits}]
  - {name: worker, version: ^2, alias: second, tags: [extra]}

size: 1
limits: {cpu: 1, memory: 1Gi, disk: 2Gi}
global: {region: south, zone: a, labels: {tier: back}}
exports: {shared: {port: 8080}}

apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  containers:
    - name: worker
      image: example.com/worker:1.0
      envFrom:
        - secretRef: {name: db-credentials}
      resources:
        requests: {memory: 1Gi}
        limits: {memory: 512Mi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  mode: test
  mode: live
  retries: 3

apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: healthy
  namespace: shop
spec:
  selector:
    matchLabels:
      app: healthy
  template:
    metadata:
      labels:
        app: healthy
    spec:
      containers:
      - name: main
        image: localhost/web:1
        readinessProbe:
          httpGet:
            port: 8080
  replicas: 2
---
apiVersion: v1
kind: Service
metadata:
  name: healthy
  namespace: shop
spec:
  selector:
    app: healthy
  ports:
  - port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pull
  namespace: shop
spec:
  selector:
    matchLabels:
      app: pull
  template:
    metadata:
      labels:
        app: pull
    spec:
      containers:
      - name: main
        image: registry.example.com/pull:1.1
  progressDeadlineSeconds: 10
---
apiVersion: v1
kind: Service
metadata:
  name: pull
  namespace: shop
spec:
  selector:
    app: pull
  ports:
  - port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crash
  namespace: shop
spec:
  selector:
    matchLabels:
      app: crash
  template:
    metadata:
      labels:
        app: crash
    spec:
      containers:
      - name: main
        image: localhost/shell:1
        command:
        - sh
        - -c
        - sleep 1; exit 3
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: big
  namespace: shop
spec:
  selector:
    matchLabels:
      app: big
  template:
    metadata:
      labels:
        app: big
    spec:
      containers:
      - name: main
        image: localhost/web:1
        resources:
          requests:
            cpu: '64'
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: picky
  namespace: shop
spec:
  selector:
    matchLabels:
      app: picky
  template:
    metadata:
      labels:
        app: picky
    spec:
      containers:
      - name: main
        image: localhost/web:1
      nodeSelector:
        pool: gpu
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: config
  namespace: shop
spec:
  selector:
    matchLabels:
      app: config
  template:
    metadata:
      labels:
        app: config
    spec:
      containers:
      - name: main
        image: localhost/web:1
        env:
        - name: A
          valueFrom:
            configMapKeyRef:
              name: settings
              key: a
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mount
  namespace: shop
spec:
  selector:
    matchLabels:
      app: mount
  template:
    metadata:
      labels:
        app: mount
    spec:
      containers:
      - name: main
        image: localhost/web:1
        volumeMounts:
        - name: certs
          mountPath: /c
      volumes:
      - name: certs
        secret:
          secretName: tls
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unready
  namespace: shop
spec:
  selector:
    matchLabels:
      app: unready
  template:
    metadata:
      labels:
        app: unready
    spec:
      containers:
      - name: main
        image: localhost/web:1
        readinessProbe:
          httpGet:
            port: 9000
          periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata:
  name: unready
  namespace: shop
spec:
  selector:
    app: unready
  ports:
  - port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: killed
  namespace: shop
spec:
  selector:
    matchLabels:
      app: killed
  template:
    metadata:
      labels:
        app: killed
    spec:
      containers:
      - name: main
        image: localhost/web:1
        livenessProbe:
          httpGet:
            port: 9000
          periodSeconds: 1
          failureThreshold: 1
      terminationGracePeriodSeconds: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: account
  namespace: shop
spec:
  selector:
    matchLabels:
      app: account
  template:
    metadata:
      labels:
        app: account
    spec:
      containers:
      - name: main
        image: localhost/web:1
      serviceAccountName: absent
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: init
  namespace: shop
spec:
  selector:
    matchLabels:
      app: init
  template:
    metadata:
      labels:
        app: init
    spec:
      containers:
      - name: main
        image: localhost/web:1
      initContainers:
      - name: wait
        image: localhost/shell:1
        command:
        - sh
        - -c
        - until false; do sleep 1; done
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: command
  namespace: shop
spec:
  selector:
    matchLabels:
      app: command
  template:
    metadata:
      labels:
        app: command
    spec:
      containers:
      - name: main
        image: localhost/web:1
        command:
        - /absent
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
  namespace: shop
spec:
  selector:
    matchLabels:
      app: store
  template:
    metadata:
      labels:
        app: store
    spec:
      containers:
      - name: main
        image: localhost/web:1
        volumeMounts:
        - name: data
          mountPath: /c
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      storageClassName: fast
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: shop
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      containers:
      - name: main
        image: localhost/web:1
---
apiVersion: batch/v1
kind: Job
metadata:
  name: failed
  namespace: shop
spec:
  template:
    metadata:
      labels:
        app: failed
    spec:
      containers:
      - name: main
        image: localhost/shell:1
        command:
        - sh
        - -c
        - exit 2
      restartPolicy: Never
  backoffLimit: 0
---
apiVersion: batch/v1
kind: Job
metadata:
  name: done
  namespace: shop
spec:
  template:
    metadata:
      labels:
        app: done
    spec:
      containers:
      - name: main
        image: localhost/shell:1
        command:
        - sh
        - -c
        - 'true'
      restartPolicy: Never
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
  namespace: shop
spec:
  schedule: '* * * * *'
  jobTemplate:
    spec:
      template:
        metadata:
          labels:
            app: nightly
        spec:
          containers:
          - name: main
            image: localhost/shell:1
            command:
            - sh
            - -c
            - exit 1
          restartPolicy: Never
      backoffLimit: 0
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: unready
  namespace: shop
spec:
  maxReplicas: 2
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: unready
  metrics:
  - type: Pods
    pods:
      metric:
        name: rps
      target:
        type: AverageValue
        averageValue: '1'

apiVersion: v1
kind: ConfigMap
metadata:
  name: APP-settings
  namespace: TEAM
data:
  LOG_LEVEL: info
  server.toml: |
    [server]
    port = 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: APP
  namespace: TEAM
  labels:
    app.kubernetes.io/name: APP
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: APP
  template:
    metadata:
      labels:
        app.kubernetes.io/name: APP
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
      containers:
        - name: app
          image: registry.example.com/shop/APP:1.4.2
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: LOG_LEVEL
              valueFrom:
                configMapKeyRef:
                  name: APP-settings
                  key: LOG_LEVEL
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 256Mi
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
          livenessProbe:
            httpGet:
              path: /livez
              port: http
            initialDelaySeconds: 15
          volumeMounts:
            - name: settings
              mountPath: /etc/app
      volumes:
        - name: settings
          configMap:
            name: APP-settings
---
apiVersion: v1
kind: Service
metadata:
  name: APP
  namespace: TEAM
spec:
  selector:
    app.kubernetes.io/name: APP
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: APP
  namespace: TEAM
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: APP
  minReplicas: 2
  maxReplicas: 8
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: APP
  namespace: TEAM
spec:
  parentRefs:
    - name: public
      namespace: edge
  hostnames:
    - APP.shop.example.com
  rules:
    - backendRefs:
        - name: APP
          port: 80

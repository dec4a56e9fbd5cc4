apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: shop}
spec:
  parentRefs:
    - {name: public, namespace: edge}
  hostnames: [api.example.com]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /v1}
      backendRefs:
        - {name: api, port: 80}
    - matches:
        - path: {type: PathPrefix, value: /search}
      backendRefs:
        - {name: search, port: 9200}

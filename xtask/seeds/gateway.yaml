# These need the Gateway API's CRDs on the server: pass their folder with --crds.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: edge}
spec:
  controllerName: example.com/gateway
  description: the public edge
  parametersRef: {group: "", kind: ConfigMap, name: edge, namespace: default}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: default}
spec:
  gatewayClassName: edge
  addresses:
    - {value: 192.0.2.10}
    - {type: Hostname, value: edge.example.com}
    - {type: example.com/pool, value: blue}
  infrastructure:
    labels: {example.com/tier: edge}
    annotations: {note: any text}
    parametersRef: {group: example.com, kind: Tuning, name: large}
  allowedListeners:
    namespaces:
      from: Selector
      selector:
        matchLabels: {team: web}
        matchExpressions: [{key: tier, operator: In, values: [front]}]
  tls:
    backend:
      clientCertificateRef: {name: client}
    frontend:
      default:
        validation:
          mode: AllowValidOnly
          caCertificateRefs: [{group: "", kind: ConfigMap, name: roots}]
      perPort: [{port: 8443, tls: {}}]
  listeners:
    - name: http
      port: 80
      protocol: HTTP
      allowedRoutes:
        namespaces: {from: All}
        kinds: [{kind: HTTPRoute}]
    - name: https
      port: 443
      protocol: HTTPS
      hostname: "*.example.com"
      tls:
        mode: Terminate
        certificateRefs: [{kind: Secret, group: "", name: wildcard, namespace: certs}]
    - {name: passthrough, port: 443, protocol: TLS, hostname: db.example.com, tls: {mode: Passthrough}}
    - {name: dns, port: 53, protocol: UDP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: extra, namespace: default}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
    - {name: admin, port: 9443, protocol: HTTPS, tls: {options: {example.com/issuer: internal}}}
    - {name: queue, port: 5672, protocol: TCP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: default}
spec:
  parentRefs:
    - {name: edge, sectionName: http}
    - {name: edge, sectionName: https, port: 443}
    - {name: mesh, group: "", kind: Service, namespace: default}
  hostnames: [shop.example.com, "*.shop.example.com"]
  rules:
    - name: api
      matches:
        - path: {type: PathPrefix, value: /api%20v1}
          method: POST
          headers: [{name: x-canary, value: "true"}, {type: RegularExpression, name: x-user, value: "a.*"}]
          queryParams: [{type: Exact, name: page, value: "1"}]
      timeouts: {request: 1m30s, backendRequest: 500ms}
      filters:
        - type: URLRewrite
          urlRewrite:
            hostname: api.internal
            path: {type: ReplacePrefixMatch, replacePrefixMatch: /}
        - type: RequestMirror
          requestMirror:
            backendRef: {name: shadow, port: 80}
            fraction: {numerator: 5, denominator: 50}
      backendRefs:
        - {name: api, port: 80, weight: 90}
        - {name: bucket, group: example.com, kind: Bucket, weight: 10}
    - matches:
        - path: {type: Exact, value: /old}
        - path: {type: RegularExpression, value: "^/legacy/.*"}
      filters:
        - type: RequestRedirect
          requestRedirect:
            scheme: https
            port: 443
            statusCode: 301
            path: {type: ReplaceFullPath, replaceFullPath: /new}
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: HTTPRoute
metadata: {name: assets, namespace: default}
spec:
  rules:
    - filters:
        - type: CORS
          cors:
            allowOrigins: ["https://*.example.com:8443", "http://localhost"]
            allowMethods: [GET, HEAD]
            allowHeaders: ["*"]
            exposeHeaders: [etag]
            allowCredentials: true
            maxAge: 600
        - type: ResponseHeaderModifier
          responseHeaderModifier:
            set: [{name: cache-control, value: public}]
            add: [{name: vary, value: origin}]
            remove: [server, date]
      backendRefs:
        - name: assets
          port: 8080
          filters:
            - {type: ExtensionRef, extensionRef: {group: example.com, kind: Limit, name: slow}}
            - {type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /static}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: stock, namespace: default}
spec:
  parentRefs: [{name: edge}]
  hostnames: [grpc.example.com]
  rules:
    - matches:
        - method: {service: shop.v1.Stock, method: Reserve}
          headers: [{name: x-region, value: west}]
        - method: {type: RegularExpression, method: "Get.*"}
      filters:
        - {type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: x-via, value: edge}]}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: shadow, port: 9000}, percent: 10}}
      backendRefs: [{name: stock, namespace: default, port: 9000}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: database, namespace: default}
spec:
  parentRefs: [{name: edge, sectionName: passthrough}]
  hostnames: [db.example.com]
  rules: [{backendRefs: [{name: database, port: 5432}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: dns, namespace: default}
spec:
  parentRefs: [{name: edge, port: 53}]
  rules: [{name: all, backendRefs: [{name: dns, port: 53, weight: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata: {name: from-edge, namespace: default}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: edge}]
  to: [{group: "", kind: Secret, name: wildcard}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: api, namespace: default}
spec:
  targetRefs: [{group: "", kind: Service, name: api, sectionName: https}]
  options: {example.com/min-version: "1.3"}
  validation:
    hostname: api.internal
    caCertificateRefs: [{group: "", kind: ConfigMap, name: roots}]
    subjectAltNames: [{type: Hostname, hostname: api.internal}, {type: URI, uri: "spiffe://example.com/api"}]

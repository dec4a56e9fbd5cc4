apiVersion: v1
kind: Service
metadata:
  name: internal
  annotations: {service.kubernetes.io/topology-mode: Auto, service.kubernetes.io/topology-aware-hints: Auto}
spec:
  type: ClusterIP
  clusterIP: 10.96.0.40
  clusterIPs: [10.96.0.40]
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  internalTrafficPolicy: Local
  trafficDistribution: PreferClose
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  selector: {app: rolling}
  ports:
    - {name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: kubernetes.io/h2c}
    - {name: quic, port: 80, targetPort: 8080, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata: {name: balanced}
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/balancer
  loadBalancerIP: 192.0.2.10
  loadBalancerSourceRanges: [192.0.2.0/24]
  allocateLoadBalancerNodePorts: true
  externalTrafficPolicy: Local
  healthCheckNodePort: 30010
  selector: {app: rolling}
  ports: [{name: https, port: 443, nodePort: 30011}, {name: http, port: 8080, nodePort: 30000}]
---
apiVersion: v1
kind: Service
metadata:
  name: annotated
  annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "192.0.2.0/24, 10.0.0.0/8"}
spec:
  type: LoadBalancer
  ports: [{port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: on-nodes}
spec:
  type: NodePort
  externalIPs: [192.0.2.11]
  externalTrafficPolicy: Cluster
  selector: {app: agent}
  ports: [{port: 9100, nodePort: 30012}]
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  ipFamilyPolicy: PreferDualStack
  selector: {app: ledger}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Service
metadata: {name: alias}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: Endpoints
metadata: {name: outside}
subsets:
  - addresses: [{ip: 192.0.2.20, hostname: db-0, nodeName: node-1}]
    notReadyAddresses: [{ip: "2001:db8::21"}]
    ports: [{name: sql, port: 5432, protocol: TCP, appProtocol: postgresql}, {name: metrics, port: 9187}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: outside-1, labels: {kubernetes.io/service-name: outside}}
addressType: IPv4
ports: [{name: sql, port: 5432, protocol: TCP, appProtocol: postgresql}, {port: 9187}]
endpoints:
  - addresses: [192.0.2.20]
    hostname: db-0
    nodeName: node-1
    zone: a
    conditions: {ready: true}
    hints: {forZones: [{name: a}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: outside-2}
addressType: FQDN
endpoints: [{addresses: [db.example.com]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {kubernetes.io/ingress.class: edge}}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: assets}}
  tls: [{hosts: [shop.example.com, "*.example.com"], secretName: shop-tls}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: internal, port: {name: http}}}}
          - {path: /pay, pathType: Exact, backend: {service: {name: balanced, port: {number: 443}}}}
    - host: "*.example.com"
      http:
        paths: [{path: /old, pathType: ImplementationSpecific, backend: {service: {name: alias, port: {number: 80}}}}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec:
  controller: example.com/ingress
  parameters: {apiGroup: example.com, kind: Settings, name: edge, scope: Namespace, namespace: default}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: fenced}
spec:
  podSelector: {matchLabels: {app: rolling}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [agent]}]}
          namespaceSelector: {matchLabels: {team: shop}}
        - namespaceSelector: {}
      ports: [{protocol: TCP, port: http}]
  egress:
    - to:
        - ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}
        - ipBlock: {cidr: "2001:db8::/32"}
      ports: [{protocol: UDP, port: 8000, endPort: 8080}]

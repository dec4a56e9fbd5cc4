//! The objects that shapes are made of. Each takes further fields in flow style.

pub fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n{rest}")
}

pub fn cluster_object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    object(api_version, kind, name, rest).replace(", namespace: shop", "")
}

pub fn deployment(name: &str) -> String {
    deployment_with(name, "", "")
}

/// Its Pods have the labels `app: NAME` and `tier: web`, and the port `http`.
pub fn deployment_with(name: &str, pod: &str, container: &str) -> String {
    let spec = format!(
        "spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}, tier: web}}}}
    spec:
      {pod}
      containers:
      - name: app
        image: example.com/app:1.0
        ports: [{{name: http, containerPort: 8080}}]
        readinessProbe: {{tcpSocket: {{port: http}}}}
        resources: {{requests: {{cpu: 10m, memory: 64Mi}}}}
        {container}"
    );
    object("apps/v1", "Deployment", name, &spec)
}

pub fn service(name: &str, selector: &str, target: &str) -> String {
    let spec = format!("spec: {{selector: {{{selector}}}, ports: [{{port: 80, targetPort: {target}}}]}}");
    object("v1", "Service", name, &spec)
}

/// A Deployment and its Service.
pub fn app(name: &str) -> String {
    format!("{}\n---\n{}", deployment(name), service(name, &format!("app: {name}"), "http"))
}

pub fn policy(name: &str, spec: &str) -> String {
    object("networking.k8s.io/v1", "NetworkPolicy", name, &format!("spec: {{{spec}}}"))
}

pub fn budget(name: &str, selector: &str) -> String {
    object("policy/v1", "PodDisruptionBudget", name, &format!("spec: {{maxUnavailable: 1, selector: {{{selector}}}}}"))
}

pub fn autoscaler(name: &str, target: &str) -> String {
    let target = format!("{{apiVersion: apps/v1, kind: Deployment, name: {target}}}");
    let spec = format!("spec: {{scaleTargetRef: {target}, maxReplicas: 2}}");
    object("autoscaling/v2", "HorizontalPodAutoscaler", name, &spec)
}

pub fn ingress_rule(host: &str, service: &str) -> String {
    let backend = format!("{{service: {{name: {service}, port: {{number: 80}}}}}}");
    format!("  - {{host: {host}.example.com, http: {{paths: [{{path: /, pathType: Prefix, backend: {backend}}}]}}}}")
}

pub fn ingress(name: &str, rules: &str) -> String {
    object("networking.k8s.io/v1", "Ingress", name, &format!("spec:\n  rules:\n{rules}"))
}

pub fn node(index: usize) -> String {
    let labels = format!("{{kubernetes.io/hostname: n{index}, topology.kubernetes.io/zone: z{}}}", index % 3);
    let status = "{allocatable: {cpu: '64', memory: 512Gi, pods: '5000'}}";
    format!("apiVersion: v1\nkind: Node\nmetadata: {{name: n{index}, labels: {labels}}}\nstatus: {status}")
}

pub fn in_namespace(namespace: &str, objects: String) -> String {
    objects.replace("namespace: shop", &format!("namespace: {namespace}"))
}

/// A CRD and an object of its kind.
pub fn definition_and_resource(index: usize) -> [String; 2] {
    let schema = "{openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}";
    let versions = format!("[{{name: v1, served: true, storage: true, schema: {schema}}}]");
    let names = format!("{{kind: K{index}, plural: k{index}s}}");
    let spec = format!("spec: {{group: example.com, scope: Namespaced, names: {names}, versions: {versions}}}");
    let name = format!("k{index}s.example.com");
    [
        cluster_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name, &spec),
        object("example.com/v1", &format!("K{index}"), "one", "size: large"),
    ]
}

pub fn route(name: &str, host: &str, service: &str) -> String {
    let rules = format!("rules: [{{backendRefs: [{{name: {service}, port: 80}}]}}]");
    let spec = format!("spec: {{parentRefs: [{{name: edge}}], hostnames: [{host}.example.com], {rules}}}");
    object("gateway.networking.k8s.io/v1", "HTTPRoute", name, &spec)
}

pub fn gateway() -> String {
    let spec = "spec: {gatewayClassName: edge, listeners: [{name: web, port: 80, protocol: HTTP}]}";
    object("gateway.networking.k8s.io/v1", "Gateway", "edge", spec)
}

pub fn binding(name: &str, account: &str) -> String {
    let role = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}";
    let rest = format!("{role}\nsubjects: [{{kind: ServiceAccount, name: {account}}}]");
    object("rbac.authorization.k8s.io/v1", "RoleBinding", name, &rest)
}

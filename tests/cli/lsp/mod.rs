//! `kubeseer lsp`, as an editor sees it.

mod agreement;
mod client;
mod fixes;
mod hover;
mod navigation;
mod session;

const CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  mode: fast\n";
const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata:\n  name: front\nspec:\n  selector:\n    app: web\n  ports:\n  - port: 80\n    targetPort: http\n";
const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0
        ports: [{name: http, containerPort: 8080, protocol: TCP}]
        env:
        - name: MODE
          valueFrom:
            configMapKeyRef:
              name: settings
              key: mode
";
const PATCH: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  replicas: 5\n";
const TEMPLATE: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: {{ include \"shop.name\" . }}
spec:
  containers:
  - name: shop
    image: example.com/shop:{{ .Values.image.tag }}
    imagePullPolicy: {{ .Values.image.policy }}
    env:
    - name: DB_PASSWORD
      value: {{ .Values.login | quote }}
";
const FLUX: &str = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: 'https://example.com/fleet.git'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, prune: true, path: ./cluster, sourceRef: {kind: GitRepository, name: flux-system}}
";

fn release(name: &str, rest: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: {name}\n  namespace: flux-system\nspec:\n  interval: 1m\n  \
         chart:\n    spec: {{chart: ./chart, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n{rest}"
    )
}

/// A base with two overlays, and a chart with two releases. All is healthy.
fn files() -> Vec<(&'static str, String)> {
    let plain = [
        ("base/kustomization.yaml", "resources:\n- config.yaml\n- service.yaml\n- web.yaml\n"),
        ("base/config.yaml", CONFIG),
        ("base/service.yaml", SERVICE),
        ("base/web.yaml", DEPLOYMENT),
        ("dev/kustomization.yaml", "namespace: dev\nresources:\n- ../base\n"),
        (
            "prod/kustomization.yaml",
            "namespace: prod\nnamePrefix: p-\nresources:\n- ../base\npatches:\n- path: more.yaml\n",
        ),
        ("prod/more.yaml", PATCH),
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("chart/values.yaml", "image:\n  tag: v1\n  policy: Always\nlogin: hunter2\n"),
        ("chart/templates/_helpers.tpl", "\n{{- define \"shop.name\" -}}\n{{ .Release.Name }}\n{{- end }}\n"),
        ("chart/templates/pod.yaml", TEMPLATE),
        ("cluster/flux.yaml", FLUX),
    ];
    let releases = [
        ("cluster/blue.yaml", release("blue", "")),
        (
            "cluster/green.yaml",
            release("green", "  dependsOn:\n  - name: blue\n  values:\n    image:\n      tag: v2\n"),
        ),
    ];
    plain.into_iter().map(|(name, text)| (name, text.to_owned())).chain(releases).collect()
}

fn project() -> crate::project::Project {
    let project = crate::project::Project::new();
    files().iter().for_each(|(name, text)| project.write(name, text));
    project
}

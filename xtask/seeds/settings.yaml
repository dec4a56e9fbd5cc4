apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {app.kubernetes.io/name: shop}
  annotations: {example.com/owner: Shop team}
immutable: true
data: {level: info, main.toml: "port = 8080", a: b}
binaryData: {logo.png: AAEC, web: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
type: kubernetes.io/basic-auth
immutable: true
data: {username: c2hvcA==}
stringData: {password: example}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-tls}
type: kubernetes.io/tls
data: {tls.crt: ZXhhbXBsZQ==, tls.key: ZXhhbXBsZQ==}
---
apiVersion: v1
kind: Secret
metadata: {name: registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: old-registry}
type: kubernetes.io/dockercfg
data: {.dockercfg: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: deploy-key}
type: kubernetes.io/ssh-auth
stringData: {ssh-privatekey: example}
---
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: runner}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn-version: v1.31}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: deployer}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
secrets: [{name: token}]
---
apiVersion: example.com/v1
kind: Note
metadata: {name: reminder, labels: {app: shop}, annotations: {example.com/owner: shop}, finalizers: [example.com/keep]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: read-settings}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [settings], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "shop:watch"}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {example.com/watch: "true"}}]}
rules: [{apiGroups: [apps], resources: [deployments], verbs: [list, watch]}, {nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: read-settings}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-settings}
subjects: [{kind: ServiceAccount, name: runner}, {apiGroup: rbac.authorization.k8s.io, kind: User, name: dana@example.com}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: watch}
roleRef: {kind: ClusterRole, name: "shop:watch"}
subjects: [{kind: ServiceAccount, name: runner, namespace: default}, {kind: Group, name: Operators}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: everything, namespace: limited}
spec:
  hard: {requests.cpu: "10", limits.memory: 64Gi, requests.storage: 1Ti, services: "5", count/jobs.batch: "20"}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped, namespace: limited}
spec:
  hard: {pods: "10", cpu: "4", requests.example.com/gpu: "2"}
  scopes: [NotTerminating, NotBestEffort]
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [urgent]}, {scopeName: Terminating, operator: Exists}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: limited}
spec:
  limits:
    - type: Container
      min: {cpu: 50m, memory: 16Mi}
      defaultRequest: {cpu: 100m, example.com/gpu: "1"}
      default: {cpu: 500m, memory: 256Mi, example.com/gpu: "1"}
      max: {cpu: "2", memory: 1Gi}
      maxLimitRequestRatio: {cpu: "10"}
    - {type: Pod, max: {cpu: "4"}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 100Gi}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: patient}
value: 100
globalDefault: false
preemptionPolicy: Never
description: Waits for room.
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: virtual}
handler: kata
overhead: {podFixed: {cpu: 250m, memory: 120Mi}}
scheduling:
  nodeSelector: {example.com/virtual: "true"}
  tolerations: [{key: virtual, operator: Exists, effect: NoSchedule}]

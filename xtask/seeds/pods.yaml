apiVersion: v1
kind: Pod
metadata:
  name: environment
  labels: {app: environment, example.com/tier: back}
  annotations: {controller.kubernetes.io/pod-deletion-cost: "10"}
spec:
  automountServiceAccountToken: false
  serviceAccountName: runner
  restartPolicy: OnFailure
  activeDeadlineSeconds: 600
  containers:
    - name: main
      image: example.com/main:1
      imagePullPolicy: IfNotPresent
      terminationMessagePolicy: FallbackToLogsOnError
      command: [/main]
      env:
        - {name: MODE, value: fast}
        - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
        - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
        - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
        - {name: HEAP, valueFrom: {resourceFieldRef: {containerName: main, resource: requests.memory, divisor: 1Mi}}}
        - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: level, optional: true}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: login, key: token}}}
      envFrom:
        - {prefix: APP_, configMapRef: {name: settings}}
        - secretRef: {name: login}
---
apiVersion: v1
kind: Pod
metadata: {name: probed}
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 45
  readinessGates: [{conditionType: example.com/attached}]
  initContainers:
    - {name: prepare, image: example.com/prepare:1}
    - name: proxy
      image: example.com/proxy:1
      restartPolicy: Always
      ports: [{name: admin, containerPort: 9901, hostPort: 9901}]
      startupProbe: {grpc: {port: 9901, service: health}, failureThreshold: 30}
      lifecycle: {preStop: {sleep: {seconds: 31}}}
  containers:
    - name: web
      image: example.com/web:1
      ports:
        - {name: http, containerPort: 8080, hostPort: 8080, protocol: TCP}
        - {name: dns, containerPort: 53, hostPort: 8080, hostIP: 192.0.2.1, protocol: UDP}
      livenessProbe:
        httpGet: {path: /live, port: http, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: live}]}
        initialDelaySeconds: 5
        timeoutSeconds: 2
        successThreshold: 1
        terminationGracePeriodSeconds: 10
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, successThreshold: 2}
      startupProbe: {exec: {command: [/started]}}
      lifecycle:
        postStart: {exec: {command: [/warm]}}
        preStop: {httpGet: {path: /drain, port: 8080}}
---
apiVersion: v1
kind: Pod
metadata:
  name: hardened
  annotations:
    container.apparmor.security.beta.kubernetes.io/main: localhost/main
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
spec:
  automountServiceAccountToken: false
  os: {name: linux}
  shareProcessNamespace: true
  runtimeClassName: sandbox
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    seccompProfile: {type: RuntimeDefault}
    appArmorProfile: {type: RuntimeDefault}
    seLinuxOptions: {level: "s0:c1"}
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}, {name: kernel.shm_rmid_forced, value: "1"}]
  containers:
    - name: main
      image: example.com/main:1
      securityContext:
        allowPrivilegeEscalation: false
        privileged: false
        readOnlyRootFilesystem: true
        runAsUser: 1001
        capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
        seccompProfile: {type: Localhost, localhostProfile: profiles/main.json}
        appArmorProfile: {type: Localhost, localhostProfile: main}
---
apiVersion: v1
kind: Pod
metadata: {name: on-host}
spec:
  automountServiceAccountToken: false
  hostNetwork: true
  hostPID: true
  hostIPC: true
  nodeName: node-1.example.com
  hostname: agent
  subdomain: agents
  dnsPolicy: None
  dnsConfig:
    nameservers: [192.0.2.53, "2001:db8::53", 192.0.2.54]
    searches: [svc.example.com, example.com.]
    options: [{name: ndots, value: "2"}]
  hostAliases: [{ip: 192.0.2.7, hostnames: [db.example.com]}]
  imagePullSecrets: [{name: registry}]
  containers:
    - name: agent
      image: example.com/agent:1
      securityContext: {privileged: true}
      ports: [{containerPort: 9100, hostPort: 9100}, {containerPort: 8080}]
      volumeMounts: [{name: root, mountPath: /host, mountPropagation: Bidirectional}]
  volumes: [{name: root, hostPath: {path: /var/lib, type: Directory}}]
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  automountServiceAccountToken: false
  os: {name: windows}
  hostNetwork: true
  securityContext:
    windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM', gmsaCredentialSpecName: web}
  containers:
    - name: main
      image: example.com/main:1
      securityContext: {runAsNonRoot: false, windowsOptions: {hostProcess: true, gmsaCredentialSpec: "{}"}}
    - {name: helper, image: example.com/helper:1}
---
apiVersion: v1
kind: Pod
metadata: {name: placed, labels: {app: placed, revision: a, tenant: one}}
spec:
  automountServiceAccountToken: false
  priorityClassName: urgent
  nodeSelector: {kubernetes.io/os: linux}
  schedulingGates: [{name: example.com/quota}]
  containers: [{name: main, image: example.com/main:1}]
  tolerations:
    - {key: dedicated, operator: Equal, value: batch, effect: NoSchedule}
    - {key: example.com/flaky, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      nodeAffinityPolicy: Honor
      nodeTaintsPolicy: Ignore
      labelSelector: {matchLabels: {app: placed}}
      matchLabelKeys: [revision]
    - {maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: pool, operator: In, values: [a, b]}, {key: cores, operator: Gt, values: ["4"]}]
          - matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: disk, operator: NotIn, values: [slow]}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: topology.kubernetes.io/zone
          labelSelector: {matchExpressions: [{key: app, operator: In, values: [cache]}]}
          namespaces: [default]
          namespaceSelector: {matchLabels: {team: shop}}
          matchLabelKeys: [revision]
          mismatchLabelKeys: [tenant]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: placed}}
            matchLabelKeys: [tenant]
---
apiVersion: v1
kind: Pod
metadata: {generateName: sized-}
spec:
  restartPolicy: Never
  initContainers:
    - {name: prepare, image: example.com/prepare:1, resources: {limits: {cpu: "1"}}}
  containers:
    - name: main
      image: example.com/main:1
      resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
      resources:
        requests: {cpu: 250m, memory: 64Mi, ephemeral-storage: 1Gi, example.com/gpu: "1", hugepages-2Mi: 4Mi}
        limits: {cpu: "1", memory: 1Gi, example.com/gpu: "1", hugepages-2Mi: 4Mi}
    - {name: pages, image: example.com/pages:1, resources: {limits: {memory: 1Mi, hugepages-1Gi: 1Gi}}}
---
# Needs 1.33.
apiVersion: v1
kind: Pod
metadata: {name: own-users}
spec:
  automountServiceAccountToken: false
  hostUsers: false
  securityContext: {supplementalGroupsPolicy: Strict, seLinuxChangePolicy: Recursive}
  containers: [{name: main, image: example.com/main:1, securityContext: {procMount: Unmasked}}]
---
# Needs 1.32.
apiVersion: v1
kind: Pod
metadata: {name: budgeted}
spec:
  automountServiceAccountToken: false
  resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "2", memory: 1Gi}}
  resourceClaims: [{name: gpu, resourceClaimName: shared-gpu}, {name: link, resourceClaimTemplateName: link}]
  initContainers:
    - {name: proxy, image: example.com/proxy:1, restartPolicy: Always, resources: {requests: {cpu: 500m}}}
  containers:
    - name: main
      image: example.com/main:1
      resources: {requests: {cpu: 500m}, limits: {memory: 1Gi}, claims: [{name: gpu}, {name: link, request: fast}]}

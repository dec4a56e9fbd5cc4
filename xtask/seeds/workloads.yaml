apiVersion: apps/v1
kind: Deployment
metadata: {name: rolling, namespace: default, labels: {app: rolling}}
spec:
  replicas: 3
  minReadySeconds: 10
  progressDeadlineSeconds: 300
  revisionHistoryLimit: 2
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector:
    matchLabels: {app: rolling}
    matchExpressions: [{key: tier, operator: In, values: [web, api]}, {key: canary, operator: DoesNotExist}]
  template:
    metadata: {labels: {app: rolling, tier: web}, annotations: {example.com/note: any text}}
    spec:
      restartPolicy: Always
      serviceAccount: runner
      preemptionPolicy: Never
      priority: 5
      overhead: {cpu: 100m}
      containers:
        - name: web
          image: example.com/web:1
          ports: [{name: http, containerPort: 8080}]
          resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http}}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreated}
spec:
  paused: true
  strategy: {type: Recreate}
  selector: {matchLabels: {app: recreated}}
  template:
    metadata:
      labels: {app: recreated}
      annotations: {container.apparmor.security.beta.kubernetes.io/main: runtime/default}
    spec:
      containers: [{name: main, image: example.com/main:1}]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: recreated}}
          matchLabelKeys: [pod-template-hash]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  serviceName: ledger
  replicas: 3
  minReadySeconds: 5
  revisionHistoryLimit: 3
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      hostname: ledger
      containers:
        - name: db
          image: example.com/db:1
          volumeMounts: [{name: data, mountPath: /data}, {name: scratch, mountPath: /tmp}]
      volumes: [{name: scratch, emptyDir: {}}]
  volumeClaimTemplates:
    - metadata: {name: data, labels: {app: ledger}}
      spec: {accessModes: [ReadWriteOnce], storageClassName: growing, resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: spare}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  minReadySeconds: 5
  revisionHistoryLimit: 1
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: example.com/agent:1, ports: [{containerPort: 9100}]}]
      volumes: [{name: disk, gcePersistentDisk: {pdName: disk, readOnly: true}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: owned
  finalizers: [example.com/cleanup, orphan]
  ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: owner, uid: 0a-1, controller: true}
    - {apiVersion: v1, kind: ConfigMap, name: other, uid: 0b-2, controller: false}
spec:
  replicas: 1
  selector: {matchExpressions: [{key: app, operator: Exists}]}
  template:
    metadata: {labels: {app: owned}}
    spec: {containers: [{name: main, image: example.com/main:1}]}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec:
  replicas: 2
  selector: {app: old}
  template:
    metadata: {labels: {app: old}}
    spec: {containers: [{name: main, image: example.com/main:1}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  podReplacementPolicy: Failed
  managedBy: example.com/queue
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: work, operator: In, values: [3, 42]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
  template:
    spec:
      restartPolicy: Never
      containers: [{name: work, image: example.com/work:1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec:
  activeDeadlineSeconds: 600
  backoffLimit: 2
  ttlSecondsAfterFinished: 600
  suspend: true
  template:
    metadata: {labels: {app: plain}}
    spec:
      restartPolicy: OnFailure
      nodeSelector: {pool: batch}
      containers: [{name: work, image: example.com/work:1, args: [--all], resources: {requests: {cpu: "1"}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: self-selected}
spec:
  manualSelector: true
  selector: {matchLabels: {job-name: self-selected}}
  template:
    metadata: {labels: {job-name: self-selected}}
    spec:
      restartPolicy: Never
      containers: [{name: work, image: example.com/work:1}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 30 2 * * 1-5
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 2
  jobTemplate:
    metadata: {labels: {app: nightly}}
    spec:
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          containers: [{name: work, image: example.com/work:1}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: most, finalizers: [example.com/cleanup]}
spec:
  minAvailable: 50%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: rolling}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: one}
spec:
  maxUnavailable: 1
  selector: {matchExpressions: [{key: app, operator: NotIn, values: [ledger]}]}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: simple}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rolling}
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: full}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: ledger}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - type: ContainerResource
      containerResource: {name: memory, container: db, target: {type: AverageValue, averageValue: 1Gi}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "10"}}}
    - type: Object
      object:
        describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: shop}
        metric: {name: hits}
        target: {type: Value, value: 2k}
    - type: External
      external: {metric: {name: queue, selector: {matchLabels: {queue: orders}}}, target: {type: Value, value: "30"}}
  behavior:
    scaleUp: {selectPolicy: Max, policies: [{type: Percent, value: 100, periodSeconds: 15}]}
    scaleDown: {stabilizationWindowSeconds: 300, policies: [{type: Pods, value: 1, periodSeconds: 60}]}

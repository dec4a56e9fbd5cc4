apiVersion: v1
kind: Pod
metadata:
  name: labels
  annotations:
    scheduler.alpha.kubernetes.io/critical-pod: ""
    security.alpha.kubernetes.io/sysctls: a=1
    security.alpha.kubernetes.io/unsafe-sysctls: a=1
    scheduler.alpha.kubernetes.io/preferAvoidPods: "{}"
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
    container.seccomp.security.alpha.kubernetes.io/a: runtime/default
    container.seccomp.security.alpha.kubernetes.io/absent: runtime/default
    container.apparmor.security.beta.kubernetes.io/a: runtime/default
spec:
  serviceAccount: default
  nodeSelector:
    beta.kubernetes.io/os: linux
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/instance-type: a
    failure-domain.beta.kubernetes.io/zone: a
    failure-domain.beta.kubernetes.io/region: a
    node-role.kubernetes.io/master: ""
    kubernetes.io/role: a
  tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
  topologySpreadConstraints:
    - {maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}, topologyKey: failure-domain.beta.kubernetes.io/zone}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, topologyKey: failure-domain.beta.kubernetes.io/zone}]
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: beta.kubernetes.io/os, operator: Exists}]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: beta.kubernetes.io/arch, operator: Exists}]}}
  containers: [{name: a, image: "a:1"}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: volumes}
template:
  metadata:
    annotations:
      seccomp.security.alpha.kubernetes.io/pod: runtime/default
      container.seccomp.security.alpha.kubernetes.io/a: runtime/default
      container.apparmor.security.beta.kubernetes.io/a: runtime/default
      container.apparmor.security.beta.kubernetes.io/b: runtime/default
      container.apparmor.security.beta.kubernetes.io/c: unconfined
  spec:
    securityContext: {seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: RuntimeDefault}}
    containers:
      - {name: a, image: "a:1"}
      - {name: b, image: "a:1", securityContext: {appArmorProfile: {type: RuntimeDefault}}}
      - {name: c, image: "a:1", securityContext: {appArmorProfile: {type: Unconfined}}}
    volumes:
      - {name: a, photonPersistentDisk: {pdID: a}}
      - {name: b, gitRepo: {repository: a}}
      - {name: c, scaleIO: {gateway: a, system: a, volumeName: a, secretRef: {name: a}}}
      - {name: d, flocker: {datasetName: a}}
      - {name: e, storageos: {volumeName: a}}
      - {name: f, quobyte: {registry: "a:1", volume: a}}
      - {name: g, glusterfs: {endpoints: a, path: a}}
      - {name: h, cephfs: {monitors: [a]}}
      - {name: i, rbd: {monitors: [a], image: a}}
      - {name: j, flexVolume: {driver: a}}
      - {name: k, awsElasticBlockStore: {volumeID: a}}
      - {name: l, portworxVolume: {volumeID: a}}
      - name: m
        ephemeral:
          volumeClaimTemplate:
            metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: old
  labels: {failure-domain.beta.kubernetes.io/zone: a}
  annotations:
    volume.beta.kubernetes.io/storage-class: a
    volume.beta.kubernetes.io/mount-options: ro
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Recycle
  cephfs: {monitors: [a]}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: beta.kubernetes.io/os, operator: Exists}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: flocker}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, flocker: {datasetName: a}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: old, annotations: {volume.beta.kubernetes.io/storage-class: a, volume.beta.kubernetes.io/storage-provisioner: a}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: old, annotations: {storageclass.beta.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/rbd
allowedTopologies: [{matchLabelExpressions: [{key: failure-domain.beta.kubernetes.io/zone, values: [a]}]}]
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: old}
storageClassName: old
nodeTopology:
  matchLabels: {beta.kubernetes.io/os: linux}
  matchExpressions: [{key: beta.kubernetes.io/arch, operator: Exists}]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: old}
handler: a
scheduling: {nodeSelector: {beta.kubernetes.io/os: linux}}
---
apiVersion: v1
kind: Node
metadata: {name: old, labels: {beta.kubernetes.io/os: linux}, annotations: {scheduler.alpha.kubernetes.io/preferAvoidPods: "{}"}}
spec: {externalID: a, configSource: {configMap: {name: a, namespace: a, kubeletConfigKey: a}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: old, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: old, annotations: {service.kubernetes.io/topology-aware-hints: auto, service.alpha.kubernetes.io/tolerate-unready-endpoints: "true"}}
spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.2, ports: [{port: 80}], externalIPs: [192.0.2.1], trafficDistribution: PreferClose}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: both, annotations: {kubernetes.io/ingress.class: a}}
spec: {ingressClassName: a, defaultBackend: {service: {name: old, port: {number: 80}}}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: old}
addressType: FQDN
endpoints: [{addresses: [a.example.com], deprecatedTopology: {a: b}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: old}
spec:
  selector: {matchLabels: {a: a}}
  template: {metadata: {labels: {a: a}, annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}}, spec: {containers: [{name: a, image: "a:1"}]}}
  volumeClaimTemplates:
    - metadata: {name: a, annotations: {volume.beta.kubernetes.io/storage-class: a}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  names: {kind: Thing, plural: things}
  scope: Namespaced
  versions:
    - {name: v1beta1, served: true, storage: false, deprecated: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}

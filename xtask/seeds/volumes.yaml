apiVersion: v1
kind: Pod
metadata: {name: mounted}
spec:
  automountServiceAccountToken: false
  containers:
    - name: main
      image: example.com/main:1
      volumeMounts:
        - {name: settings, mountPath: /etc/main.toml, subPath: main.toml, readOnly: true, recursiveReadOnly: IfPossible}
        - {name: scratch, mountPath: /tmp, subPathExpr: $(POD), mountPropagation: HostToContainer}
        - {name: data, mountPath: /data}
      volumeDevices: [{name: raw, devicePath: /dev/raw}]
  volumes:
    - name: settings
      configMap: {name: settings, defaultMode: 420, items: [{key: main, path: main.toml, mode: 256}]}
    - {name: login, secret: {secretName: login, defaultMode: 256, items: [{key: token, path: login/token}]}}
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: shared, nfs: {server: files.example.com, path: /exports}}
    - {name: keys, csi: {driver: secrets.example.com, nodePublishSecretRef: {name: login}}}
    - name: raw
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {app: mounted}}
          spec: {accessModes: [ReadWriteOnce], volumeMode: Block, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: projected}
template:
  spec:
    containers: [{name: main, image: example.com/main:1}]
    volumes:
      - name: all
        projected:
          defaultMode: 292
          sources:
            - configMap: {name: settings, items: [{key: main, path: a}]}
            - secret: {name: login, items: [{key: token, path: web, mode: 256}]}
            - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
            - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 3600}
      - name: about
        downwardAPI:
          defaultMode: 420
          items:
            - {path: labels, fieldRef: {fieldPath: metadata.labels}}
            - {path: memory, mode: 292, resourceFieldRef: {containerName: main, resource: limits.memory, divisor: 1Ki}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: in-tree-drivers}
template:
  spec:
    containers: [{name: main, image: example.com/main:1}]
    volumes:
      - {name: aws, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
      - {name: azure-disk, azureDisk: {diskName: d, diskURI: /subscriptions/s/d, kind: Managed, cachingMode: None}}
      - {name: azure-file, azureFile: {secretName: login, shareName: share}}
      - {name: ceph, cephfs: {monitors: ["192.0.2.1:6789"]}}
      - {name: cinder, cinder: {volumeID: v, secretRef: {name: login}}}
      - {name: fc, fc: {targetWWNs: [50060e801049cfd1], lun: 2}}
      - {name: fc-ids, fc: {wwids: [3600508b400105e21]}}
      - {name: flex, flexVolume: {driver: example.com/lvm, options: {size: large}}}
      - {name: flocker, flocker: {datasetName: data}}
      - {name: gce, gcePersistentDisk: {pdName: disk, partition: 1}}
      - {name: git, gitRepo: {repository: "https://example.com/site.git", directory: site}}
      - {name: gluster, glusterfs: {endpoints: gluster, path: data}}
      - name: iscsi
        iscsi:
          targetPortal: 192.0.2.1
          iqn: iqn.2024-01.com.example:disk
          initiatorName: eui.0123456789abcdef
          lun: 1
          chapAuthSession: true
          secretRef: {name: login}
      - {name: photon, photonPersistentDisk: {pdID: disk}}
      - {name: portworx, portworxVolume: {volumeID: v}}
      - {name: quobyte, quobyte: {registry: "registry.example.com:7861", volume: v, tenant: shop}}
      - {name: rbd, rbd: {monitors: ["192.0.2.1:6789"], image: disk}}
      - {name: scaleio, scaleIO: {gateway: "https://example.com", system: s, volumeName: v, secretRef: {name: login}}}
      - {name: storageos, storageos: {volumeName: v, volumeNamespace: shop, secretRef: {name: login}}}
      - {name: vsphere, vsphereVolume: {volumePath: disk.vmdk}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: image-volume}
template:
  spec:
    containers: [{name: main, image: example.com/main:1}]
    volumes: [{name: model, image: {reference: example.com/model:1, pullPolicy: IfNotPresent}}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  volumeMode: Filesystem
  local: {path: /mnt/disk}
  nodeAffinity:
    required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi}
spec:
  capacity: {storage: 1Ti}
  accessModes: [ReadWriteOncePod]
  volumeAttributesClassName: gold
  mountOptions: [noatime]
  claimRef: {namespace: default, name: data}
  csi:
    driver: disk.example.com
    volumeHandle: disk-1
    volumeAttributes: {tier: gold}
    controllerExpandSecretRef: {name: login, namespace: default}
    nodeStageSecretRef: {name: login, namespace: default}
    nodePublishSecretRef: {name: login, namespace: default}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: on-host}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany]
  persistentVolumeReclaimPolicy: Recycle
  hostPath: {path: /srv/data, type: DirectoryOrCreate}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany]
  azureFile: {secretName: login, secretNamespace: default, shareName: share}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: growing
  volumeMode: Filesystem
  volumeName: local
  resources: {requests: {storage: 10Gi}, limits: {storage: 100Gi}}
  selector: {matchLabels: {tier: fast}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored}
spec:
  accessModes: [ReadWriteOncePod]
  storageClassName: growing
  volumeAttributesClassName: gold
  resources: {requests: {storage: 1Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: cloned}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: growing
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: data}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal, annotations: {storageclass.kubernetes.io/is-default-class: "false"}}
provisioner: example.com/disk
parameters: {type: ssd}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
mountOptions: [discard]
allowedTopologies:
  - matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a, b]}]

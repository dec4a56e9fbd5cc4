//! Small random clusters: Nodes, running Pods, classes, volumes and policies.

use fastrand::Rng;
use serde_json::{Value, json};

/// Every Node and cluster-scoped object carries it, and every Pod selects it.
pub const CLUSTER_LABEL: &str = "example.com/cluster";
pub const HOSTNAME: &str = "kubernetes.io/hostname";

pub struct Cluster {
    pub name: String,
    pub existing: Vec<Value>,
    /// Also there beforehand, but younger than the running Pods.
    pub policies: Vec<Value>,
    pub app: Vec<Value>,
    /// `app`, with one workload changed.
    pub update: Vec<Value>,
}

/// The choices of one cluster.
pub struct Dice {
    pub cluster: String,
    /// A key of its own keeps other clusters out of its spread domains.
    pub zone_key: String,
    pub random: Rng,
}

impl Dice {
    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    /// A name that no other cluster uses.
    pub fn own(&self, name: &str) -> String {
        format!("{}-{name}", self.cluster)
    }

    pub fn namespaced(&self, api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": self.cluster}, "spec": spec})
    }

    fn global(&self, api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
        fields["apiVersion"] = api_version.into();
        fields["kind"] = kind.into();
        fields["metadata"] = json!({"name": name, "labels": {CLUSTER_LABEL: self.cluster}});
        fields
    }

    fn node(&mut self, name: &str) -> Value {
        let mut size = json!({"cpu": self.pick(&["2", "4", "4", "8"]), "memory": self.pick(&["4Gi", "8Gi", "16Gi"]), "pods": self.pick(&["5", "110", "110", "110"])});
        if self.chance(30) {
            size["example.com/gpu"] = self.pick(&["1", "2", "4"]).into();
        }
        let spec = match self.random.u8(..100) {
            0..12 => {
                json!({"taints": [{"key": "dedicated", "value": self.pick(&["db", "batch"]), "effect": self.pick(&["NoSchedule", "NoExecute", "PreferNoSchedule"])}]})
            }
            12..16 => json!({"unschedulable": true}),
            _ => json!({}),
        };
        let status =
            json!({"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]});
        let mut node = self.global("v1", "Node", name, json!({"spec": spec, "status": status}));
        let labels = &mut node["metadata"]["labels"];
        labels[HOSTNAME] = name.into();
        labels["disk"] = self.pick(&["ssd", "ssd", "hdd"]).into();
        labels["generation"] = self.pick(&["3", "4", "5"]).into();
        if self.chance(92) {
            let zone = self.pick(&["a", "b", "c"]);
            labels[&self.zone_key] = zone.into();
        }
        node
    }

    fn running_pod(&mut self, name: &str, node: &str) -> Value {
        let requests = json!({"cpu": self.pick(&["250m", "1", "1500m"]), "memory": self.pick(&["256Mi", "2Gi"])});
        let mut container = json!({"name": "old", "image": "example.com/old:1", "resources": {"requests": requests}});
        if self.chance(15) {
            container["ports"] = json!([{"containerPort": 80, "hostPort": 80}]);
        }
        let mut spec = json!({"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [container]});
        if self.chance(15) {
            let term = json!({"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"tier": "front"}}});
            spec["affinity"] = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        }
        let mut pod = self.namespaced("v1", "Pod", name, spec);
        pod["metadata"]["labels"] = json!({"app": "old", "tier": self.pick(&["front", "back", "none"])});
        pod
    }

    fn classes_and_volumes(&mut self, nodes: &[String]) -> Vec<Value> {
        let local = self.own("local");
        let overhead = json!({"handler": "kata", "overhead": {"podFixed": {"cpu": "500m", "memory": "512Mi"}}});
        let binding =
            json!({"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"});
        let mut objects = vec![
            self.global("node.k8s.io/v1", "RuntimeClass", &self.own("kata"), overhead),
            self.global("scheduling.k8s.io/v1", "PriorityClass", &self.own("high"), json!({"value": 1000})),
            self.global("storage.k8s.io/v1", "StorageClass", &local, binding),
        ];
        for number in 0..self.random.usize(1..=4) {
            let on_node =
                json!([{"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [self.pick(nodes)]}]}]);
            let spec = json!({
                "capacity": {"storage": self.pick(&["10Gi", "20Gi", "20Gi"])}, "accessModes": ["ReadWriteOnce"], "storageClassName": local,
                "local": {"path": "/data"}, "nodeAffinity": {"required": {"nodeSelectorTerms": on_node}},
            });
            objects.push(self.global(
                "v1",
                "PersistentVolume",
                &self.own(&format!("disk-{number}")),
                json!({"spec": spec}),
            ));
        }
        objects
    }

    fn policies(&mut self, mut namespace: Value) -> Vec<Value> {
        let mut policies = Vec::new();
        if self.chance(15) {
            namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] =
                self.pick(&["baseline", "baseline", "restricted"]).into();
            policies.push(namespace);
        }
        if self.chance(15) {
            let item = self.pick(&[
                json!({"type": "Container", "default": {"cpu": "1", "memory": "1Gi"}, "defaultRequest": {"cpu": "200m"}}),
                json!({"type": "Container", "max": {"memory": "2Gi"}, "min": {"cpu": "200m"}}),
                json!({"type": "Container", "default": {"cpu": "2"}, "maxLimitRequestRatio": {"cpu": "8"}}),
                json!({"type": "Pod", "min": {"cpu": "200m"}}),
                json!({"type": "Pod", "max": {"memory": "4Gi"}}),
                json!({"type": "PersistentVolumeClaim", "max": {"storage": "12Gi"}}),
            ]);
            policies.push(self.namespaced("v1", "LimitRange", "bounds", json!({"limits": [item]})));
        }
        if self.chance(25) {
            let amount = self.random.u32(3..10);
            let spec = self.pick(&[
                json!({"hard": {"pods": amount.to_string()}}),
                json!({"hard": {"requests.cpu": amount.to_string()}}),
                json!({"hard": {"memory": format!("{amount}Gi"), "count/deployments.apps": "2"}}),
                json!({"hard": {"limits.memory": format!("{amount}Gi")}}),
                json!({"hard": {"requests.storage": "25Gi", "requests.example.com/gpu": "2"}}),
                json!({"hard": {"pods": "2"}, "scopes": ["BestEffort"]}),
                json!({"hard": {"cpu": amount.to_string()}, "scopes": ["NotTerminating", "NotBestEffort"]}),
                json!({"hard": {"pods": "2"}, "scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "Exists"}]}}),
            ]);
            policies.push(self.namespaced("v1", "ResourceQuota", "budget", spec));
        }
        policies
    }
}

impl Cluster {
    pub fn generate(name: String, random: Rng) -> Self {
        let mut dice = Dice { zone_key: format!("{name}.example.com/zone"), cluster: name.clone(), random };
        let namespace = dice.global("v1", "Namespace", &name, json!({}));
        let nodes: Vec<_> = (0..dice.random.usize(2..=5)).map(|number| dice.own(&format!("node-{number}"))).collect();
        let mut existing = vec![namespace.clone()];
        for node in &nodes {
            existing.push(dice.node(node));
            if dice.chance(25) {
                existing.push(dice.running_pod(&format!("old-{node}"), node));
            }
        }
        existing.extend(dice.classes_and_volumes(&nodes));
        let policies = dice.policies(namespace);
        let app: Vec<_> = (0..dice.random.usize(1..=3)).map(|number| dice.workload(number)).collect();
        let update = dice.update(&app);
        Self { name, existing, policies, app, update }
    }
}

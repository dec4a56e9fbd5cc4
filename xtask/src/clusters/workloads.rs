//! Random workloads, each with a few of the settings that decide where its Pods may go.

use serde_json::{Value, json};

use super::generate::{CLUSTER_LABEL, Dice, HOSTNAME};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

impl Dice {
    /// Names sort in the order applied.
    pub fn workload(&mut self, number: usize) -> Value {
        let kind = self.pick(&[
            "Deployment",
            "Deployment",
            "Deployment",
            "Deployment",
            "StatefulSet",
            "StatefulSet",
            "DaemonSet",
            "Job",
            "Pod",
        ]);
        let name = format!("w{number}-{}", kind.to_lowercase());
        let labels = json!({"app": name, "tier": self.pick(&["front", "back"])});
        let mut pod = self.pod(&name);
        if kind == "Pod" {
            let mut object = self.namespaced("v1", kind, &name, pod);
            object["metadata"]["labels"] = labels;
            return object;
        }
        let mut spec = json!({"selector": {"matchLabels": {"app": name}}});
        match kind {
            "Job" => {
                pod["restartPolicy"] = "Never".into();
                spec = json!({"completions": 2, "parallelism": self.pick(&[1, 1, 2])});
            }
            "Deployment" => {
                spec["replicas"] = self.random.u8(1..=4).into();
                spec["strategy"] = self.pick(&[
                    json!({}),
                    json!({}),
                    json!({"type": "Recreate"}),
                    json!({"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}),
                    json!({"rollingUpdate": {"maxSurge": "50%", "maxUnavailable": 0}}),
                ]);
            }
            "StatefulSet" => {
                spec["replicas"] = self.random.u8(1..=3).into();
                if self.chance(35) {
                    let class = if self.chance(92) { "local" } else { "missing" };
                    let size = json!({"requests": {"storage": self.pick(&["10Gi", "15Gi"])}});
                    let claim = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": self.own(class), "resources": size});
                    spec["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
                }
            }
            _ if self.chance(20) => {
                spec["updateStrategy"] = json!({"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}})
            }
            _ => {}
        }
        spec["template"] = json!({"metadata": {"labels": labels}, "spec": pod});
        self.namespaced(if kind == "Job" { "batch/v1" } else { "apps/v1" }, kind, &name, spec)
    }

    /// A new image for the first workload that can roll, and sometimes new requests. Finished Jobs are left out.
    pub fn update(&mut self, app: &[Value]) -> Vec<Value> {
        let mut update: Vec<_> = app.iter().filter(|object| object["kind"] != "Job").cloned().collect();
        if let Some(object) = update.iter_mut().find(|object| object["apiVersion"] == "apps/v1") {
            let container = &mut object["spec"]["template"]["spec"]["containers"][0];
            container["image"] = "example.com/app:2".into();
            if self.chance(35) {
                container["resources"] = self.resources();
            }
        }
        update
    }

    fn resources(&mut self) -> Value {
        let (cpu, memory) = (
            self.pick(&["100m", "250m", "500m", "500m", "1", "1500m", "3"]),
            self.pick(&["128Mi", "512Mi", "1Gi", "3Gi"]),
        );
        match self.random.u8(..100) {
            0..8 => json!({}),
            8..20 => json!({"limits": {"cpu": cpu, "memory": memory}}),
            20..25 => json!({"requests": {"cpu": cpu, "memory": memory}, "limits": {"example.com/gpu": "1"}}),
            25..45 => json!({"requests": {"cpu": cpu, "memory": memory}}),
            _ => json!({"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": memory}}),
        }
    }

    fn container(&mut self, name: &str) -> Value {
        let context = match self.random.u8(..100) {
            0..5 => json!({"privileged": true}),
            5..10 => json!({"capabilities": {"add": [self.pick(&["CHOWN", "NET_ADMIN"])]}}),
            10..30 => json!({}),
            _ => {
                json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}})
            }
        };
        json!({"name": name, "image": "example.com/app:1", "resources": self.resources(), "securityContext": context})
    }

    fn pod(&mut self, name: &str) -> Value {
        let mut pod = json!({
            "nodeSelector": {CLUSTER_LABEL: self.cluster}, "terminationGracePeriodSeconds": 0, "containers": [self.container("app")],
        });
        if self.chance(15) {
            pod["initContainers"] = json!([self.container("early")]);
            if self.chance(50) {
                pod["initContainers"][0]["restartPolicy"] = "Always".into();
            }
        }
        if self.chance(10) {
            pod["containers"][0]["ports"] =
                json!([{"containerPort": 80, "hostPort": 80, "protocol": self.pick(&["TCP", "TCP", "UDP"])}]);
        }
        for (field, percent, present) in [("runtimeClassName", 7, "kata"), ("priorityClassName", 7, "high")] {
            if self.chance(percent) {
                let class = self.pick(&[present, present, present, present, "missing"]);
                pod[field] = self.own(class).into();
            }
        }
        if self.chance(1) {
            pod["serviceAccountName"] = "missing".into();
        }
        self.choose_nodes(&mut pod);
        self.choose_neighbours(&mut pod, name);
        pod
    }

    fn choose_nodes(&mut self, pod: &mut Value) {
        if self.chance(15) {
            pod["nodeSelector"]["disk"] = self.pick(&["ssd", "ssd", "hdd"]).into();
        }
        if self.chance(15) {
            let mut requirement = || {
                let zone_key = self.zone_key.clone();
                self.pick(&[
                    json!({"key": "disk", "operator": "NotIn", "values": ["hdd"]}),
                    json!({"key": zone_key, "operator": "In", "values": ["a", "b"]}),
                    json!({"key": zone_key, "operator": "Exists"}),
                    json!({"key": "generation", "operator": "Gt", "values": ["3"]}),
                    json!({"key": "generation", "operator": "Lt", "values": ["4"]}),
                ])
            };
            let (first, second) = (requirement(), requirement());
            let terms = self.pick(&[
                json!([{"matchExpressions": [first, second]}]),
                json!([{"matchExpressions": [first]}, {"matchExpressions": [second]}]),
            ]);
            pod["affinity"]["nodeAffinity"][REQUIRED] = json!({"nodeSelectorTerms": terms});
        }
        if self.chance(25) {
            pod["tolerations"] = json!([self.pick(&[
                json!({"key": "dedicated", "operator": "Exists"}),
                json!({"key": "dedicated", "value": "db"}),
                json!({"key": "dedicated", "value": "batch", "effect": "NoSchedule"}),
                json!({"operator": "Exists"}),
            ])]);
        }
    }

    fn choose_neighbours(&mut self, pod: &mut Value, name: &str) {
        let term = |dice: &mut Self| {
            let labels = dice.pick(&[
                json!({"app": name}),
                json!({"app": name}),
                json!({"app": name}),
                json!({"tier": "front"}),
                json!({"tier": "back"}),
            ]);
            let zone_key = dice.zone_key.clone();
            let mut term = json!({"topologyKey": dice.pick(&[HOSTNAME, HOSTNAME, &zone_key]), "labelSelector": {"matchLabels": labels}});
            if name.ends_with("deployment") && dice.chance(15) {
                term["matchLabelKeys"] = json!(["pod-template-hash"]);
            }
            term
        };
        for (rule, percent) in [("podAntiAffinity", 20), ("podAffinity", 8)] {
            if self.chance(percent) {
                pod["affinity"][rule][REQUIRED] = json!([term(self)]);
            }
        }
        if self.chance(18) {
            let mut constraint = term(self);
            constraint["maxSkew"] = self.pick(&[1, 1, 2]).into();
            constraint["whenUnsatisfiable"] =
                self.pick(&["DoNotSchedule", "DoNotSchedule", "DoNotSchedule", "ScheduleAnyway"]).into();
            if self.chance(25) {
                constraint["nodeTaintsPolicy"] = "Honor".into();
            }
            if constraint["topologyKey"] != HOSTNAME && self.chance(25) {
                constraint["nodeAffinityPolicy"] = "Ignore".into();
            }
            if constraint["whenUnsatisfiable"] == "DoNotSchedule" && self.chance(20) {
                constraint["minDomains"] = 3.into();
            }
            pod["topologySpreadConstraints"] = json!([constraint]);
        }
    }
}

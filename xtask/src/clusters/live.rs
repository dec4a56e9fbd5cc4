//! A control plane with controllers and a scheduler, and a stand-in for the kubelets.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::generate::{CLUSTER_LABEL, Cluster};
use super::{name_of, text};
use crate::client::Reply;
use crate::plane::{Plane, PlaneArgs};

/// Without the Node lifecycle controller, nothing notices that the Nodes send no heartbeat.
const CONTROLLERS: &str =
    "deployment,replicaset,statefulset,daemonset,job,resourcequota,serviceaccount,persistentvolume-binder";
const KINDS: [(&str, &str, &str); 15] = [
    ("v1", "Namespace", "namespaces"),
    ("v1", "Node", "nodes"),
    ("v1", "PersistentVolume", "persistentvolumes"),
    ("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
    ("v1", "LimitRange", "limitranges"),
    ("v1", "ResourceQuota", "resourcequotas"),
    ("v1", "Pod", "pods"),
    ("apps/v1", "Deployment", "deployments"),
    ("apps/v1", "ReplicaSet", "replicasets"),
    ("apps/v1", "StatefulSet", "statefulsets"),
    ("apps/v1", "DaemonSet", "daemonsets"),
    ("batch/v1", "Job", "jobs"),
    ("node.k8s.io/v1", "RuntimeClass", "runtimeclasses"),
    ("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"),
    ("storage.k8s.io/v1", "StorageClass", "storageclasses"),
];
const POLL: Duration = Duration::from_millis(500);
/// Longer than the scheduler's longest back-off.
const QUIET: Duration = Duration::from_secs(15);
const PATIENCE: Duration = Duration::from_secs(900);

/// By cluster and workload, what the control plane says of those that did not come up.
pub type Stuck = BTreeMap<String, BTreeMap<String, String>>;

pub struct Live {
    plane: Plane,
    pub version: String,
}

fn collection(kind: &str, namespace: Option<&str>) -> Result<String> {
    let (api_version, _, plural) =
        KINDS.iter().find(|known| known.1 == kind).with_context(|| format!("no path for {kind}"))?;
    let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    Ok(format!("/{}/{api_version}{scope}/{plural}", if *api_version == "v1" { "api" } else { "apis" }))
}

fn namespace_of(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str()
}

fn path_of(object: &Value) -> Result<String> {
    Ok(format!("{}/{}", collection(text(&object["kind"]), namespace_of(object))?, name_of(object)))
}

impl Live {
    pub fn start(args: &PlaneArgs) -> Result<Self> {
        // That plugin taints each new Node until its kubelet reports.
        let mut plane = Plane::start(args, &["--disable-admission-plugins=TaintNodesByCondition"])?;
        let kubeconfig = format!("--kubeconfig={}", plane.kubeconfig().display());
        let common =
            [&kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"];
        plane.spawn("kube-controller-manager", &[&common[..], &[&format!("--controllers={CONTROLLERS}")]].concat())?;
        plane.spawn("kube-scheduler", &common)?;
        Ok(Self { version: plane.version()?, plane })
    }

    fn list(&self, kind: &str, query: &str) -> Result<Vec<Value>> {
        let mut list = self.plane.client.get(&format!("{}{query}", collection(kind, None)?))?;
        let mut items: Vec<Value> = serde_json::from_value(list["items"].take())?;
        for item in &mut items {
            item["apiVersion"] = list["apiVersion"].clone();
            item["kind"] = kind.into();
            item["metadata"].as_object_mut().map(|metadata| metadata.remove("managedFields"));
        }
        Ok(items)
    }

    fn send(&self, object: &Value) -> Result<Reply> {
        let path = format!("{}?fieldManager=xtask&force=true", path_of(object)?);
        self.plane.client.request("PATCH", &path, "application/apply-patch+yaml", serde_json::to_vec(object)?)
    }

    fn create(&self, object: &Value) -> Result<Reply> {
        self.plane.client.send("POST", &collection(text(&object["kind"]), namespace_of(object))?, object)
    }

    /// Creates what the clusters hold before anything is applied. Policies come after the Pods that they would refuse.
    pub fn prepare(&self, clusters: &[Cluster]) -> Result<()> {
        let began = Instant::now();
        for object in clusters.iter().flat_map(|cluster| &cluster.existing) {
            // A Pod is refused until its namespace has the default ServiceAccount.
            while let Err(refusal) = self.create(object)?.accepted() {
                ensure!(object["kind"] == "Pod" && began.elapsed() < PATIENCE, "{}: {refusal}", name_of(object));
                sleep(POLL);
            }
        }
        for object in clusters.iter().flat_map(|cluster| &cluster.policies) {
            self.send(object)?.accepted().with_context(|| name_of(object).to_owned())?;
        }
        while self.act_as_kubelets()? || self.list("ResourceQuota", "")?.iter().any(|it| it["status"]["used"].is_null())
        {
            ensure!(began.elapsed() < PATIENCE, "the controllers did not take up the quotas");
            sleep(POLL);
        }
        Ok(())
    }

    /// What `kubectl get` would give in each cluster.
    pub fn dump(&self) -> Result<BTreeMap<String, Vec<Value>>> {
        let mut dumps: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for (_, kind, _) in KINDS {
            for object in self.list(kind, "")? {
                let cluster = namespace_of(&object).unwrap_or(text(&object["metadata"]["labels"][CLUSTER_LABEL]));
                dumps.entry(cluster.to_owned()).or_default().push(object);
            }
        }
        Ok(dumps)
    }

    /// Applies the objects, and waits until nothing changes any more.
    pub fn apply<'a>(&self, objects: impl Iterator<Item = &'a Value>) -> Result<Stuck> {
        let (mut stuck, mut waiting) = (Stuck::new(), Vec::new());
        let mut note = |object: &Value, reason: String| {
            let of_cluster = stuck.entry(namespace_of(object).unwrap_or_default().into()).or_default();
            of_cluster.insert(name_of(object).into(), reason);
        };
        for object in objects {
            match self.send(object)? {
                reply if reply.is_success() => waiting.push(object),
                reply => note(object, reply.message().into()),
            }
        }
        let began = Instant::now();
        for round in 0.. {
            let mut last_change = Instant::now();
            let mut has_changed = false;
            while last_change.elapsed() < QUIET {
                ensure!(began.elapsed() < PATIENCE, "the clusters did not settle");
                if self.act_as_kubelets()? {
                    (last_change, has_changed) = (Instant::now(), true);
                }
                sleep(POLL);
            }
            let mut still = Vec::new();
            for object in waiting {
                still.extend((!is_up(&self.plane.client.get(&path_of(object)?)?)).then_some(object));
            }
            waiting = still;
            if round > 0 && !has_changed {
                break;
            }
            self.nudge(&waiting, round)?;
        }
        let pending = self.list("Pod", "?fieldSelector=status.phase%3DPending")?;
        for object in waiting {
            let is_its =
                |pod: &&Value| namespace_of(pod) == namespace_of(object) && name_of(pod).starts_with(name_of(object));
            let reason = pending.iter().find(is_its).map(|pod| text(&pod["status"]["conditions"][0]["message"]));
            note(object, reason.unwrap_or("its Pods are not created").into());
        }
        Ok(stuck)
    }

    /// Makes controllers and the scheduler try again now, instead of after a back-off of minutes.
    fn nudge(&self, workloads: &[&Value], round: usize) -> Result<()> {
        let patch = json!({"metadata": {"annotations": {"nudge": round.to_string()}}});
        for object in workloads {
            self.plane.client.send("PATCH", &path_of(object)?, &patch)?;
        }
        let patch = json!({"metadata": {"labels": {"nudge": round.to_string()}}});
        for pod in self.list("Pod", "?fieldSelector=status.phase%3DPending")? {
            self.plane.client.send("PATCH", &path_of(&pod)?, &patch)?;
        }
        Ok(())
    }

    /// Starts each Pod that has a Node; that of a Job ends at once. Returns whether there was one.
    fn act_as_kubelets(&self) -> Result<bool> {
        let bound = self.list("Pod", "?fieldSelector=status.phase%3DPending,spec.nodeName!%3D")?;
        for pod in &bound {
            let status = match pod["spec"]["restartPolicy"] == "Never" {
                true => json!({"phase": "Succeeded"}),
                false => json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
            };
            // The Pod may be gone by now.
            self.plane.client.send("PATCH", &format!("{}/status", path_of(pod)?), &json!({"status": status}))?;
        }
        Ok(!bound.is_empty())
    }
}

fn is_up(object: &Value) -> bool {
    let status = &object["status"];
    let all_are = |fields: &[&str], wanted: &Value| {
        fields.iter().all(|it| status[it].as_i64().unwrap_or(0) == wanted.as_i64().unwrap_or(0))
    };
    match text(&object["kind"]) {
        "Deployment" | "StatefulSet" => {
            all_are(&["replicas", "updatedReplicas", "readyReplicas"], &object["spec"]["replicas"])
        }
        "DaemonSet" => all_are(&["updatedNumberScheduled", "numberReady"], &status["desiredNumberScheduled"]),
        "Job" => all_are(&["succeeded"], &object["spec"]["completions"]),
        "Pod" => status["phase"] == "Running",
        _ => true,
    }
}

//! Tells a whole object from a part of one, as patches and assertions are.

use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// It lacks one essential part, which a single slip would explain too.
    Incomplete,
    /// It lacks more than a slip would explain.
    Part,
    /// Of its kind that cannot be told.
    Unknown,
}

impl Extent {
    pub fn of(object: &Node) -> Self {
        let has = |path: &[&str]| object.get_path(path).is_some();
        let has_images = |pod: &[&str]| {
            let containers = object.get_path(pod).and_then(|pod| pod.get("containers")).map_or(&[][..], Node::items);
            !containers.is_empty() && containers.iter().all(|container| container.get("image").is_some())
        };
        let in_spec = |key: &str| has(&["spec", key]);
        let by_count = |essentials: &[bool]| match essentials.iter().filter(|is_there| !**is_there).count() {
            0 => Self::Whole,
            1 => Self::Incomplete,
            _ => Self::Part,
        };
        let pod = ["spec", "template", "spec"];
        let extent = match object.get_str("kind").unwrap_or_default() {
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => {
                by_count(&[in_spec("selector"), has(&["spec", "template", "metadata", "labels"]), has_images(&pod)])
            }
            "Job" => by_count(&[has(&["spec", "template", "spec", "restartPolicy"]), has_images(&pod)]),
            "CronJob" => {
                let pod = ["spec", "jobTemplate", "spec", "template", "spec"];
                by_count(&[in_spec("schedule"), has(&[&pod[..], &["restartPolicy"]].concat()), has_images(&pod)])
            }
            "Pod" => by_count(&[has(&["spec", "containers"]), has_images(&["spec"])]),
            "Service" if ["ports", "externalName", "clusterIP", "template"].into_iter().any(in_spec) => Self::Whole,
            "Service" => by_count(&[false, in_spec("selector")]),
            "HorizontalPodAutoscaler" => by_count(&[in_spec("scaleTargetRef"), in_spec("maxReplicas")]),
            "PersistentVolumeClaim" => by_count(&[in_spec("accessModes"), in_spec("resources")]),
            "RoleBinding" | "ClusterRoleBinding" => by_count(&[has(&["roleRef"])]),
            "CustomResourceDefinition" => by_count(&["names", "group", "versions"].map(in_spec)),
            _ => Self::Unknown,
        };
        // A patch with a target needs no type and no real name.
        let name = object.get_path(&["metadata", "name"]).or(object.get_path(&["metadata", "generateName"]));
        match extent {
            _ if has(&["apiVersion"]) && has(&["kind"]) && name.is_some_and(|name| name.text() != Some("_")) => extent,
            Self::Whole | Self::Unknown => Self::Incomplete,
            Self::Incomplete | Self::Part => Self::Part,
        }
    }
}

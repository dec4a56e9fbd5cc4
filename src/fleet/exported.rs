//! Objects as a server prints them: who controls them, and what an Event is about.

use crate::yaml::Node;

/// Whether it bears marks that only a server writes.
pub fn is_exported(object: &Node) -> bool {
    object.get_path(&["metadata", "uid"]).is_some()
        || object.get("status").is_some_and(|status| status.entries().iter().any(|entry| !entry.value.is_null()))
}

/// The kind and the name of the controller of a Pod, a ReplicaSet or a Job, then of the one above that, which a dump
/// may hold without the one between.
pub fn controllers_of(object: &Node) -> impl Iterator<Item = (&str, &str)> {
    let owners = object.get_path(&["metadata", "ownerReferences"]).map_or(&[][..], Node::items);
    let owner = owners.iter().find(|owner| owner.get("controller").and_then(Node::as_bool) == Some(true));
    let direct = owner.or(owners.first()).and_then(|owner| owner.get_str("kind").zip(owner.get_str("name")));
    let label = |key| object.get_path(&["metadata", "labels", key]).and_then(Node::text);
    let above = direct.and_then(|(kind, name)| {
        let (stem, suffix) = name.rsplit_once('-')?;
        match kind {
            "ReplicaSet" if label("rollouts-pod-template-hash") == Some(suffix) => Some(("Rollout", stem)),
            "ReplicaSet" if label("pod-template-hash") == Some(suffix) => Some(("Deployment", stem)),
            // The minute for which it was scheduled.
            "Job" if suffix.len() >= 8 && suffix.bytes().all(|byte| byte.is_ascii_digit()) => Some(("CronJob", stem)),
            _ => None,
        }
    });
    direct.into_iter().chain(above)
}

/// The reference to the object that an Event of either API group is about.
pub fn subject_of_event(object: &Node) -> Option<&Node> {
    (object.get_str("kind") == Some("Event")).then(|| object.get("involvedObject").or(object.get("regarding")))?
}

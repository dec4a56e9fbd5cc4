//! One view over every kind that has a Pod template.

use std::fmt;

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use k8s_openapi::api::batch::v1::{CronJob, Job};
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec, PodTemplateSpec, ReplicationController};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};

use super::rollout::Rollout;
use super::{At, Object, Place, at};
use crate::diagnostic::ShellCommand;
use crate::schema::selector::{Labelled, Labels, Selector};
use crate::yaml::{Node, decode};

pub const DEFAULT_GRACE_SECONDS: i64 = 30;

/// The typed object behind a [`Workload`].
#[derive(Clone, Copy, Debug)]
#[expect(clippy::enum_variant_names, reason = "the variants are named as the kinds are")]
pub enum Controller<'a> {
    Pod,
    Deployment(At<'a, Deployment>),
    StatefulSet(At<'a, StatefulSet>),
    DaemonSet(At<'a, DaemonSet>),
    ReplicaSet(At<'a, ReplicaSet>),
    ReplicationController(At<'a, ReplicationController>),
    Job(At<'a, Job>),
    CronJob(At<'a, CronJob>),
    Rollout(At<'a, Rollout>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerRole {
    /// Runs to completion before the next one starts.
    Init,
    /// An init container with `restartPolicy: Always`, which keeps running.
    Sidecar,
    Main,
}

#[derive(Clone, Copy, Debug)]
pub struct Workload<'a> {
    pub object: &'a Object,
    pub controller: Controller<'a>,
    pub pod_metadata: Option<At<'a, ObjectMeta>>,
    pub pod: At<'a, PodSpec>,
}

impl<'a> Workload<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let with = |controller, template: Option<At<'a, PodTemplateSpec>>| {
            let template = template?;
            Some(Self { object, controller, pod_metadata: at!(template.metadata?), pod: at!(template.spec?)? })
        };
        match object.kind.as_str() {
            "Pod" => {
                let pod = object.typed::<Pod>()?;
                Some(Self {
                    object,
                    controller: Controller::Pod,
                    pod_metadata: Some(at!(pod.metadata)),
                    pod: at!(pod.spec?)?,
                })
            }
            "Deployment" => object.typed().and_then(|it| with(Controller::Deployment(it), Some(at!(it.spec.template)))),
            "StatefulSet" => {
                object.typed().and_then(|it| with(Controller::StatefulSet(it), Some(at!(it.spec.template))))
            }
            "DaemonSet" => object.typed().and_then(|it| with(Controller::DaemonSet(it), Some(at!(it.spec.template)))),
            "ReplicaSet" => object.typed().and_then(|it| with(Controller::ReplicaSet(it), at!(it.spec.template?))),
            "ReplicationController" => {
                object.typed().and_then(|it| with(Controller::ReplicationController(it), at!(it.spec?.template?)))
            }
            "Job" => object.typed().and_then(|it| with(Controller::Job(it), at!(it.spec?.template))),
            "CronJob" => {
                object.typed().and_then(|it| with(Controller::CronJob(it), at!(it.spec.job_template.spec?.template)))
            }
            "Rollout" => object.typed().and_then(|it| with(Controller::Rollout(it), at!(it.spec.template?))),
            _ => None,
        }
    }

    /// For a kind that has a Pod template, the way to it. Indexes read the tree, so as to decode no object.
    pub fn template_path(object: &Object) -> Option<&'static [&'static str]> {
        match (object.group.as_str(), object.kind.as_str()) {
            ("", "Pod") => Some(&[]),
            ("batch", "CronJob") => Some(&["spec", "jobTemplate", "spec", "template"]),
            ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
            | ("", "ReplicationController")
            | ("batch", "Job")
            | ("argoproj.io", "Rollout") => Some(&["spec", "template"]),
            _ => None,
        }
    }

    pub(super) fn template_of(object: &Object) -> Option<&Node> {
        object.node.get_path(Self::template_path(object)?)
    }

    /// The same as [`Self::pod_labels`], from the tree.
    pub fn template_labels(object: &Object) -> impl Iterator<Item = (&str, &str)> {
        let labels = Self::template_of(object).and_then(|template| template.get_path(&["metadata", "labels"]));
        labels.map_or(&[][..], Node::entries).iter().filter_map(|label| Some((label.name(), label.value.text()?)))
    }

    /// `spec.replicas`, where it is written.
    pub fn replicas(&self) -> Option<At<'a, i32>> {
        match self.controller {
            Controller::Deployment(it) => at!(it.spec.replicas?),
            Controller::StatefulSet(it) => at!(it.spec.replicas?),
            Controller::ReplicaSet(it) => at!(it.spec.replicas?),
            Controller::ReplicationController(it) => at!(it.spec?.replicas?),
            Controller::Rollout(it) => at!(it.spec.replicas?),
            Controller::Pod | Controller::DaemonSet(_) | Controller::Job(_) | Controller::CronJob(_) => None,
        }
    }

    /// The selector by which the controller finds its Pods, where it is written.
    pub fn selector(&self) -> Option<(Selector<'a>, Place<'a>)> {
        let written = match self.controller {
            Controller::Deployment(it) => at!(it.spec.selector),
            Controller::StatefulSet(it) => at!(it.spec.selector),
            Controller::DaemonSet(it) => at!(it.spec.selector),
            Controller::ReplicaSet(it) => at!(it.spec.selector),
            Controller::Job(it) => at!(it.spec?.selector?)?,
            Controller::Rollout(it) => at!(it.spec.selector?)?,
            Controller::ReplicationController(it) => {
                return at!(it.spec?.selector?).map(|labels| (labels.value.into(), labels.place));
            }
            Controller::Pod | Controller::CronJob(_) => return None,
        };
        written.place.exists().then(|| (written.value.into(), written.place))
    }

    /// Whether its Pods are meant to finish.
    pub fn is_batch(&self) -> bool {
        matches!(self.controller, Controller::Job(_) | Controller::CronJob(_))
    }

    pub fn is_for_windows(&self) -> bool {
        let pod = self.pod.value;
        let selected = || pod.node_selector.as_ref()?.label("kubernetes.io/os");
        pod.os.as_ref().map(|os| os.name.as_str()).or_else(selected) == Some("windows")
    }

    /// Whether some webhook other than a known mesh's may add a container to its Pods.
    pub fn asks_for_injection(&self) -> bool {
        let maps = self.pod_metadata.into_iter().flat_map(|it| [&it.value.annotations, &it.value.labels]);
        let is_mesh = |key: &str| key.starts_with("sidecar.istio.io/") || key.starts_with("linkerd.io/");
        maps.flatten().flat_map(|map| map.keys()).any(|key| key.contains("inject") && !is_mesh(key))
    }

    /// The labels written for its Pods. As [`Labelled`], it also has those that its controller adds.
    pub fn pod_labels(&self) -> Option<At<'a, Labels>> {
        self.pod_metadata.and_then(|metadata| at!(metadata.labels?))
    }

    pub fn pod_annotation(&self, key: &str) -> Option<At<'a, String>> {
        self.pod_metadata.and_then(|metadata| at!(metadata.annotations?)?.entry(key))
    }

    /// Every container, in the order that they start.
    pub fn containers(&self) -> impl Iterator<Item = (ContainerRole, At<'a, Container>)> + Clone + use<'a> {
        let pod = self.pod;
        let early = at!(pod.init_containers?).into_iter().flat_map(|list| list.items()).map(|container| {
            let keeps_running = container.restart_policy.as_deref() == Some("Always");
            (if keeps_running { ContainerRole::Sidecar } else { ContainerRole::Init }, container)
        });
        early.chain(at!(pod.containers).items().map(|container| (ContainerRole::Main, container)))
    }

    /// The containers that run side by side once the Pod is up.
    pub fn running_containers(&self) -> impl Iterator<Item = At<'a, Container>> + Clone + use<'a> {
        self.containers().filter(|(role, _)| *role != ContainerRole::Init).map(|(_, container)| container)
    }

    /// The command that shows the events of its Pods.
    /// It reads the tree, since a typed form would stay in memory for each workload with a finding.
    pub fn describe_pods_command(object: &Object) -> Option<ShellCommand> {
        Self::template_of(object)?.get("spec")?;
        let describe = |selector: Selector| object.kubectl("describe pods -l").word(selector);
        let written = object.node.get_path(&["spec", "selector"]);
        let by_selector = match object.kind.as_str() {
            "Pod" => return Some(object.describe_command()),
            "ReplicationController" => {
                written.and_then(decode::<Labels>).map(|labels| describe((&labels.value).into()))
            }
            _ => written.and_then(decode::<LabelSelector>).map(|selector| describe((&selector.value).into())),
        };
        // `describe` takes the start of a name.
        by_selector.or_else(|| Some(object.kubectl("describe pods").word(format_args!("{}-", object.name))))
    }

    /// Whether the controller labels each Pod with `key`, and may give it `value`.
    fn controller_adds(&self, key: &str, value: Option<&str>) -> bool {
        let name = self.object.name.as_str();
        let is_ordinal = |text: &str| text.parse::<u32>().is_ok();
        let is_numbered =
            |text: &str| text.strip_prefix(name).and_then(|rest| rest.strip_prefix('-')).is_some_and(is_ordinal);
        match (self.controller, key.strip_prefix("batch.kubernetes.io/").unwrap_or(key)) {
            (Controller::StatefulSet(_), "statefulset.kubernetes.io/pod-name")
            | (Controller::CronJob(_), "job-name") => value.is_none_or(is_numbered),
            (Controller::StatefulSet(_), "apps.kubernetes.io/pod-index") => value.is_none_or(is_ordinal),
            (Controller::Job(_), "job-name") => value.is_none_or(|value| value == name),
            (Controller::Job(_) | Controller::CronJob(_), "controller-uid" | "job-completion-index")
            | (Controller::StatefulSet(_) | Controller::DaemonSet(_), "controller-revision-hash")
            | (Controller::Rollout(_), "rollouts-pod-template-hash")
            | (Controller::Deployment(_), "pod-template-hash") => true,
            _ => false,
        }
    }

    /// Whether some controller adds this label to Pods, so that no index of written labels has it.
    pub fn is_controller_label(key: &str) -> bool {
        ["statefulset.kubernetes.io/", "apps.kubernetes.io/", "batch.kubernetes.io/"]
            .iter()
            .any(|it| key.starts_with(it))
            || matches!(key, "job-name" | "controller-uid" | "controller-revision-hash")
            || key.ends_with("pod-template-hash")
    }
}

impl Labelled for Workload<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        self.pod_metadata?.value.labels.as_ref()?.label(key)
    }

    fn has_label(&self, key: &str, value: &str) -> bool {
        self.label(key).map_or_else(|| self.controller_adds(key, Some(value)), |own| own == value)
    }

    fn has_label_key(&self, key: &str) -> bool {
        self.label(key).is_some() || self.controller_adds(key, None)
    }
}

impl fmt::Display for Workload<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.object.fmt(formatter)
    }
}

impl<'a> From<Workload<'a>> for Place<'a> {
    fn from(workload: Workload<'a>) -> Self {
        workload.object.name_place()
    }
}

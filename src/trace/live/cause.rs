//! From what the cluster says to the line of the manifest that explains it.

use super::sign::Sign;
use crate::diagnostic::Stage;
use crate::model::{Place, Workload};
use crate::schema::quantity::Amount;
use crate::source::{Sources, Span};

/// Words of a message, and the fields of a Pod that they point to, in the form of `Place::along`. The first row that
/// finds a field wins.
const BY_WORDS: [(&str, &[&str]); 19] = [
    ("node affinity/selector", &["nodeSelector *", "affinity nodeAffinity", "nodeName"]),
    ("NodeAffinity", &["nodeSelector *", "affinity nodeAffinity"]),
    ("anti-affinity", &["affinity podAntiAffinity"]),
    ("pod affinity", &["affinity podAffinity"]),
    ("topology spread", &["topologySpreadConstraints"]),
    ("free ports", &["containers * ports * hostPort", "hostNetwork"]),
    ("scheduling gates", &["schedulingGates"]),
    ("PersistentVolumeClaim", &["volumes * persistentVolumeClaim claimName", "volumes * ephemeral"]),
    ("volume node affinity", &["volumes * persistentVolumeClaim claimName"]),
    ("taint", &["tolerations"]),
    ("service account", &["serviceAccountName", "serviceAccount"]),
    ("PriorityClass", &["priorityClassName"]),
    ("RuntimeClass", &["runtimeClassName"]),
    ("sysctl", &["securityContext sysctls"]),
    ("runAs", &["containers * securityContext runAsNonRoot", "securityContext runAsNonRoot"]),
    ("PodSecurity", &["containers * securityContext", "securityContext", "containers * name"]),
    ("ephemeral", &["containers * resources limits ephemeral-storage", "containers * resources"]),
    ("low on resource: memory", &["containers * resources requests memory", "containers * name"]),
    ("quota", &["containers * resources", "containers * name"]),
];

/// Fields of the controller itself, by the reason that it gives.
const BY_REASON: [(&str, &[&str]); 5] = [
    ("Paused", &["spec paused"]),
    ("Suspended", &["spec suspend"]),
    ("ProgressDeadlineExceeded", &["spec progressDeadlineSeconds"]),
    ("BackoffLimitExceeded", &["spec backoffLimit", "spec jobTemplate spec backoffLimit"]),
    (
        "DeadlineExceeded",
        &[
            "spec activeDeadlineSeconds",
            "spec jobTemplate spec activeDeadlineSeconds",
            "spec template spec activeDeadlineSeconds",
        ],
    ),
];

pub struct Cause {
    pub span: Span,
    /// The field within the workload.
    pub path: String,
    pub value: Option<String>,
    /// What the Pod in the cluster has there, if that is something else.
    pub value_in_cluster: Option<String>,
}

impl Cause {
    pub fn of(sign: &Sign, workload: &Workload, sources: &Sources) -> Option<Self> {
        let root = workload.object.place();
        let of_controller = BY_REASON.iter().find(|(reason, _)| *reason == sign.reason);
        let is_about_claim = sign.message.contains("is not bound") || sign.message.contains("unbound");
        let templates = ["spec volumeClaimTemplates * spec storageClassName", "spec volumeClaimTemplates"];
        let place = match of_controller {
            Some((_, fields)) => first_of(root, fields),
            None => in_pod(sign, workload.pod.place).or_else(|| first_of(root, &templates).filter(|_| is_about_claim)),
        }?;
        let running = sign.object.is("", "Pod").then(|| in_pod(sign, sign.object.place().key("spec"))).flatten();
        let last_step = |place: Place| place.path().rsplit('.').next().map(str::to_owned);
        let differing = running.filter(|own| last_step(*own) == last_step(place) && !is_same(own.text(), place.text()));
        Some(Self {
            span: sources.written_at(place.span()),
            path: place.path(),
            value: place.text().map(str::to_owned),
            value_in_cluster: differing.and_then(Place::text).map(str::to_owned),
        })
    }
}

/// The server writes a quantity in its own form.
fn is_same(one: Option<&str>, other: Option<&str>) -> bool {
    let amount = |text: Option<&str>| Amount::parse(text?);
    one == other || (amount(one).is_some() && amount(one) == amount(other))
}

fn first_of<'a>(base: Place<'a>, fields: &[&'a str]) -> Option<Place<'a>> {
    fields.iter().find_map(|field| base.along(field).into_iter().next())
}

fn containers(pod: Place<'_>) -> impl Iterator<Item = Place<'_>> {
    pod.key("initContainers").items().chain(pod.key("containers").items())
}

fn in_pod<'a>(sign: &Sign, pod: Place<'a>) -> Option<Place<'a>> {
    let container = containers(pod).find(|own| sign.container.is_some() && own.key("name").text() == sign.container);
    let name = container.map(|container| container.key("name"));
    if sign.container.is_some() && container.is_none() {
        // Something injects it.
        return None;
    }
    if !sign.fields.is_empty() {
        return first_of(container.unwrap_or(pod), sign.fields).or(name);
    }
    if sign.stage > Stage::Probes {
        return None;
    }
    let said = format!("{} {}", sign.reason, sign.message);
    let by_words =
        || BY_WORDS.iter().filter(|(words, _)| said.contains(words)).find_map(|(_, fields)| first_of(pod, fields));
    scarce_resource(&said, pod).or_else(|| named_in(&sign.message, container.unwrap_or(pod))).or_else(by_words).or(name)
}

/// The largest request for what is "Insufficient", or that a Node is "OutOf".
fn scarce_resource<'a>(said: &str, pod: Place<'a>) -> Option<Place<'a>> {
    let (_, rest) = said.split_once("Insufficient ").or_else(|| said.split_once("OutOf"))?;
    let resource = rest.split([' ', ',']).next()?.trim_end_matches('.');
    let amounts = containers(pod).chain([pod]).filter_map(|holder| {
        let mut sides = ["requests", "limits"].into_iter().flat_map(|side| holder.key("resources").key(side).entries());
        sides.find(|(name, _)| *name == resource).map(|(_, place)| place)
    });
    amounts.max_by_key(|place| place.text().and_then(Amount::parse))
}

/// The reference to what the message names last, as in `volume "certs" : secret "tls" not found`.
fn named_in<'a>(message: &str, base: Place<'a>) -> Option<Place<'a>> {
    let word_after = |words| message.split_once(words).and_then(|(_, rest)| rest.split(' ').next());
    let key = word_after("find key ").or(word_after("key: ")).or(word_after("claim "));
    let quoted: Vec<&str> = message.split('"').skip(1).step_by(2).collect();
    key.into_iter().chain(quoted.into_iter().rev()).find_map(|wanted| {
        let mut found = None;
        base.walk("", &mut |field, place| {
            let is_reference = field == "key" || field == "name" || field == "mountPath" || field.ends_with("Name");
            // A volume comes after its mount and says more.
            if is_reference && place.text() == Some(wanted) {
                found = Some(place);
            }
        });
        found
    })
}

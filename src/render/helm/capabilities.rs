//! What a chart can learn of the cluster: `.Capabilities` and `lookup`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::release::{Installer, Release};
use crate::render::template::{Data, Host, Machine, Map, Object, Outcome, Value, Version, scalar_of, string_argument};
use crate::schema::{KubeVersion, Resource, resolve};
use crate::source::Doubt;
use crate::yaml::Node;

/// What `helm template` claims besides, although no server of today serves it by default.
const BUILT_INTO_HELM: &str = "admissionregistration.k8s.io/v1alpha1 admissionregistration.k8s.io/v1beta1 \
    apiextensions.k8s.io/v1beta1 apps/v1beta1 apps/v1beta2 authentication.k8s.io/v1alpha1 authentication.k8s.io/v1beta1 \
    authorization.k8s.io/v1beta1 batch/v1beta1 certificates.k8s.io/v1alpha1 certificates.k8s.io/v1beta1 \
    coordination.k8s.io/v1alpha2 coordination.k8s.io/v1beta1 discovery.k8s.io/v1beta1 events.k8s.io/v1beta1 \
    extensions/v1beta1 flowcontrol.apiserver.k8s.io/v1beta1 flowcontrol.apiserver.k8s.io/v1beta2 \
    flowcontrol.apiserver.k8s.io/v1beta3 internal.apiserver.k8s.io/v1alpha1 networking.k8s.io/v1beta1 node.k8s.io/v1alpha1 \
    node.k8s.io/v1beta1 policy/v1beta1 rbac.authorization.k8s.io/v1alpha1 rbac.authorization.k8s.io/v1beta1 \
    resource.k8s.io/v1 resource.k8s.io/v1alpha3 resource.k8s.io/v1beta1 resource.k8s.io/v1beta2 scheduling.k8s.io/v1alpha2 \
    scheduling.k8s.io/v1beta1 storage.k8s.io/v1alpha1 storage.k8s.io/v1beta1 storagemigration.k8s.io/v1beta1";

/// A Go struct: its type, and its fields in their order.
struct Record(&'static str, Vec<(&'static str, Value)>);

impl Object for Record {
    fn type_name(&self) -> &'static str {
        self.0
    }

    fn member(&self, name: &str, _: &[Value], _: &mut Machine) -> Option<Outcome<Value>> {
        let is_version = self.0 == "common.KubeVersion" && matches!(name, "GitVersion" | "String");
        self.1
            .iter()
            .find(|(field, _)| *field == if is_version { "Version" } else { name })
            .map(|(_, value)| Ok(value.clone()))
    }

    fn plain(&self) -> Value {
        Map::of(self.1.iter().cloned()).into()
    }

    fn printed(&self) -> Option<Value> {
        let text = |value: &Value| match (value.downcast::<Self>(), value.as_str()) {
            (Some(inner), _) => inner.printed().unwrap_or_default().str().to_owned(),
            (None, text) => text.unwrap_or("[]").to_owned(),
        };
        let fields: Vec<_> = self.1.iter().map(|(_, value)| text(value)).collect();
        Some(match self.0 {
            "common.KubeVersion" => fields[0].as_str().into(),
            name => format!("{}{{{}}}", if name.starts_with('*') { "&" } else { "" }, fields.join(" ")).into(),
        })
    }
}

/// What a chart has asked for in vain, and a CRD may bring.
pub type AbsentApis = Rc<RefCell<BTreeSet<String>>>;

struct ApiVersions {
    server: KubeVersion,
    others: Rc<[String]>,
    absent: AbsentApis,
}

impl ApiVersions {
    fn served(&self) -> impl Iterator<Item = &'static Resource> {
        Resource::all().iter().filter(|resource| resolve(resource.api_version(), resource.kind(), self.server).is_ok())
    }

    fn has(&self, wanted: &str) -> Value {
        let (api_version, kind) = wanted.rsplit_once('/').unwrap_or_default();
        let is_served = |resource: &Resource| {
            resource.api_version() == wanted && resolve(wanted, resource.kind(), self.server).is_ok()
        };
        if self.others.iter().any(|other| other == wanted)
            || resolve(api_version, kind, self.server).is_ok()
            || Resource::all().iter().any(is_served)
        {
            return true.into();
        }
        let group = wanted.split('/').next().unwrap_or_default();
        let is_built_in = !group.contains('.') || Resource::all().iter().any(|resource| resource.group() == group);
        if is_built_in {
            return false.into();
        }
        self.absent.borrow_mut().insert(wanted.to_owned());
        Value::from(false).doubted(Doubt::API)
    }
}

impl Object for ApiVersions {
    fn type_name(&self) -> &'static str {
        "common.VersionSet"
    }

    fn kind(&self) -> &'static str {
        "slice"
    }

    fn member(&self, name: &str, arguments: &[Value], machine: &mut Machine) -> Option<Outcome<Value>> {
        (name == "Has").then(|| {
            machine
                .budget
                .step(16 + self.others.len() / 16)
                .and(string_argument(arguments))
                .map(|wanted| self.has(wanted))
        })
    }

    fn plain(&self) -> Value {
        let names = self.served().flat_map(|resource| {
            [resource.api_version().into(), format!("{}/{}", resource.api_version(), resource.kind())]
        });
        Value::strings(names.chain(self.others.iter().cloned()).collect::<BTreeSet<_>>())
    }
}

/// `claimed` is the version that the chart is told.
pub fn capabilities(release: &Release, server: KubeVersion, claimed: &Version, absent: AbsentApis) -> Value {
    let mut others = release.api_versions.clone();
    if release.installer == Installer::Template {
        others.extend(BUILT_INTO_HELM.split(' ').map(str::to_owned));
    }
    others.extend(release.cluster.iter().flat_map(defined_by));
    let [major, minor, _] = claimed.numbers.map(|number| Value::from(number.to_string()));
    let kube = Record(
        "common.KubeVersion",
        vec![("Version", format!("v{claimed}").into()), ("Major", major), ("Minor", minor)],
    );
    let helm = [
        ("Version", "v4.2.0"),
        ("GitCommit", ""),
        ("GitTreeState", "clean"),
        ("GoVersion", "go1.26.0"),
        ("KubeClientVersion", "v1.36"),
    ];
    let helm = Record("version.BuildInfo", helm.map(|(name, text)| (name, text.into())).to_vec());
    let api_versions = Value::object(ApiVersions { server, others: others.into(), absent });
    let fields =
        vec![("KubeVersion", Value::object(kube)), ("APIVersions", api_versions), ("HelmVersion", Value::object(helm))];
    Value::object(Record("*common.Capabilities", fields))
}

/// What a CRD adds to `.Capabilities.APIVersions`.
pub fn defined_by(object: &Node) -> Vec<String> {
    let Some(spec) = object.get("spec").filter(|_| object.get_str("kind") == Some("CustomResourceDefinition")) else {
        return Vec::new();
    };
    let (group, kind) =
        (spec.get_str("group").unwrap_or_default(), spec.get_path(&["names", "kind"]).and_then(Node::text));
    let versions = spec.get("versions").map_or(&[][..], Node::items).iter();
    let served = versions
        .filter(|version| version.get("served").and_then(Node::as_bool) != Some(false))
        .filter_map(|version| version.get_str("name"));
    served
        .flat_map(|version| [format!("{group}/{version}"), format!("{group}/{version}/{}", kind.unwrap_or_default())])
        .collect()
}

impl Host for Release {
    fn lookup(&self, [api_version, kind, namespace, name]: [&str; 4]) -> Value {
        if self.installer == Installer::Template {
            return Map::default().into();
        }
        let fits = |object: &&Node| {
            let has = |field: &str, wanted: &str| {
                object.get_path(&["metadata", field]).is_none_or(|own| wanted.is_empty() || own.text() == Some(wanted))
            };
            (object.get_str("apiVersion"), object.get_str("kind")) == (Some(api_version), Some(kind))
                && has("namespace", namespace)
                && has("name", name)
        };
        let found: Vec<_> = self.cluster.iter().filter(fits).map(live_value).collect();
        match found.first() {
            None => Value::from(Map::default()).doubted(Doubt::LOOKUP),
            Some(first) if !name.is_empty() => first.clone(),
            Some(_) => {
                let list = [
                    ("apiVersion", api_version.into()),
                    ("kind", format!("{kind}List").into()),
                    ("items", Value::list(found)),
                ];
                Value::from(Map::of(list)).doubted(Doubt::LOOKUP)
            }
        }
    }
}

fn live_value(node: &Node) -> Value {
    match node {
        Node::List { items, .. } => Value::list(items.iter().map(live_value).collect()),
        Node::Map { entries, .. } => {
            Map::of(entries.iter().map(|entry| (entry.name(), live_value(&entry.value)))).into()
        }
        Node::Scalar { .. } => node.as_int().map_or_else(|| scalar_of(node), Data::Long).into(),
    }
}

//! What a project's deployed units say about its other ones.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::project::Project;
use super::render::Rendered;
use crate::deploy::{FLUX_GROUP, items, text};
use crate::fleet::{Apply, Unit, UnitKind};
use crate::source::normalize;
use crate::yaml::Node;

#[derive(Default)]
pub struct Habits {
    pub has_flux_bootstrap: bool,
    /// The files and folders that a deployed kustomization lists only in a comment, each with that kustomization's name.
    pub switched_off: HashMap<PathBuf, Arc<str>>,
    /// Set when every deployer applies on the server's side.
    pub server_side_witness: Option<Arc<str>>,
    /// A deployed object that changes Flux's Kustomizations when they are admitted.
    pub variable_injector: Option<Arc<str>>,
    pub has_own_node_ports: bool,
}

impl Habits {
    pub fn of(project: &Project, units: &[Rendered]) -> Self {
        let deployed: Vec<&Unit> = units.iter().map(|rendered| &rendered.unit).filter(|it| it.has_deployer()).collect();
        let applies_on_server = |unit: &&Unit| unit.apply == Apply::ServerSide || unit.kind == UnitKind::Release;
        // A helmfile beside them only brings up the others.
        let mut appliers = deployed.iter().filter(|unit| unit.kind != UnitKind::Helmfile).peekable();
        let is_server_side = appliers.peek().is_some() && appliers.all(applies_on_server);
        let injector = deployed.iter().flat_map(|unit| &unit.objects).find(|object| mutates_kustomizations(object));
        Self {
            has_own_node_ports: has_own_node_ports(&deployed),
            has_flux_bootstrap: deployed.iter().any(|unit| unit.deployer.is_bootstrap),
            switched_off: switched_off(project, &deployed),
            server_side_witness: is_server_side.then(|| "the project's deployer".into()),
            variable_injector: injector
                .map(|object| project.tree.sources.file(object.span().file).name.as_str().into()),
        }
    }
}

/// So many deployed Services are no slip: their clusters have another range.
fn has_own_node_ports(deployed: &[&Unit]) -> bool {
    const FEWEST_SERVICES: usize = 5;
    let services =
        deployed.iter().flat_map(|unit| &unit.objects).filter(|object| object.get_str("kind") == Some("Service"));
    let unusual_port = |service: &Node| {
        let mut ports = items(service, &["spec", "ports"]).iter().filter_map(|port| port.get("nodePort")?.as_int());
        ports.find(|number| (1..30000).contains(number) || (32768..65536).contains(number))
    };
    services.filter_map(unusual_port).collect::<HashSet<_>>().len() >= FEWEST_SERVICES
}

fn switched_off(project: &Project, deployed: &[&Unit]) -> HashMap<PathBuf, Arc<str>> {
    let (mut folders, mut seen) = (HashMap::default(), HashSet::default());
    for used in deployed.iter().flat_map(|unit| &unit.kustomizations).filter(|used| seen.insert(Arc::as_ptr(used))) {
        let Ok(file) = project.tree.load(&used.file) else { continue };
        let comments = file.text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
        for item in comments.filter_map(|comment| comment.trim_start().strip_prefix("- ")?.split_whitespace().next()) {
            folders.insert(normalize(&used.file.with_file_name(item)), file.name.as_str().into());
        }
    }
    folders
}

pub fn mutates_kustomizations(object: &Node) -> bool {
    match object.get_str("kind").unwrap_or_default() {
        "MutatingWebhookConfiguration" => mentions(object, FLUX_GROUP.trim_end_matches('/')),
        "MutatingAdmissionPolicy" | "MutatingPolicy" | "ClusterPolicy" => {
            mentions(object, "postBuild") && mentions(object, "mutat")
        }
        // What a remote chart holds is known only by its name.
        "HelmRelease" => {
            text(object, &["metadata", "name"]).is_some_and(|name| name.contains("kustomiz") && name.contains("mutat"))
        }
        _ => false,
    }
}

fn mentions(node: &Node, word: &str) -> bool {
    node.text().is_some_and(|text| text.contains(word))
        || node.items().iter().any(|item| mentions(item, word))
        || node.entries().iter().any(|entry| entry.name().contains(word) || mentions(&entry.value, word))
}

//! What deploys what: each unit below the one that applies its entry point.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Status;
use super::evidence::Evidence;
use crate::engine::{Inputs, Interest, Member};
use crate::fleet::UnitKind;
use crate::model::{Object, ObjectId, Origin};
use crate::source::{FileId, Sources, Span};
use crate::support::wording::counted;
use crate::yaml::Node;

/// A longer chain starts again at the top.
const DEEPEST: usize = 24;

/// The position of a cluster, and that of a unit in there.
type Position = (usize, usize);

pub struct Deployment {
    /// As in "Kustomization apps".
    pub title: String,
    /// What findings call its unit. An ApplicationSet has none.
    pub unit: Option<String>,
    /// How many objects it has, or why that is not known.
    pub remark: String,
    pub status: Status,
    /// The position of what deploys it, which comes earlier.
    pub parent: Option<usize>,
}

pub struct Deployers<'a> {
    inputs: &'a Inputs,
    evidence: &'a Evidence,
    sources: &'a Sources,
    /// The objects that may ask for units, by where their text starts. Overlays and clusters share one text.
    askers: HashMap<FileId, BTreeMap<u32, Askers<'a>>>,
    /// By unit name: the worst of what went wrong before there were objects.
    of_reading: HashMap<&'a str, Status>,
}

#[derive(Default)]
struct Askers<'a> {
    end: u32,
    /// The first of each, where `None` stands for any cluster or any name.
    by_cluster_and_name: HashMap<(Option<usize>, Option<&'a str>), &'a Object>,
}

#[derive(Default)]
struct Forest {
    deployments: Vec<Deployment>,
    depths: Vec<usize>,
    /// `None` while its parents are being added, since an entry point may apply itself.
    units: HashMap<Position, Option<usize>>,
    generators: HashMap<ObjectId, usize>,
}

impl Forest {
    fn push(&mut self, mut deployment: Deployment) -> usize {
        deployment.parent.take_if(|parent| self.depths[*parent] >= DEEPEST);
        self.depths.push(deployment.parent.map_or(0, |parent| self.depths[parent] + 1));
        self.deployments.push(deployment);
        self.deployments.len() - 1
    }
}

impl<'a> Deployers<'a> {
    pub fn new(inputs: &'a Inputs, evidence: &'a Evidence, sources: &'a Sources) -> Self {
        let mut deployers =
            Self { inputs, evidence, sources, askers: HashMap::default(), of_reading: HashMap::default() };
        for (cluster, applied) in inputs.clusters.iter().enumerate() {
            let may_ask = |object: &&Object| object.group.ends_with("fluxcd.io") || object.group == "argoproj.io";
            for object in applied.objects.iter().filter(may_ask) {
                let (span, name) = (object.node.span(), Some(object.name.as_str()));
                let askers = deployers.askers.entry(span.file).or_default().entry(span.start).or_default();
                askers.end = span.end;
                for key in [(Some(cluster), name), (Some(cluster), None), (None, name), (None, None)] {
                    askers.by_cluster_and_name.entry(key).or_insert(object);
                }
            }
        }
        for finding in &evidence.of_reading {
            for unit in &finding.units {
                let status = deployers.of_reading.entry(unit).or_insert(Status::Passed);
                *status = Status::of_finding(finding).max(*status);
            }
        }
        deployers
    }

    /// The units with a deployer that the given paths touch, and all above them.
    pub fn of_clusters(&self, clusters: &[usize]) -> Vec<Deployment> {
        let mut forest = Forest::default();
        for &cluster in clusters {
            for (at, unit) in self.inputs.clusters[cluster].cluster.units.iter().enumerate() {
                if unit.has_deployer() && !matches!(self.inputs.scope.interest((cluster, at)), Interest::None) {
                    self.add((cluster, at), cluster, 0, &mut forest);
                }
            }
        }
        for Deployment { title, remark, .. } in &mut forest.deployments {
            [title, remark].into_iter().for_each(|text| self.evidence.secrets.scrub_text(text));
        }
        forest.deployments
    }

    fn add(&self, position: Position, home: usize, height: usize, forest: &mut Forest) -> Option<usize> {
        if let Some(known) = forest.units.get(&position) {
            return *known;
        }
        if height > DEEPEST {
            return None;
        }
        forest.units.insert(position, None);
        let applied = &self.inputs.clusters[position.0];
        let member =
            Member { position, unit: &applied.cluster.units[position.1], objects: applied.objects_of(position.1) };
        let entry_point = member.unit.deployer.entry_point.as_ref();
        let mut parent = None;
        if let Some(entry_point) = entry_point.filter(|_| !member.unit.deployer.is_bootstrap)
            && let Some(asker) = self.asker(entry_point, position.0)
            && let Origin::Written(cluster) = asker.id.origin
        {
            parent = self.add((cluster as usize, asker.unit as usize), home, height + 1, forest);
            if entry_point.get_str("kind") != Some(asker.kind.as_str()) {
                parent = Some(self.add_generator(asker, parent, forest));
            }
        }
        let mut deployment = self.describe(member, parent);
        if position.0 != home && applied.cluster.is_deployed {
            deployment.remark = format!("in {}", applied.cluster.name);
        }
        let added = forest.push(deployment);
        forest.units.insert(position, Some(added));
        Some(added)
    }

    fn add_generator(&self, generator: &Object, parent: Option<usize>, forest: &mut Forest) -> usize {
        if let Some(known) = forest.generators.get(&generator.id) {
            return *known;
        }
        let (title, status) = (generator.to_string(), self.status_of(generator));
        let added = forest.push(Deployment { title, unit: None, remark: String::new(), status, parent });
        forest.generators.insert(generator.id, added);
        added
    }

    /// The object that is the entry point, or that holds its template.
    fn asker(&self, entry_point: &Node, cluster: usize) -> Option<&'a Object> {
        let around = |span: Span| {
            let (_, askers) = self.askers.get(&span.file)?.range(..=span.start).next_back()?;
            (span.start <= askers.end).then_some(askers)
        };
        let askers = around(entry_point.span()).or_else(|| around(self.sources.written_at(entry_point.span())))?;
        let name = name_of(entry_point);
        let keys = [(Some(cluster), name), (None, name), (Some(cluster), None), (None, None)];
        keys.iter().find_map(|key| askers.by_cluster_and_name.get(key).copied())
    }

    fn describe(&self, Member { unit, objects, .. }: Member, parent: Option<usize>) -> Deployment {
        let entry_point = unit.deployer.entry_point.as_ref();
        let title = match entry_point.and_then(|node| node.get_str("kind").zip(name_of(node))) {
            Some((kind, name)) => format!("{kind} {name}"),
            None if unit.kind == UnitKind::Helmfile => {
                // A release is called `helmfile@environment/release`.
                match unit.name.split_once('@').and_then(|(_, rest)| rest.split_once('/')) {
                    Some((_, release)) => format!("Release {release}"),
                    None => format!("Helmfile {}", unit.name),
                }
            }
            None if unit.kind == UnitKind::Chart => format!("Chart {}", unit.folder),
            None => format!("Folder {}", unit.folder),
        };
        let count = counted(objects.len(), "object");
        let (own, remark) = match unit.gaps.first() {
            _ if unit.has_failed => (Status::Fails, "does not render".to_owned()),
            Some(gap) if objects.is_empty() => (Status::Unknown, gap.reason.clone()),
            Some(gap) => (Status::Unknown, format!("{count}; {}", gap.reason)),
            None => (Status::Passed, count),
        };
        let of_reading = self.of_reading.get(unit.name.as_str()).copied().filter(|status| *status > Status::Unknown);
        let status = objects.iter().map(|object| self.status_of(object)).chain(of_reading).fold(own, Status::max);
        Deployment { title, unit: Some(unit.name.clone()), remark, status, parent }
    }

    fn status_of(&self, object: &Object) -> Status {
        let findings = self.evidence.on(object).filter(|found| found.is_serious());
        findings.map(|found| Status::of_finding(&found.diagnostic)).max().unwrap_or(Status::Passed)
    }
}

fn name_of(object: &Node) -> Option<&str> {
    object.get_path(&["metadata", "name"])?.text()
}

//! Holds each Application against the projects and the other Applications of its Argo CD.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::project::{may_match, refusal};
use crate::deploy::ARGO_VERSION;
use crate::deploy::fields::{is_template, items, span_at, text};
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::fleet::{Unit, UnitKind};
use crate::support::dictionary::Dictionary;
use crate::yaml::Node;

rule!(ARGO_PROJECT = render / "argo-project");
rule!(APPLICATION_NAMESPACE = render / "argo-application-namespace");

/// More forms of one project than this are not compared.
const MOST_FORMS: usize = 8;
const NAMESPACE: [&str; 2] = ["metadata", "namespace"];

/// The AppProjects of a repository, and where the Applications of each cluster are.
#[derive(Default)]
pub struct Installations<'a> {
    /// By cluster and name. A unit that nothing deploys has no cluster.
    projects: HashMap<(Option<&'a str>, &'a str), Vec<&'a Node>>,
    /// The same without the clusters, sorted.
    names: Vec<&'a str>,
    dictionary: Option<Dictionary>,
    /// For each cluster with an Argo CD, how many of its Applications are in each namespace.
    namespaces: HashMap<&'a str, BTreeMap<&'a str, usize>>,
}

impl<'a> Installations<'a> {
    /// Each unit comes with its cluster.
    pub fn new(units: impl Iterator<Item = (&'a Unit, Option<&'a str>)>) -> Self {
        let mut all = Self::default();
        for (unit, cluster) in units {
            if let Some(namespace) = application_of(unit).and_then(|application| text(application, &NAMESPACE)) {
                *all.namespaces.entry(&unit.deployer.home).or_default().entry(namespace).or_default() += 1;
            }
            let is_project = |object: &&Node| {
                object.get_str("kind") == Some("AppProject") && object.get_str("apiVersion") == Some(ARGO_VERSION)
            };
            for project in unit.objects.iter().filter(is_project) {
                let name = text(project, &["metadata", "name"]).unwrap_or_default();
                all.names.push(name);
                // A chart that nothing installs has only its default values.
                if cluster.is_some() || unit.kind != UnitKind::Chart {
                    let forms = all.projects.entry((cluster, name)).or_default();
                    forms.extend((forms.len() <= MOST_FORMS && !forms.contains(&project)).then_some(project));
                }
            }
        }
        all.names.sort_unstable();
        all.names.dedup();
        all.dictionary = Some(Dictionary::new(&all.names));
        all
    }

    pub fn review(&self, unit: &Unit) -> Option<Diagnostic> {
        let application = application_of(unit)?;
        let name = text(application, &["spec", "project"]).filter(|name| !is_template(name))?;
        let forms = [Some(unit.deployer.home.as_str()), None].iter().find_map(|home| self.projects.get(&(*home, name)));
        let Some(forms) = forms.filter(|forms| forms.len() <= MOST_FORMS) else {
            return self.swapped_namespaces(application, unit).or_else(|| self.absent_project(application, name));
        };
        // Of several forms it is not known which holds, so all must agree.
        let faults: Option<Vec<Diagnostic>> = forms
            .iter()
            .map(|project| unwatched(project, application).or_else(|| barred(project, application, unit)))
            .collect();
        faults?.into_iter().next().or_else(|| self.swapped_namespaces(application, unit))
    }

    fn absent_project(&self, application: &Node, name: &str) -> Option<Diagnostic> {
        if name == "default" || self.names.is_empty() || self.names.binary_search(&name).is_ok() {
            return None;
        }
        let (severity, help) = match self.dictionary.as_ref()?.closest(name, &self.names) {
            Some(position) => (Severity::Warning, format!("did you mean `{}`?", self.names[position])),
            None => (Severity::Note, "add the AppProject, unless it is made elsewhere".into()),
        };
        let (span, message) = (span_at(application, &["spec", "project"]), format!("there is no AppProject {name}"));
        let found = Diagnostic::new(&ARGO_PROJECT, severity, span, message);
        Some(found.with_symptom("the Application shows an InvalidSpecError, and is not synced").with_help(help))
    }

    /// It alone lies outside the namespace of the others, and deploys to that.
    fn swapped_namespaces(&self, application: &Node, unit: &Unit) -> Option<Diagnostic> {
        let counts = self.namespaces.get(unit.deployer.home.as_str()).filter(|counts| counts.len() == 2)?;
        let (own, target) = (text(application, &NAMESPACE)?, text(application, &["spec", "destination", "namespace"])?);
        (counts.get(own) == Some(&1) && counts.get(target).is_some_and(|count| *count > 1)).then(|| {
            let message =
                format!("this Application is in namespace {own} and deploys to {target}, where all others are");
            unseen(application, message, "swap `metadata.namespace` and `spec.destination.namespace`".into())
        })
    }
}

fn application_of(unit: &Unit) -> Option<&Node> {
    unit.deployer.entry_point.as_ref().filter(|entry_point| entry_point.get_str("kind") == Some("Application"))
}

/// A project lies in Argo CD's own namespace.
fn unwatched(project: &Node, application: &Node) -> Option<Diagnostic> {
    let (home, own) = (text(project, &NAMESPACE)?, text(application, &NAMESPACE)?);
    let mut patterns = items(project, &["spec", "sourceNamespaces"]).iter().filter_map(Node::text).chain([home]);
    if patterns.any(|pattern| pattern.starts_with('/') || may_match(pattern, own, false)) {
        return None;
    }
    let message = format!("this Application is in namespace {own}, and its project takes only those in {home}");
    let help = format!("move it to {home}, or list {own} under the project's `sourceNamespaces`");
    Some(unseen(application, message, help).with_related(span_at(project, &NAMESPACE), "the project"))
}

fn unseen(application: &Node, message: String, help: String) -> Diagnostic {
    Diagnostic::new(&APPLICATION_NAMESPACE, Severity::Warning, span_at(application, &NAMESPACE), message)
        .with_symptom("Argo CD does not sync it, and usually does not even list it")
        .with_help(help)
}

fn barred(project: &Node, application: &Node, unit: &Unit) -> Option<Diagnostic> {
    let refusal = refusal(project, application, unit)?;
    let message = format!("project {} {}", text(project, &["metadata", "name"])?, refusal.message);
    let warning = Diagnostic::new(&ARGO_PROJECT, Severity::Warning, refusal.span, message)
        .with_related(span_at(project, &["spec", refusal.field]), "what the project permits")
        .with_related(span_at(application, &["spec", "project"]), "the Application is of this project")
        .with_symptom("the Application shows an InvalidSpecError or fails to sync: not permitted in project")
        .with_help(format!("change the project's `{}`, or choose another project", refusal.field));
    Some(warning)
}

//! The releases of one helmfile as a graph: names that repeat, and `needs` that are missing or circular.

use foldhash::HashMap;

use super::run::{HELMFILE_STOPS, Run, refusal};
use crate::deploy::fields::{items, text};
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::support::{limits, spelling};
use crate::yaml::Node;

rule!(pub HELMFILE_NEEDS = render / "helmfile-needs");

/// The kube context, the namespace and the name.
type Key<'a> = [&'a str; 3];

fn key_of(release: &Node) -> Key<'_> {
    ["kubeContext", "namespace", "name"].map(|field| text(release, &[field]).unwrap_or_default().trim())
}

/// What is left out is that of the release itself.
fn needed_key<'a>(need: &'a str, [context, namespace, _]: Key<'a>) -> Key<'a> {
    let mut steps = need.rsplitn(3, '/');
    let (name, written_namespace) = (steps.next().unwrap_or_default(), steps.next());
    [steps.next().unwrap_or(context), written_namespace.unwrap_or(namespace), name]
}

/// `is_partial` says that the helmfile may have more releases. Each one comes with whether a condition turns it off.
pub fn check(run: &mut Run, releases: &[(Node, bool)], is_partial: bool) {
    let has_unknown_key = |release: &Node| {
        ["kubeContext", "namespace", "name"]
            .iter()
            .filter_map(|field| release.get(field))
            .any(|node| run.is_unknown(node.span()))
    };
    let is_partial = is_partial || releases.iter().any(|(release, _)| has_unknown_key(release));
    let (mut positions, mut findings): (HashMap<Key, usize>, Vec<Diagnostic>) = Default::default();
    let mut enabled: HashMap<Key, &Node> = HashMap::default();
    for (position, (release, is_off)) in releases.iter().enumerate() {
        positions.entry(key_of(release)).or_insert(position);
        if !is_off
            && !is_partial
            && let Some(first) = enabled.insert(key_of(release), release)
        {
            findings.push(repeated(release, first));
        }
    }
    let mut edges: Vec<Vec<(usize, &Node)>> = vec![Vec::new(); releases.len()];
    for (position, (release, _)) in releases.iter().enumerate() {
        for need in items(release, &["needs"]).iter().filter(|need| !run.is_unknown(need.span())) {
            let key = needed_key(need.text().unwrap_or_default(), key_of(release));
            match positions.get(&key) {
                Some(&needed) => edges[position].push((needed, need)),
                None if is_partial => {}
                None => findings.push(missing(need, key, releases, findings.len() < limits::COMPARED_ENTRIES)),
            }
        }
    }
    findings.extend(closing_need(&edges).map(|need| {
        let message = format!("the release {} needs itself, by way of this entry", need.text().unwrap_or_default());
        finding(need, message, "remove one entry of the circle".into())
    }));
    run.report.diagnostics.append(&mut findings);
}

fn finding(need: &Node, message: String, help: String) -> Diagnostic {
    Diagnostic::new(&HELMFILE_NEEDS, Severity::Error, need.span(), message).with_symptom(HELMFILE_STOPS).with_help(help)
}

fn missing(need: &Node, [_, namespace, name]: Key, releases: &[(Node, bool)], looks_for_slip: bool) -> Diagnostic {
    let keys = || releases.iter().map(|(release, _)| key_of(release)).filter(|_| looks_for_slip);
    let meant_name =
        keys().map(|key| key[2]).find(|own| *own == name).or_else(|| spelling::closest(name, keys().map(|key| key[2])));
    let help = match keys().find(|key| Some(key[2]) == meant_name) {
        Some([context, other, name]) if other == namespace && need.text() == Some(name) => {
            format!("did you mean {context}/{other}/{name}?")
        }
        Some([_, other, name]) => format!("did you mean {}?", format!("{other}/{name}").trim_start_matches('/')),
        None => "name a release of the same helmfile, as NAMESPACE/NAME".into(),
    };
    let place = if namespace.is_empty() { String::new() } else { format!(" in the namespace {namespace}") };
    finding(need, format!("this helmfile has no release {name}{place}"), help)
}

/// Labels may tell the two apart, for a selector on the command line.
fn repeated(release: &Node, first: &Node) -> Diagnostic {
    let place = |release: &Node| release.get("name").unwrap_or(release).span();
    let message = format!("there are two releases {} in one namespace", key_of(release)[2]);
    let finding = refusal(place(release), message, "rename one").with_related(place(first), "the first");
    let labels = |release: &Node| release.get("labels").map(Node::to_json);
    Diagnostic { severity: if labels(release) == labels(first) { Severity::Error } else { Severity::Note }, ..finding }
}

/// The first entry that closes a circle.
fn closing_need<'a>(edges: &[Vec<(usize, &'a Node)>]) -> Option<&'a Node> {
    let (mut is_open, mut next_edge) = (vec![false; edges.len()], vec![0; edges.len()]);
    for start in 0..edges.len() {
        let mut way = vec![start];
        while let Some(&position) = way.last() {
            is_open[position] = true;
            match edges[position].get(next_edge[position]) {
                Some((needed, need)) if is_open[*needed] => return Some(need),
                Some((needed, _)) => {
                    next_edge[position] += 1;
                    way.push(*needed);
                }
                None => {
                    is_open[position] = false;
                    way.pop();
                }
            }
        }
    }
    None
}

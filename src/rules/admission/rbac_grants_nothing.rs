use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use crate::diagnostic::{Severity, ShellCommand};
use crate::model::{Place, has_placeholder};
use crate::rules::prelude::*;
use crate::schema::{Resource, catalog};
use crate::support::spelling;

check!(admission / "rbac-grants-nothing", object: check);

const VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
/// Words of kubectl, of HTTP and of everyday speech, with the verb that the server checks.
const FALSE_FRIENDS: [(&str, &str); 8] = [
    ("read", "get"),
    ("describe", "get"),
    ("write", "update"),
    ("edit", "patch"),
    ("apply", "patch"),
    ("put", "update"),
    ("post", "create"),
    ("remove", "delete"),
];
/// A rule with more groups than this is only searched for what is wrong in any group.
const MOST_GROUPS: usize = 16;

static BY_GROUP: LazyLock<HashMap<&str, Vec<&Resource>>> = LazyLock::new(|| {
    let mut by_group: HashMap<_, Vec<_>> = HashMap::default();
    Resource::all().iter().for_each(|resource| by_group.entry(resource.group()).or_default().push(resource));
    by_group
});

struct Mistake<'a> {
    place: Place<'a>,
    noun: &'static str,
    meant: String,
    severity: Severity,
}

fn check(role: &Object, _: &Index, report: &mut Report) {
    if !matches!(role.kind.as_str(), "Role" | "ClusterRole") || role.group != "rbac.authorization.k8s.io" {
        return;
    }
    let mut mentions: HashMap<&str, usize> = HashMap::default();
    for name in role.place().along("rules * resources *").iter().filter_map(|name| name.text()) {
        *mentions.entry(name).or_default() += 1;
    }
    for rule in role.place().key("rules").items() {
        let listed = |field| rule.key(field).items().filter_map(|place| Some((place.text()?, place)));
        let groups: HashSet<&str> = listed("apiGroups").map(|(group, _)| group).collect();
        let verbs: HashSet<&str> = listed("verbs").map(|(verb, _)| verb).collect();
        let mut mistakes = Vec::new();
        for (group, place) in listed("apiGroups") {
            let meant = group_meant(group).filter(|meant| !groups.contains(meant));
            mistakes.extend(meant.map(|meant| Mistake::new(place, "API group", meant)));
        }
        for (resource, place) in listed("resources") {
            let meant = resource_meant(resource, &groups).filter(|meant| !mentions.contains_key(meant.as_str()));
            mistakes.extend(meant.map(|meant| Mistake::new(place, "resource", &meant)));
            // Roles also list a resource under groups that it is not in, beside the right one.
            if mentions.get(resource) == Some(&1) {
                report_wrong_group(place, &groups, report);
            }
        }
        for (verb, place) in listed("verbs").filter(|_| !verbs.contains("*") && rule.key("resources").exists()) {
            let Some((meant, is_slip)) = verb_meant(verb).filter(|(meant, _)| !verbs.contains(meant)) else { continue };
            // An extension may check any verb of its own.
            let is_sure = is_slip || groups.iter().all(|group| BY_GROUP.contains_key(group));
            let severity = if is_sure { Severity::Warning } else { Severity::Note };
            mistakes.push(Mistake { severity, ..Mistake::new(place, "verb", meant) });
        }
        mistakes.into_iter().for_each(|mistake| mistake.report(report));
    }
}

fn group_meant(group: &str) -> Option<&str> {
    match group.split_once('/') {
        _ if has_placeholder(group) || BY_GROUP.contains_key(group) => None,
        None if matches!(group, "v1" | "core") => Some(""),
        Some(("core", _)) => Some(""),
        Some((without_version, _)) => Some(without_version),
        None if group.contains('.') => None,
        // A CRD's group has a dot.
        None => {
            let is_meant =
                |known: &&str| known.strip_suffix('s') == Some(group) || known.split('.').next() == Some(group);
            BY_GROUP.keys().copied().filter(|known| !known.is_empty()).filter(is_meant).min()
        }
    }
}

fn resource_meant(written: &str, groups: &HashSet<&str>) -> Option<String> {
    let (name, subresource) = written.split_at(written.find('/').unwrap_or(written.len()));
    if name == "*" || name.contains(['$', '{', '<']) {
        return None;
    }
    let lower = name.to_lowercase();
    let mut sorted: Vec<&str> = if groups.len() <= MOST_GROUPS { groups.iter().copied().collect() } else { Vec::new() };
    sorted.sort_unstable();
    let mut built_in = sorted.iter().filter_map(|group| BY_GROUP.get(group)).flatten();
    if built_in.clone().any(|resource| resource.plural() == name) {
        return (written == "pods/logs").then(|| "pods/log".into());
    }
    // Any other group may have a resource of this very name.
    let knows_every_group = sorted.iter().all(|group| BY_GROUP.contains_key(group) || *group == "extensions");
    let is_meant = |resource: &&&Resource| {
        resource.kind().eq_ignore_ascii_case(name) || spelling::slips(&lower, resource.plural()).is_some()
    };
    let of_operator = || {
        let mut kinds = sorted.iter().flat_map(|group| catalog::kinds_of(group));
        let is_singular =
            !lower.ends_with(['s', 'x', 'h', 'y']) && kinds.any(|kind| kind.name.eq_ignore_ascii_case(name));
        is_singular.then(|| format!("{lower}s"))
    };
    let meant =
        built_in.find(is_meant).filter(|_| knows_every_group || lower != name).map(|known| known.plural().into());
    let meant = meant.or_else(of_operator).or_else(|| (lower != name).then(|| lower.clone()))?;
    Some(meant + subresource)
}

/// With whether it is a slip of the pen.
fn verb_meant(verb: &str) -> Option<(&'static str, bool)> {
    if VERBS.contains(&verb) {
        return None;
    }
    let false_friend = || FALSE_FRIENDS.iter().find(|(word, _)| *word == verb).map(|(_, meant)| (*meant, false));
    spelling::closest(verb, VERBS).map(|meant| (meant, true)).or_else(false_friend)
}

fn report_wrong_group(place: Place, groups: &HashSet<&str>, report: &mut Report) -> Option<()> {
    let name = place.text()?.split('/').next()?;
    let is_it = |resource: &&Resource| resource.plural() == name;
    let lacks_it = |group: &&str| BY_GROUP.get(group).is_some_and(|own| !own.iter().any(is_it));
    if groups.is_empty() || groups.len() > MOST_GROUPS || !groups.iter().all(lacks_it) {
        return None;
    }
    let home = Resource::all().iter().find(is_it)?.group();
    report
        .warning(place, format!("{} names `{name}` under an API group that does not have it", place.object))
        .label("this grants nothing")
        .symptom(SYMPTOM)
        .help(format!("move it to a rule with `apiGroups: [{home:?}]`"));
    Some(())
}

const SYMPTOM: &str =
    "the role is accepted, and the requests that this was meant to allow are refused with `forbidden`";

impl<'a> Mistake<'a> {
    fn new(place: Place<'a>, noun: &'static str, meant: &str) -> Self {
        Self { place, noun, meant: meant.into(), severity: Severity::Warning }
    }

    fn report(self, report: &mut Report) {
        let Self { place, noun, meant, severity } = self;
        let written = place.text().unwrap_or_default();
        let fix = (!meant.is_empty()).then(|| Fix::replace(place.value_span(), written, &meant).unsafe_to_assume());
        report
            .add(severity, place, format!("{} names the {noun} `{written}`, which does not exist", place.object))
            .label("this grants nothing")
            .symptom(SYMPTOM)
            .confirm(ShellCommand::new("kubectl api-resources -o wide"))
            .help(if meant.is_empty() {
                "write \"\" for the core group".into()
            } else {
                format!("did you mean `{meant}`?")
            })
            .fix(fix);
    }
}

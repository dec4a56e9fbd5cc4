use k8s_openapi::api::rbac::v1::PolicyRule;

use super::rights::{self, Action, GROUP, Rights, Scope};
use crate::diagnostic::Severity;
use crate::fleet::Apply;
use crate::model::{ObjectId, Place};
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::schema::is_same;

check!(admission / "rbac-forbidden", object: check);

/// Of the rights in one rule, whose lists multiply.
const MOST_COMPARED: usize = 10_000;

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let Some(user) = &unit.options.user else { return };
    if unit.options.groups.iter().any(|group| group == "system:masters") {
        return;
    }
    let Some(endpoint) = unit.endpoint(object) else {
        return report.unknown(
            object,
            format_args!("the right to apply {} depends on its CRD; give it with --cluster", object.kind),
        );
    };
    let scope = match endpoint.is_namespaced {
        true => Scope::Namespace(object.namespace()),
        false => Scope::Cluster,
    };
    let old = unit.existing(object);
    let rights = unit.memo_of_sight(|| Rights::new(unit));
    let applicant =
        Applicant { user, rights, scope, new: Some(object.id).filter(|_| old.is_none() && unit.is_complete), unit };

    let (apply, is_changed) = (unit.unit_of(object).apply, old.is_none_or(|old| !is_same(&old.node, &object.node)));
    let action = |verb| {
        // A request to create names no object, unless it is a server-side apply.
        let name = (verb != "create" || apply == Apply::ServerSide).then_some(object.name.as_str());
        Action { verb, group: &object.group, resource: endpoint.plural, name }
    };
    let may = |verb| match object.is("", "Namespace") && verb != "create" {
        true => applicant.rights.may(action(verb), Scope::Namespace(Some(&object.name)), None),
        false => applicant.may(action(verb)),
    };
    let may_exist = !unit.is_complete && unit.previous.is_none();
    let needs = [
        ("get", apply != Apply::ServerSide && !object.name.is_empty()),
        ("patch", apply == Apply::ServerSide || (old.is_some() && is_changed)),
        ("create", old.is_none() && !(may_exist && may("patch"))),
    ];
    match needs.into_iter().find(|&(verb, is_needed)| is_needed && !may(verb)) {
        Some((verb, _)) => {
            let message =
                format!("{user} may not {}{}, so cannot apply {object}", action(verb), applicant.whereabouts());
            applicant.refuse(object.name_place(), action(verb), message, report);
        }
        None if object.group == GROUP && is_changed => applicant.check_escalation(object, endpoint.plural, report),
        None => report.fact(object, format_args!("{user} may apply it")),
    }
}

struct Applicant<'t, 'a> {
    user: &'t str,
    rights: &'t Rights,
    scope: Scope<'t>,
    /// The object, if it is certain not to exist yet.
    new: Option<ObjectId>,
    unit: &'t Index<'a>,
}

impl Applicant<'_, '_> {
    fn may(&self, action: Action) -> bool {
        self.rights.may(action, self.scope, self.new)
    }

    fn whereabouts(&self) -> String {
        match self.scope {
            Scope::Cluster => " across the cluster".into(),
            Scope::Namespace(name) => name.map(|name| format!(" in namespace {name}")).unwrap_or_default(),
        }
    }

    /// Nobody may hand out a right that they lack, unless they may `escalate` or `bind` the role.
    fn check_escalation(&self, object: &Object, plural: &str, report: &mut Report) {
        let mut refuse = |place, lacking: Action| {
            let message =
                format!("{object} grants the right to {lacking}, which {} lacks{}", self.user, self.whereabouts());
            self.refuse(place, lacking, message, report)
                .symptom("`kubectl apply` fails with \"attempting to grant RBAC permissions not currently held\"");
        };
        if let Some((role, _)) = rights::parts_of_binding(object) {
            let resource = if role.kind == "Role" { "roles" } else { "clusterroles" };
            let may_bind = self.may(Action { verb: "bind", group: GROUP, resource, name: Some(&role.name) });
            // A role of the same unit gets a finding of its own.
            let granted = rights::rules_of(&role, object.namespace(), self.unit).filter(|_| !may_bind);
            let may_escalate = self.may(Action { verb: "escalate", group: GROUP, resource, name: Some(&role.name) });
            let granted = granted.filter(|it| may_escalate || it.source.is_none_or(|it| it.origin != self.unit.origin));
            if let Some(lacking) = granted.iter().flat_map(|it| &it.rules).find_map(|rule| self.lacking(rule)) {
                refuse(role.place, lacking);
            }
        } else if !self.may(Action { verb: "escalate", group: GROUP, resource: plural, name: Some(&object.name) }) {
            let mut rules = rights::written_rules(object).into_iter().flat_map(|it| it.items());
            let everything = Action { verb: "*", group: "*", resource: "*", name: None };
            let aggregation = object.place().key("aggregationRule");
            match rules.find_map(|rule| Some((rule.place, self.lacking(rule.value)?))) {
                Some((place, lacking)) => refuse(place, lacking),
                None if aggregation.exists() && !self.may(everything) => refuse(aggregation, everything),
                None => {}
            }
        }
    }

    fn lacking<'r>(&self, rule: &'r PolicyRule) -> Option<Action<'r>> {
        let names: Vec<_> = rule.resource_names.iter().flatten().map(|name| Some(name.as_str())).collect();
        let names = if names.is_empty() { &[None] } else { &names[..] };
        let targets = rule
            .api_groups
            .iter()
            .flatten()
            .flat_map(|group| rule.resources.iter().flatten().map(move |it| (group, it)));
        let actions = targets.flat_map(|(group, resource)| {
            rule.verbs
                .iter()
                .flat_map(move |verb| names.iter().map(move |&name| Action { verb, group, resource, name }))
        });
        actions.take(MOST_COMPARED).find(|&action| !self.may(action))
    }

    fn refuse<'r>(&self, place: Place, action: Action, message: String, report: &'r mut Report) -> &'r mut Finding {
        let (unit, grants) = (self.unit, &self.rights.grants);
        let nearest = grants.iter().find(|grant| grant.reaches(self.scope)).or(grants.first());
        let is_certain =
            matches!(unit.not_found::<()>(place.object.namespace(), || None), Lookup::Absent(it) if it.is_certain);
        let finding = report.add(if is_certain { Severity::Error } else { Severity::Warning }, place, message);
        let (severity, binding) = (
            finding.diagnostic.severity,
            if matches!(self.scope, Scope::Cluster) { "ClusterRoleBinding" } else { "RoleBinding" },
        );
        if let Some(grant) = nearest {
            let role = grant.role.as_ref().and_then(|role| role.source).filter(|_| grant.reaches(self.scope));
            if let Some(rules) = role.and_then(|role| rights::written_rules(unit.object(role))) {
                finding.related(rules, "these rules do not allow it");
            }
            let label = if grant.reaches(self.scope) { "this binds the user" } else { "this binds the user elsewhere" };
            finding.related(unit.object(grant.binding), label);
            // The verdict rests on all bindings, wherever the one that is shown stands.
            finding.diagnostic.severity = severity;
        }
        let asked = place.object.kubectl("auth can-i").word(action.verb).word(action.target());
        let mut command = asked.then("--as").word(self.user);
        for group in &unit.options.groups {
            command = command.then("--as-group").word(group);
        }
        finding
            .symptom("`kubectl apply` fails with \"Forbidden\"")
            .confirm(command)
            .help(format!("give the user a role that allows `{action}`, through a {binding}"))
    }
}

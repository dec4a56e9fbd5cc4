//! An `apiVersion` that is served today and will go. The walk of `shape` calls this, as it has found the kind already.

use crate::diagnostic::{Severity, rule};
use crate::index::Definition;
use crate::rules::prelude::*;
use crate::schema::{KubeVersion, Resource, resolve};
use crate::yaml::Node;

rule!(RULE = admission / "deprecated-api");

pub const WARNS: &str = "`kubectl apply` prints a warning";

pub fn of_built_in(object: &Object, resource: &Resource, version: KubeVersion, report: &mut Report) {
    let written = &object.api_version;
    if let Some(removal) = resource.removal_after(version) {
        let severity = if removal.minor == version.minor + 1 { Severity::Warning } else { Severity::Note };
        let successor = Resource::preferred(&object.kind, removal).map(Resource::api_version);
        let place = object.place().key("apiVersion");
        report.rule = &RULE;
        let finding = report.add(
            severity,
            place,
            format!("{object} is written as {written}, which Kubernetes {removal} removes"),
        );
        finding.symptom(format!("after the upgrade to {removal}, `kubectl apply` fails with \"no matches for kind\""));
        match successor.filter(|successor| resolve(successor, &object.kind, version).is_ok()) {
            Some(successor) => finding
                .help(format!("write `apiVersion: {successor}`, whose fields may differ"))
                .fix(Fix::replace(place.value_span(), written, successor).unsafe_to_assume()),
            None => finding.help(match successor {
                Some(successor) => format!("move it to {successor} with the upgrade"),
                None => "remove it before the upgrade".to_owned(),
            }),
        };
    } else if object.is("", "Endpoints") && version.minor >= 33 {
        report.rule = &RULE;
        report
            .note(object.place().key("kind"), format!("{object} is of a kind that is deprecated since Kubernetes 1.33"))
            .symptom(WARNS)
            .help("write an EndpointSlice, with the name of the Service in the label `kubernetes.io/service-name`");
    }
}

/// `version` is the entry of the CRD that serves the object.
pub fn of_custom(object: &Object, definition: Definition, version: &Node, report: &mut Report) {
    let is_deprecated = |version: &Node| version.get("deprecated").and_then(Node::as_bool) == Some(true);
    if !is_deprecated(version) {
        return;
    }
    let current = definition.served_versions().find(|(_, version)| !is_deprecated(version));
    let message = format!("{object} is written as {}, which its CRD marks as deprecated", object.api_version);
    report.rule = &RULE;
    report
        .note(object.place().key("apiVersion"), message)
        .symptom(version.get_str("deprecationWarning").map_or(WARNS.to_owned(), |text| format!("{WARNS}: {text}")))
        .help(match current {
            Some((name, _)) => format!("write `apiVersion: {}/{name}`, whose fields may differ", object.group),
            None => "look in the operator's release notes for what replaces this kind".to_owned(),
        });
}

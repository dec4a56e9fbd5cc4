use crate::diagnostic::{Related, Severity};
use crate::fleet::UnitKind;
use crate::rules::prelude::*;

check!(admission / "flux-no-namespace", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let own = unit.unit_of(object);
    let Some(entry_point) = own.deployer.entry_point.as_ref().filter(|_| own.kind == UnitKind::Flux) else { return };
    let is_given = object.place().key("metadata").key("namespace").text().is_some_and(|name| !name.is_empty())
        || own.namespace.is_some()
        || unit.options.namespace.is_some();
    let is_namespaced =
        || object.group.ends_with(".toolkit.fluxcd.io") || unit.endpoint(object).is_some_and(|it| it.is_namespaced);
    if is_given || own.deployer.is_unpatched || entry_point.get_str("kind") != Some("Kustomization") || !is_namespaced()
    {
        return;
    }
    // Without the bootstrap, what applies the Kustomization may patch a namespace in.
    let severity = if unit.is_bootstrapped() { Severity::Error } else { Severity::Warning };
    let finding = report.add(severity, object, format!("{object} has no namespace, and Flux has no default one"));
    finding
        .symptom("the Kustomization is not Ready: namespace not specified")
        .help("set `metadata.namespace`, the kustomization's `namespace`, or `targetNamespace`");
    if let Some(name) = entry_point.get("metadata").and_then(|metadata| metadata.entry("name")) {
        let message = "this Kustomization applies it, with no `targetNamespace`".into();
        finding.diagnostic.related.push(Related { span: name.span(), message });
    }
}

use k8s_openapi::api::networking::v1::{Ingress, IngressClass};

use crate::diagnostic::ShellCommand;
use crate::index::Unknown;
use crate::model::gateway::{GROUP, Gateway};
use crate::predict::network::find_target;
use crate::rules::check::Subject;
use crate::rules::prelude::*;
use crate::support::wording::listed;

check!(traffic / "class-missing", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    if let Some(gateway) = Subject::of(object).map(|gateway: At<Gateway>| at!(gateway.spec.gateway_class_name)) {
        check_name(gateway, (GROUP, "GatewayClass"), unit, report);
    } else if let Some(ingress) = Subject::of(object).filter(|it: &At<Ingress>| it.class_annotation().is_none()) {
        match at!(ingress.spec?.ingress_class_name?) {
            Some(name) => check_name(name, ("networking.k8s.io", "IngressClass"), unit, report),
            None => check_default(ingress, unit, report),
        }
    }
}

fn check_name(name: At<'_, String>, (group, kind): (&str, &str), unit: &Index, report: &mut Report) {
    let object = name.object();
    match find_target(unit, object, (group, kind), None, &name) {
        // All that matters is that it exists.
        Lookup::Found(_) | Lookup::Unknown(Unknown::Elsewhere) => {}
        Lookup::Unknown(why) => report.unknown(object, format_args!("{kind} {}: {why}", *name)),
        Lookup::Absent(absence) => {
            let known = listed(unit.all_objects(group, kind).map(|class| &class.name));
            report
                .absent(name, absence, format!("{object} is of {kind} {}, which is not there", *name))
                .label("no such class")
                .symptom("no controller picks it up, so it never gets an address")
                .confirm(ShellCommand::new("kubectl get").word(kind.to_lowercase()))
                .help(format!("install a controller for this class, or name one that exists (at hand: {known})"));
        }
    }
}

fn check_default(ingress: At<'_, Ingress>, unit: &Index, report: &mut Report) {
    if unit.all::<IngressClass>().any(|class| class.is_default()) {
        return;
    }
    let is_certain = matches!(unit.not_found::<()>(None, || None), Lookup::Absent(absence) if absence.is_certain);
    let Some(class) = unit.all::<IngressClass>().next().filter(|_| is_certain) else {
        let text = format_args!("{ingress} needs a default IngressClass; --cluster would settle it");
        return report.unknown(ingress.object(), text);
    };
    // Some controllers serve an Ingress of no class all the same.
    report
        .warning(at!(ingress.spec), format!("{ingress} names no class, and no IngressClass is the default"))
        .label("no ingressClassName")
        .related(ingress.object(), "of no class")
        .related(class.object(), "not marked as the default")
        .symptom("most controllers ignore it, so it never gets an address")
        .confirm(ShellCommand::new("kubectl get ingressclass"))
        .help(format!("set `ingressClassName: {}`", class.object().name));
}

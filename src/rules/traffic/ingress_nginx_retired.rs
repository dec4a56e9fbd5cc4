use k8s_openapi::api::networking::v1::{Ingress, IngressClass};

use crate::diagnostic::ShellCommand;
use crate::model::Place;
use crate::rules::prelude::*;

check!(traffic / "ingress-nginx-retired", unit: check);

/// NGINX's own controller, which is maintained, has another name and other annotations.
const CONTROLLER: &str = "k8s.io/ingress-nginx";
const ANNOTATIONS: &str = "nginx.ingress.kubernetes.io/";

/// Moving off it is one task, so a unit gets one note.
fn check(unit: &Index, report: &mut Report) {
    let classes = unit.own.of_kind("networking.k8s.io", "IngressClass").filter_map(Object::typed::<IngressClass>);
    let classes = classes.filter_map(|class| at!(class.spec?.controller?)).filter(|it| it.starts_with(CONTROLLER));
    let ingresses = unit.own.of_kind("networking.k8s.io", "Ingress").filter_map(Object::typed);
    let mut signs = classes.map(Place::from).chain(ingresses.filter_map(|ingress| sign_of_use(ingress, unit)));
    let Some(first) = signs.next() else { return };
    let users = match signs.count() {
        0 => format!("{} relies", first.object),
        more => format!("{} and {more} more rely", first.object),
    };
    report
        .note(first, format!("{users} on ingress-nginx, which was retired in March 2026"))
        .symptom("it keeps working, but gets no more releases or security fixes")
        .confirm(ShellCommand::new("kubectl get pods -A -l app.kubernetes.io/name=ingress-nginx"))
        .help("move to the Gateway API or to another Ingress controller");
}

fn sign_of_use<'a>(ingress: At<'a, Ingress>, unit: &Index<'a>) -> Option<Place<'a>> {
    let name = ingress.class_name().unwrap_or_default();
    let written = ingress.place.key("metadata").key("annotations");
    let named = at!(ingress.spec?.ingress_class_name?).map_or(written.key("kubernetes.io/ingress.class"), Place::from);
    let class = unit.find::<IngressClass>(None, name).found();
    match class.and_then(|class| class.value.spec.as_ref()?.controller.as_deref()) {
        Some(controller) => controller.starts_with(CONTROLLER).then_some(named),
        None if written.entries().any(|(key, _)| key.starts_with("nginx.org/")) => None,
        None if name == "nginx" => Some(named),
        None => written.entries().find(|(key, _)| key.starts_with(ANNOTATIONS)).map(|(_, place)| place),
    }
}

use k8s_openapi::api::admissionregistration::v1::ServiceReference;
use k8s_openapi::api::core::v1::Service;

use crate::diagnostic::Stage;
use crate::predict::policy::request::Request;
use crate::predict::policy::webhook::Webhook;
use crate::rules::prelude::*;

check!(admission / "webhook-service-missing", unit: check);

const USUAL_PORT: i32 = 443;
const SYMPTOM: &str = "every request that the webhook matches fails with \"failed calling webhook\"";

fn check(unit: &Index, report: &mut Report) {
    for webhook in Webhook::all(unit).filter(|it| it.fails_closed.is_some() && it.rules.items().len() > 0) {
        let Some(reference) = webhook.service else { continue };
        let (name, namespace) = (&reference.name, &reference.namespace);
        let message =
            format!("webhook {} calls Service {name} in namespace {namespace}, which is missing", webhook.name);
        let help = "add the Service, correct the reference, or set `failurePolicy: Ignore`";
        let is_own = reference.object().id.origin == unit.origin;
        match unit.find::<Service>(Some(namespace), name) {
            Lookup::Found(service) if is_own => check_port(&webhook, reference, service, report),
            Lookup::Absent(absence) if is_own => {
                report.absent(at!(reference.name), absence, message).symptom(SYMPTOM).help(help);
            }
            Lookup::Unknown(why) if is_own => report.unknown(reference.object(), format_args!("Service {name}: {why}")),
            Lookup::Absent(absence) if absence.is_certain => {
                let mut requests = unit.objects.iter().flat_map(|object| Request::all(object, unit));
                let Some(request) = requests.find(|it| webhook.intercepts(it, unit) == Some(true)) else { continue };
                let finding = report.error(request.object, format!("{} cannot be admitted: {message}", request.object));
                finding.related(at!(reference.name), "the missing Service").symptom(SYMPTOM).help(help);
                if request.pod_of.is_some() {
                    finding.stage(Stage::Controller);
                }
            }
            _ => {}
        }
    }
}

fn check_port(webhook: &Webhook, reference: At<'_, ServiceReference>, service: At<'_, Service>, report: &mut Report) {
    let (wanted, Some(ports)) = (reference.port.unwrap_or(USUAL_PORT), at!(service.spec?.ports?)) else { return };
    let is_external = service.spec.as_ref().is_some_and(|spec| spec.external_name.is_some());
    if !is_external && !service.object().is_lossy() && ports.iter().all(|port| port.port != wanted) {
        report
            .error(
                at!(reference.port),
                format!("webhook {} calls port {wanted} of {service}, which has no such port", webhook.name),
            )
            .related(ports, "its ports")
            .symptom(SYMPTOM)
            .help("set `port` to a port of the Service; without it the server calls 443");
    }
}

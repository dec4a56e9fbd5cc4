use k8s_openapi::api::core::v1::Service;

use crate::predict::policy::request::Request;
use crate::predict::policy::webhook::Webhook;
use crate::rules::prelude::*;

check!(admission / "webhook-blocks-own-pods", unit: check);

fn check(unit: &Index, report: &mut Report) {
    for webhook in Webhook::all(unit) {
        let Some((reference, failure_policy)) = webhook.service.zip(webhook.fails_closed) else { continue };
        let Lookup::Found(service) = unit.find::<Service>(Some(&reference.namespace), &reference.name) else {
            continue;
        };
        let Some(selector) = at!(service.spec?.selector?).filter(|labels| !labels.is_empty()) else { continue };
        let serving = unit.select(Some(&reference.namespace), selector.value.into());
        let is_blocked = |it: &Workload| webhook.intercepts(&Request::for_pod(*it), unit) == Some(true);
        // One workload that the webhook leaves alone can bring it back.
        let Some(workload) = serving.first().filter(|_| serving.iter().all(is_blocked)) else { continue };
        report
            .warning(
                webhook.rules,
                format!("webhook {} intercepts the Pods of {workload}, which serve it", webhook.name),
            )
            .related(*workload, "these Pods serve it")
            .related(failure_policy, "it fails closed")
            .symptom("whenever none of these Pods is ready, none can be created, and the webhook never comes back")
            .confirm(workload.object.kubectl("get events --field-selector reason=FailedCreate"))
            .help("leave its own namespace out with `namespaceSelector`, or its Pods with `objectSelector`");
    }
}

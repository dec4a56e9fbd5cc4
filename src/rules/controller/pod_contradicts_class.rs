use k8s_openapi::api::scheduling::v1::PriorityClass;

use crate::model::Place;
use crate::rules::prelude::*;
use crate::schema::quantity::Amount;

check!(controller / "pod-contradicts-class", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    let mut conflict = |own: Place, what: &str, of_class: Place| {
        report
            .error(own, format!("{workload} sets {what} otherwise than its {}", of_class.object))
            .related(of_class, "the class decides it")
            .refuses_pods(workload, unit, "forbidden")
            .help(format!("remove {what} from the Pod, which gets it from its class"));
    };

    if let Some(class) =
        pod.priority_class_name.as_ref().and_then(|name| unit.find::<PriorityClass>(None, name).found())
    {
        if let Some(priority) = at!(pod.priority?).filter(|it| **it != class.value.value.unwrap_or_default()) {
            conflict(priority.place, "priority", at!(class.value).place);
        }
        let policy = class.preemption_policy.as_deref().unwrap_or("PreemptLowerPriority");
        if let Some(own) = at!(pod.preemption_policy?).filter(|own| **own != policy) {
            conflict(own.place, "preemptionPolicy", at!(class.preemption_policy).place);
        }
    }

    let Some(class) = pod.runtime_class_name.as_ref().and_then(|_| unit.effective_pod(workload).runtime_class) else {
        return;
    };
    for (key, own) in at!(pod.node_selector).entries() {
        let of_class = at!(class.scheduling?.node_selector?).and_then(|labels| labels.entry(key));
        if let Some(of_class) = of_class.filter(|it| it.value != own.value) {
            conflict(own.place, &format!("the node selector {key}"), of_class.place);
        }
    }
    let differs = |(resource, own): &(&str, At<'_, _>)| {
        let of_class = at!(class.overhead?.pod_fixed?).and_then(|overhead| overhead.entry(resource));
        of_class.and_then(|it| Amount::of(&it)) != Amount::of(own.value)
    };
    if let Some((_, own)) = at!(pod.overhead).entries().find(differs) {
        conflict(own.place, "overhead", at!(class.overhead).place);
    }
}

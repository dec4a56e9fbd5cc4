use k8s_openapi::api::core::v1::Container;

use crate::model::client::{contacted, host_of, is_loopback, port_of};
use crate::model::shell::{Joint, Step};
use crate::model::{Command, ContainerRole, Place};
use crate::predict::network::{Setting, calls_in, selected_pods};
use crate::rules::prelude::*;
use crate::support::limits;

check!(startup / "waits-for-own-pod", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    let containers = workload.containers().enumerate().take(limits::COMPARED_ENTRIES);
    for (position, (_, container)) in containers.filter(|(_, (role, _))| *role == ContainerRole::Init) {
        let Some((steps, place)) = Command::of(container).map(|command| command.steps()) else { continue };
        let waiter = Waiter { workload, unit, position, container, place };
        let Some((what, cause, label)) = needed(&steps).iter().find_map(|step| waiter.own_target(step)) else {
            continue;
        };
        report
            .warning(place, format!("init container {} of {workload} waits for {what}", container.name))
            .label("nothing later starts until this exits")
            .related(cause, label)
            .symptom("the Pod stays in Init, and its containers never start")
            .help("drop the wait, or make the awaited container a sidecar that is listed before this one");
    }
}

/// The steps that must succeed for the script to end well: the conditions of its waiting loops, or its only step.
fn needed<'a>(steps: &[Step<'a>]) -> Vec<Step<'a>> {
    let leaves = |step: &Step| step.after == Joint::Background || matches!(step.call().0, "break" | "exit");
    if let [only] = steps {
        return vec![Step::alone(only.words.clone())];
    } else if steps.iter().any(leaves) {
        return Vec::new();
    }
    let condition = |pair: &[Step<'a>]| {
        let words = match (pair[0].words.as_slice(), pair[1].words.as_slice()) {
            (["until"], words) | (["while"], ["!", words @ ..]) if !words.is_empty() => words,
            _ => return None,
        };
        let always_runs = pair[0].depth == 0 && pair[0].before == Joint::Sequence;
        (always_runs && pair[1].after == Joint::Sequence).then(|| Step::alone(words.to_vec()))
    };
    steps.windows(2).filter_map(condition).take(limits::COMPARED_ENTRIES).collect()
}

struct Waiter<'w, 'a> {
    workload: &'w Workload<'a>,
    unit: &'w Index<'a>,
    position: usize,
    container: At<'a, Container>,
    place: Place<'a>,
}

impl<'a> Waiter<'_, 'a> {
    /// What the step asks for, if only this Pod can answer; and where that shows.
    fn own_target(&self, step: &Step<'a>) -> Option<(String, Place<'a>, &'static str)> {
        let (program, arguments) = step.call();
        let is_lookup = matches!(program, "nslookup" | "getent" | "host");
        let target = if is_lookup {
            arguments.iter().copied().rfind(|word| !word.contains(['>', '/']))?
        } else {
            contacted(step)?
        };
        let host = host_of(target);
        let earlier = self.workload.containers().take(self.position);
        let mut sidecars = earlier.filter(|(role, _)| *role == ContainerRole::Sidecar).map(|(_, sidecar)| sidecar);
        if is_loopback(host) {
            let number = port_of(step, target).filter(|_| self.workload.pod.host_network != Some(true))?;
            let port_in =
                |container: At<'a, Container>| at!(container.ports).items().find(|it| it.container_port == number);
            let mut later = self.workload.containers().skip(self.position + 1);
            let (owner, port) = later.find_map(|(_, container)| Some((container, port_in(container)?)))?;
            let what = format!("port {number} of container {}, which starts after it", owner.name);
            return sidecars.all(|sidecar| port_in(sidecar).is_none()).then_some((what, port.place, "not open yet"));
        }
        let setting = Setting { name: "HOST", text: host, place: self.place, is_bulk: false };
        let service = calls_in(self.unit, setting, self.container.object().namespace()).first()?.service?;
        let publishes_early = service.spec.as_ref()?.publish_not_ready_addresses == Some(true);
        let is_answered = match is_lookup || program == "ping" {
            true => !service.is_headless() || publishes_early,
            false => publishes_early && sidecars.next().is_some(),
        };
        let selected = selected_pods(self.unit, service);
        let is_own = selected.len() == 1 && selected.contains(self.workload);
        let what = format!("{service}, which has no other Pods than its own");
        (is_own && !is_answered).then_some((what, service.pod_selector()?.place, "selects only these Pods"))
    }
}

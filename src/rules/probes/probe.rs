//! One view over a container's startup, readiness and liveness probes.

use std::fmt;

use k8s_openapi::api::core::v1::{self as core, Container, ContainerPort};

use crate::model::{At, Place, Workload, at};
use crate::predict::network::Port;
use crate::rules::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Startup,
    Readiness,
    Liveness,
}

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub purpose: Purpose,
    pub container: At<'a, Container>,
    pub spec: At<'a, core::Probe>,
}

impl<'a> Probe<'a> {
    pub fn find(container: At<'a, Container>, purpose: Purpose) -> Option<Self> {
        let spec = match purpose {
            Purpose::Startup => at!(container.startup_probe?),
            Purpose::Readiness => at!(container.readiness_probe?),
            Purpose::Liveness => at!(container.liveness_probe?),
        };
        Some(Self { purpose, container, spec: spec? })
    }

    /// Those that keep the Pod from being ready come first.
    pub fn of(container: At<'a, Container>) -> impl Iterator<Item = Self> + Clone {
        [Purpose::Startup, Purpose::Readiness, Purpose::Liveness]
            .into_iter()
            .filter_map(move |it| Self::find(container, it))
    }

    /// The probe that decides how long the container has to start. Liveness waits for a startup probe.
    pub fn start_guard(container: At<'a, Container>) -> Option<Self> {
        Self::find(container, Purpose::Startup).or_else(|| Self::find(container, Purpose::Liveness))
    }

    /// The port as written. An `exec` probe has none.
    pub fn port(&self) -> Option<(Port<'a>, Place<'a>)> {
        let spec = self.spec;
        let Some(port) = at!(spec.http_get?.port).or_else(|| at!(spec.tcp_socket?.port)) else {
            return at!(spec.grpc?.port).map(|port| (Port::Number(*port), port.place));
        };
        Some((port.value.into(), port.place))
    }

    /// The kubelet looks a name up in the probed container only.
    pub fn port_number(&self) -> Option<i32> {
        match self.port()?.0 {
            Port::Number(number) => Some(number),
            Port::Name(name) => port_named(self.container, name).map(|port| port.container_port),
        }
    }

    /// Where the kubelet connects, if not to the Pod's address.
    pub fn host(&self) -> Option<At<'a, String>> {
        let spec = self.spec;
        at!(spec.http_get?.host?).or_else(|| at!(spec.tcp_socket?.host?)).filter(|host| !host.is_empty())
    }

    pub fn http_path(&self) -> Option<&'a str> {
        Some(self.spec.value.http_get.as_ref()?.path.as_deref().unwrap_or_default().trim_start_matches('/'))
    }

    /// Whether the two ask the same question, whatever their timing.
    pub fn has_same_check(&self, other: &Self) -> bool {
        let service = |probe: &Self| probe.spec.value.grpc.as_ref().map(|grpc| &grpc.service);
        self.spec.exec == other.spec.exec
            && self.port_number() == other.port_number()
            && self.http_path() == other.http_path()
            && service(self) == service(other)
    }

    pub fn delay_seconds(&self) -> i64 {
        self.spec.initial_delay_seconds.unwrap_or(0).into()
    }

    /// About how long after its start a container that never passes this probe is killed.
    pub fn patience_seconds(&self) -> i64 {
        let or_default = |value: Option<i32>, default| i64::from(value.filter(|&it| it > 0).unwrap_or(default));
        self.delay_seconds() + or_default(self.spec.failure_threshold, 3) * or_default(self.spec.period_seconds, 10)
    }

    /// What the user sees when every attempt fails.
    pub fn failure_symptom(&self) -> &'static str {
        match self.purpose {
            Purpose::Readiness => "the Pod runs but never becomes Ready, so it gets no requests and a rollout stalls",
            _ => "the kubelet restarts the container again and again, until it shows CrashLoopBackOff",
        }
    }

    /// "the readiness probe of container api in Deployment api".
    pub fn described(&self, workload: &Workload) -> String {
        format!("the {self} of container {} in {workload}", self.container.name)
    }
}

/// "readiness probe".
impl fmt::Display for Probe<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.purpose {
            Purpose::Startup => "startup probe",
            Purpose::Readiness => "readiness probe",
            Purpose::Liveness => "liveness probe",
        })
    }
}

pub fn container_ports<'a>(container: At<'a, Container>) -> impl Iterator<Item = At<'a, ContainerPort>> + Clone {
    at!(container.ports?).into_iter().flat_map(|ports| ports.items())
}

pub fn port_named<'a>(container: At<'a, Container>, name: &str) -> Option<At<'a, ContainerPort>> {
    container_ports(container).find(|port| port.name.as_deref() == Some(name))
}

/// Each fault of a container's probes, with the first probe that has it and the others that share it.
pub fn by_fault<'a, F: PartialEq>(
    container: At<'a, Container>,
    fault_of: impl Fn(&Probe<'a>) -> Option<F>,
) -> impl Iterator<Item = (F, Probe<'a>, Vec<Probe<'a>>)> {
    let mut faulty: Vec<(F, Probe)> = Probe::of(container).filter_map(|it| Some((fault_of(&it)?, it))).collect();
    std::iter::from_fn(move || {
        let (fault, first) = (!faulty.is_empty()).then(|| faulty.remove(0))?;
        let others: Vec<Probe> = faulty.extract_if(.., |(other, _)| *other == fault).map(|(_, it)| it).collect();
        Some((fault, first, others))
    })
}

/// Points at the same slip in the container's other probes.
pub fn relate_ports(finding: &mut Finding, others: &[Probe]) {
    for (other, (_, place)) in others.iter().filter_map(|other| Some((other, other.port()?))) {
        finding.related(place, format!("the {other} uses it too"));
    }
}

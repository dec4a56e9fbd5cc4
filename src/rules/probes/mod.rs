//! The containers run, but the kubelet never finds them ready, or restarts them while they are healthy.

mod identical_probes;
mod killed_before_ready;
mod liveness_checks_dependency;
mod no_readiness_probe;
mod prestop_fails;
mod prestop_outlasts_grace;
mod probe;
mod probe_command;
mod probe_host;
mod probe_port_name;
mod probe_port_number;
mod probe_protocol;
mod probe_request;
mod probe_unreachable;
mod readiness_gate_unset;

const FAILED_HOOK: &str = "the hook fails with FailedPreStopHook, and the container is stopped without it";

//! The containers run, but the kubelet never finds them ready, or restarts them while they are healthy.

mod identical_probes;
mod killed_before_ready;
mod liveness_checks_dependency;
mod no_readiness_probe;
mod prestop_outlasts_grace;
mod probe;
mod probe_command;
mod probe_host;
mod probe_port_name;
mod probe_port_number;
mod probe_protocol;
mod readiness_gate_unset;

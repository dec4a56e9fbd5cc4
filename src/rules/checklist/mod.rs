//! Good practice, which predicts no failure. These rules run only under `--checklist`.
//!
//! Their stages come after admission, since a finding there would cast doubt on the whole object.

mod broad_role;
mod default_namespace;
mod disruption_budget;
mod host_access;
mod idle_network_policy;
mod memory_overcommit;
mod no_limits;
mod no_liveness_probe;
mod no_network_policy;
mod no_priority_class;
mod no_tls;
mod open_port;
mod plain_password;
mod replicas_not_spread;
mod rollout_downtime;
mod secret_in_variable;
mod shared;
mod single_replica;
mod unbounded_job;
mod unhardened_container;
mod unneeded_token;

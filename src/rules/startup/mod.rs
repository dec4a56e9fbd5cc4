//! The Pod has a Node, but the kubelet or the runtime cannot start its containers.

mod binding_misses_account;
mod command_not_split;
mod container_exits_at_once;
mod container_path;
mod embedded_syntax;
mod endless;
mod floating_image_tag;
mod image_needs;
mod image_never_pulled;
mod init_never_ends;
mod invalid_image;
mod job_never_ends;
mod limit_unit_slip;
mod memory_above_limit;
mod missing_config;
mod missing_config_key;
mod mount_conflict;
mod mounted_command;
mod mounted_file;
mod name_too_long_for_node;
mod os_mismatch;
mod plain_secret;
mod pod_addresses_run_out;
mod port_clash;
mod poststart_fails;
mod pull_secret;
mod read_write_once_shared;
mod root_user_conflict;
mod secret_final_newline;
mod stale_config;
mod subpath_not_in_volume;
mod subpath_variable;
mod sysctl_refused;
mod unknown_capability;
mod unusable_variable;
mod variable_not_expanded;
mod volume_driver;
mod volume_mode_mismatch;
mod volume_setup;
mod waits_for_own_pod;

use crate::diagnostic::Severity;
use crate::index::Index;
use crate::model::{ConfigReference, Workload};

const CONFIG_ERROR: &str = "the container is never created: the Pod shows CreateContainerConfigError";
const START_ERROR: &str = "the runtime cannot create the container: StartError or RunContainerError";
const FAILED_HOOK: &str = "the hook fails, so the kubelet kills the container: FailedPostStartHook";
const FAILED_MOUNT: &str = "the Pod stays in ContainerCreating, with FailedMount events";

/// What the user sees when a ConfigMap, a Secret or one of its keys is not there.
fn config_symptom(reference: &ConfigReference) -> &'static str {
    if reference.is_variable() { CONFIG_ERROR } else { FAILED_MOUNT }
}

/// How sure it is that a Pod has no other containers than those written.
fn sure_of_containers(workload: &Workload, unit: &Index) -> Severity {
    let may_gain_one = workload.asks_for_injection() || unit.effective_pod(workload).injected.is_some();
    if may_gain_one { Severity::Warning } else { Severity::Error }
}

pub use stale_config::is_reloaded;

//! The Pod has a Node, but the kubelet or the runtime cannot start its containers.

mod binding_misses_account;
mod command_not_split;
mod container_exits_at_once;
mod embedded_syntax;
mod floating_image_tag;
mod image_needs;
mod image_never_pulled;
mod init_never_ends;
mod invalid_image;
mod limit_unit_slip;
mod memory_above_limit;
mod missing_config;
mod missing_config_key;
mod mount_conflict;
mod mounted_command;
mod mounts;
mod plain_secret;
mod pod_addresses_run_out;
mod port_clash;
mod pull_secret;
mod read_write_once_shared;
mod root_user_conflict;
mod secret_final_newline;
mod stale_config;
mod subpath_not_in_volume;
mod variable_not_expanded;
mod volume_driver;
mod volume_mode_mismatch;

use crate::model::ConfigReference;

const CONFIG_ERROR: &str = "the container is never created: the Pod shows CreateContainerConfigError";
const FAILED_MOUNT: &str = "the Pod stays in ContainerCreating, with FailedMount events";

/// What the user sees when a ConfigMap, a Secret or one of its keys is not there.
fn config_symptom(reference: &ConfigReference) -> &'static str {
    if reference.is_variable() { CONFIG_ERROR } else { FAILED_MOUNT }
}

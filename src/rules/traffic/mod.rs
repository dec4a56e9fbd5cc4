//! Ready Pods get no requests.

mod backend_port_missing;
mod backend_service_missing;
mod blocked;
mod calico_policy_selects_nothing;
mod class_missing;
mod cluster_name_unresolvable;
mod host_port_ignored;
mod ingress_nginx_retired;
mod ingress_path_duplicate;
mod listener_conflict;
mod listener_set_not_allowed;
mod network_policy_blocks_call;
mod network_policy_blocks_dns;
mod network_policy_blocks_service;
mod network_policy_selects_nothing;
mod parent_missing;
mod reference_grant_missing;
mod reference_kind_unknown;
mod route_match_shadowed;
mod route_not_accepted;
mod route_without_backend;
mod service_address;
mod service_selects_idle_pods;
mod service_selects_no_pod;
mod service_selects_stray_pods;
mod service_without_endpoints;
mod statefulset_service;
mod target_port_name;
mod target_port_number;
mod tls_secret;

use k8s_openapi::api::core::v1::Container;

const NO_ENDPOINTS: &str = "the Service has no endpoints, so connections to it are refused";

/// A container's image without its tag or digest.
fn repository(container: &Container) -> &str {
    let image = container.image.as_deref().unwrap_or_default();
    let image = image.split_once('@').map_or(image, |(name, _)| name);
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name)
}

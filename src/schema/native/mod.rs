//! The schemas that need no CRD at hand, each built on first use, with no pattern or CEL to compile.

mod build;
mod definitions;
mod extensions;
mod gateway_parts;
mod gateways;
mod policies;
mod routes;

use std::sync::LazyLock;

use self::build::object;
pub use gateway_parts::GROUP as GATEWAY_GROUP;

use super::Schema;

pub struct GatewayKind {
    pub kind: &'static str,
    pub plural: &'static str,
    /// Those that the standard channel serves, the preferred one first.
    pub versions: &'static [&'static str],
    pub schema: LazyLock<Schema>,
}

const V1: &[&str] = &["v1"];
const ALSO_BETA: &[&str] = &["v1", "v1beta1"];

const fn kind(
    kind: &'static str,
    plural: &'static str,
    versions: &'static [&str],
    build: fn() -> Schema,
) -> GatewayKind {
    GatewayKind { kind, plural, versions, schema: LazyLock::new(build) }
}

/// The standard channel of the Gateway API v1.6.
pub static GATEWAY_KINDS: [GatewayKind; 10] = [
    kind("HTTPRoute", "httproutes", ALSO_BETA, || with_status(routes::http())),
    kind("GRPCRoute", "grpcroutes", V1, || with_status(routes::grpc())),
    kind("TLSRoute", "tlsroutes", V1, || with_status(routes::tls())),
    kind("TCPRoute", "tcproutes", V1, || with_status(routes::stream())),
    kind("UDPRoute", "udproutes", V1, || with_status(routes::stream())),
    kind("Gateway", "gateways", ALSO_BETA, || with_status(gateways::gateway())),
    kind("ListenerSet", "listenersets", V1, || with_status(gateways::listener_set())),
    kind("GatewayClass", "gatewayclasses", ALSO_BETA, || with_status(gateways::class())),
    kind("BackendTLSPolicy", "backendtlspolicies", V1, || with_status(gateways::backend_tls_policy())),
    kind("ReferenceGrant", "referencegrants", ALSO_BETA, || resource(gateways::reference_grant())),
];

fn resource(spec: Schema) -> Schema {
    Schema { is_resource: true, ..object([("spec!", spec)]) }
}

/// For an object that a custom resource embeds.
pub fn with_type_fields(schema: Schema) -> Schema {
    let api_version = policies::filled().syntax(|text| text.matches('/').count() < 2, "an API version like apps/v1");
    schema.and("apiVersion!", api_version).and("kind!", policies::kind_name())
}

fn with_status(spec: Schema) -> Schema {
    resource(spec).and("status", Schema { is_dropped: true, keeps_unknown_fields: true, ..Schema::default() })
}

/// The server's own checks of the built-in kinds that extend it. They name only the fields that they constrain.
pub fn extension_checks(group: &str, kind: &str) -> Option<&'static Schema> {
    macro_rules! once {
        ($schema:expr) => {{
            static SCHEMA: LazyLock<Schema> = LazyLock::new(|| $schema);
            &*SCHEMA
        }};
    }
    Some(match (group, kind) {
        ("admissionregistration.k8s.io", "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => {
            once!(policies::webhook_configuration())
        }
        ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy") => once!(policies::policy()),
        ("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding") => once!(policies::binding()),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => once!(definitions::definition()),
        ("apiregistration.k8s.io", "APIService") => once!(extensions::api_service()),
        ("coordination.k8s.io", "Lease") => once!(extensions::lease()),
        ("flowcontrol.apiserver.k8s.io", "FlowSchema") => once!(extensions::flow_schema()),
        ("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration") => once!(extensions::priority_level()),
        _ => return None,
    })
}

//! The parts of the Gateway API that rules read.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;

use super::{At, Object, at};
pub use crate::schema::GATEWAY_GROUP as GROUP;

pub const ROUTE_KINDS: [&str; 5] = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"];

/// Every field may be absent: admission says so, and the rest of the object is still read.
macro_rules! lenient {
    ($($item:item)*) => {$(
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )*};
}

lenient! {
    pub struct GatewayClass {
        pub spec: GatewayClassSpec,
    }

    pub struct GatewayClassSpec {
        pub controller_name: String,
    }

    pub struct Gateway {
        pub spec: ListenersSpec,
    }

    pub struct ListenerSet {
        pub spec: ListenersSpec,
    }

    /// The `spec` of a Gateway, and of a ListenerSet, which adds listeners to the Gateway that is its `parent_ref`.
    pub struct ListenersSpec {
        pub gateway_class_name: String,
        pub allowed_listeners: Allowed,
        pub parent_ref: Option<Reference>,
        pub listeners: Vec<Listener>,
    }

    pub struct Listener {
        pub name: String,
        pub hostname: Option<String>,
        pub port: i32,
        pub protocol: String,
        pub tls: ListenerTls,
        pub allowed_routes: Allowed,
    }

    pub struct ListenerTls {
        pub mode: Option<String>,
        pub certificate_refs: Vec<Reference>,
    }

    /// `allowedRoutes`, and `allowedListeners`, which has no `kinds`.
    pub struct Allowed {
        pub namespaces: AllowedNamespaces,
        pub kinds: Vec<RouteKind>,
    }

    pub struct AllowedNamespaces {
        pub from: Option<String>,
        pub selector: Option<LabelSelector>,
    }

    pub struct RouteKind {
        pub kind: String,
    }

    /// A parent, a backend or a certificate. Each uses the fields that make sense for it.
    pub struct Reference {
        pub group: Option<String>,
        pub kind: Option<String>,
        pub namespace: Option<String>,
        pub name: String,
        pub section_name: Option<String>,
        pub port: Option<i32>,
        pub weight: Option<i32>,
    }

    pub struct HTTPRoute {
        pub spec: RouteSpec,
    }

    pub struct GRPCRoute {
        pub spec: RouteSpec,
    }

    pub struct TLSRoute {
        pub spec: RouteSpec,
    }

    pub struct TCPRoute {
        pub spec: RouteSpec,
    }

    pub struct UDPRoute {
        pub spec: RouteSpec,
    }

    pub struct RouteSpec {
        pub parent_refs: Vec<Reference>,
        pub hostnames: Vec<String>,
        pub rules: Vec<RouteRule>,
    }

    /// `matches` differs from kind to kind, and is read from the tree.
    pub struct RouteRule {
        pub backend_refs: Vec<Reference>,
        pub filters: Vec<RouteFilter>,
    }

    pub struct RouteFilter {
        pub request_mirror: Option<Mirror>,
    }

    pub struct Mirror {
        pub backend_ref: Reference,
    }

    pub struct ReferenceGrant {
        pub spec: ReferenceGrantSpec,
    }

    pub struct ReferenceGrantSpec {
        pub from: Vec<GrantFrom>,
        pub to: Vec<GrantTo>,
    }

    pub struct GrantFrom {
        pub group: String,
        pub kind: String,
        pub namespace: String,
    }

    pub struct GrantTo {
        pub group: String,
        pub kind: String,
        pub name: Option<String>,
    }
}

impl RouteSpec {
    /// The `spec` of a route of any kind.
    pub fn of(object: &Object) -> Option<At<'_, Self>> {
        match object.kind.as_str() {
            "HTTPRoute" => object.typed::<HTTPRoute>().map(|route| at!(route.spec)),
            "GRPCRoute" => object.typed::<GRPCRoute>().map(|route| at!(route.spec)),
            "TLSRoute" => object.typed::<TLSRoute>().map(|route| at!(route.spec)),
            "TCPRoute" => object.typed::<TCPRoute>().map(|route| at!(route.spec)),
            "UDPRoute" => object.typed::<UDPRoute>().map(|route| at!(route.spec)),
            _ => None,
        }
    }
}

impl ListenersSpec {
    /// The `spec` of a Gateway or a ListenerSet.
    pub fn of(object: &Object) -> Option<At<'_, Self>> {
        match object.kind.as_str() {
            "Gateway" => object.typed::<Gateway>().map(|gateway| at!(gateway.spec)),
            "ListenerSet" => object.typed::<ListenerSet>().map(|set| at!(set.spec)),
            _ => None,
        }
    }
}

impl<'a> At<'a, Reference> {
    /// The group and kind that it names, given those that it defaults to.
    pub fn group_and_kind(self, group: &'a str, kind: &'a str) -> (&'a str, &'a str) {
        (self.value.group.as_deref().unwrap_or(group), self.value.kind.as_deref().unwrap_or(kind))
    }

    /// Where the target is looked for.
    pub fn target_namespace(self) -> Option<&'a str> {
        self.value.namespace.as_deref().or(self.object().namespace())
    }
}

impl<'a> At<'a, ListenersSpec> {
    /// The Secrets that its listeners serve TLS with.
    pub fn certificates(self) -> impl Iterator<Item = At<'a, Reference>> {
        let terminating = at!(self.listeners).items().filter(|it| it.tls.mode.as_deref() != Some("Passthrough"));
        let references = terminating.flat_map(|listener| at!(listener.tls.certificate_refs).items());
        references.filter(|reference| reference.group_and_kind("", "Secret") == ("", "Secret"))
    }
}

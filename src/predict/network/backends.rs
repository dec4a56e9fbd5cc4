//! The Services that a route or an Ingress sends requests to.

use k8s_openapi::api::core::v1::{Service, ServicePort};
use k8s_openapi::api::networking::v1::{Ingress, IngressBackend};

use super::{Port, find_target, service_ports};
use crate::index::{Index, Lookup};
use crate::model::gateway::{Reference, RouteSpec};
use crate::model::{At, Object, Place, at};

/// With this port name, the AWS load balancer controller reads the backend from an annotation.
const ACTION_PORT: &str = "use-annotation";

#[derive(Clone, Copy, Debug)]
pub struct Backend<'a> {
    pub name: At<'a, String>,
    pub namespace: Option<&'a str>,
    pub port: Option<(Port<'a>, Place<'a>)>,
    /// The whole reference.
    pub place: Place<'a>,
    /// The rule of a route, or the path of an Ingress, whose requests it gets.
    pub rule: Place<'a>,
    /// The host of an Ingress's rule.
    pub host: Option<&'a str>,
    pub share: Share,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Some,
    /// Its weight is zero.
    None,
    /// It gets copies, whose answers are dropped.
    Mirror,
}

/// Where an object has a backend. The numbers are those of a rule and of an item in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Route(usize, usize),
    Mirror(usize, usize),
    IngressDefault,
    Ingress(usize, usize),
}

/// Empty for an object that is neither a route nor an Ingress.
pub fn backends(object: &Object) -> Vec<Backend<'_>> {
    Slot::all(object).into_iter().filter_map(|slot| slot.backend(object)).collect()
}

impl Slot {
    pub(super) fn all(object: &Object) -> Vec<Self> {
        let mut slots = Vec::new();
        if let Some(route) = RouteSpec::of(object) {
            for (position, rule) in route.rules.iter().enumerate() {
                slots.extend((0..rule.backend_refs.len()).map(|item| Self::Route(position, item)));
                slots.extend((0..rule.filters.len()).map(|item| Self::Mirror(position, item)));
            }
        } else if let Some(spec) = object.typed::<Ingress>().and_then(|ingress| ingress.value.spec.as_ref()) {
            slots.push(Self::IngressDefault);
            for (position, rule) in spec.rules.iter().flatten().enumerate() {
                let paths = rule.http.as_ref().map_or(0, |http| http.paths.len());
                slots.extend((0..paths).map(|item| Self::Ingress(position, item)));
            }
        }
        slots
    }

    pub(super) fn backend(self, object: &Object) -> Option<Backend<'_>> {
        let route_rule = |position| RouteSpec::of(object).and_then(|route| at!(route.rules).item(position));
        let ingress = || object.typed::<Ingress>().and_then(|ingress| at!(ingress.spec?));
        match self {
            Self::Route(rule, item) => {
                let rule = route_rule(rule)?;
                let reference = at!(rule.backend_refs).item(item)?;
                Backend::of_route(
                    reference,
                    rule.place,
                    if reference.weight == Some(0) { Share::None } else { Share::Some },
                )
            }
            Self::Mirror(rule, item) => {
                let rule = route_rule(rule)?;
                let filter = at!(rule.filters).item(item)?;
                Backend::of_route(at!(filter.request_mirror?.backend_ref)?, rule.place, Share::Mirror)
            }
            Self::IngressDefault => {
                let backend = ingress().and_then(|spec| at!(spec.default_backend?))?;
                Backend::of_ingress(backend, backend.place, None)
            }
            Self::Ingress(rule, item) => {
                let rule = ingress().and_then(|spec| at!(spec.rules?))?.item(rule)?;
                let path = at!(rule.http?.paths)?.item(item)?;
                Backend::of_ingress(at!(path.backend), path.place, rule.value.host.as_deref())
            }
        }
    }
}

impl<'a> Backend<'a> {
    fn of_route(reference: At<'a, Reference>, rule: Place<'a>, share: Share) -> Option<Self> {
        (reference.group_and_kind("", "Service") == ("", "Service")).then(|| Self {
            name: at!(reference.name),
            namespace: reference.target_namespace(),
            port: at!(reference.port?).map(|port| (Port::Number(*port), port.place)),
            place: reference.place,
            rule,
            host: None,
            share,
        })
    }

    fn of_ingress(backend: At<'a, IngressBackend>, rule: Place<'a>, host: Option<&'a str>) -> Option<Self> {
        let service = at!(backend.service?)?;
        let by_name = at!(service.port?.name?).filter(|it| !it.is_empty()).map(|it| (Port::Name(it.value), it.place));
        let port = by_name.or(at!(service.port?.number?).map(|number| (Port::Number(*number), number.place)));
        let (name, namespace, place) = (at!(service.name), rule.object.namespace(), service.place);
        let backend = Self { name, namespace, port, place, rule, host, share: Share::Some };
        (!matches!(port, Some((Port::Name(ACTION_PORT), _)))).then_some(backend)
    }

    /// The route or Ingress.
    pub fn referrer(&self) -> &'a Object {
        self.place.object
    }

    pub fn service<'u>(&self, unit: &Index<'u>) -> Lookup<'u, At<'u, Service>> {
        find_target(unit, self.referrer(), ("", "Service"), self.namespace, self.name.value).and_then(Object::typed)
    }

    pub fn protocol(&self) -> &'static str {
        if self.referrer().kind == "UDPRoute" { "UDP" } else { "TCP" }
    }

    pub fn service_port<'s>(&self, service: At<'s, Service>) -> Option<At<'s, ServicePort>> {
        let (wanted, _) = self.port?;
        service_ports(service).filter(|port| port.protocol() == self.protocol()).find(|port| match wanted {
            Port::Number(number) => port.port == number,
            Port::Name(name) => port.name.as_deref() == Some(name),
        })
    }

    /// What a client sees when this backend cannot be resolved.
    pub fn symptom(&self) -> &'static str {
        match (self.share, self.referrer().kind.as_str()) {
            (Share::Mirror, _) => "no request is mirrored, and the route reports ResolvedRefs=False",
            (Share::None, _) => "the route reports ResolvedRefs=False, and requests fail once the weight is raised",
            (_, "Ingress") => "requests for this path get 503 or 404 from the ingress controller",
            (_, "HTTPRoute") => "requests for this backend get 500, and the route reports ResolvedRefs=False",
            (_, "GRPCRoute") => "calls for this backend get UNAVAILABLE, and the route reports ResolvedRefs=False",
            _ => "connections for this backend are refused, and the route reports ResolvedRefs=False",
        }
    }
}

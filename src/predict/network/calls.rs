//! The host names that a workload is told to call.

use std::cell::LazyCell;

use k8s_openapi::api::core::v1::{Service, ServicePort};

use super::{Clue, Setting, service_ports, settings};
use crate::index::Index;
use crate::model::{At, Workload};

/// Words in the name of a setting that holds an address without calling it.
const NOT_CALLED: [&str; 7] = ["no_proxy", "noproxy", "advertise", "allowed", "origin", "audience", "issuer"];

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub setting: Setting<'a>,
    pub host: &'a str,
    pub port: Option<i32>,
    /// The Service that the name stands for, if it is at hand.
    pub service: Option<At<'a, Service>>,
}

#[derive(Debug, PartialEq)]
struct Address<'a> {
    host: &'a str,
    port: Option<i32>,
    has_scheme: bool,
}

pub fn calls<'a, 'u: 'a>(unit: &Index<'u>, workload: &Workload<'a>) -> Vec<Call<'a>> {
    let settings = settings(unit, workload, Clue::Address).into_iter();
    settings.flat_map(|setting| calls_in(unit, setting, workload.object.namespace())).collect()
}

/// Those of one setting of a program that runs in `namespace`.
pub fn calls_in<'a, 'u: 'a>(unit: &Index<'u>, setting: Setting<'a>, namespace: Option<&str>) -> Vec<Call<'a>> {
    let mut calls = Vec::new();
    let is_address = setting.is_address();
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '=' | '"' | '\'' | '[' | ']' | '<' | '>');
    for line in setting.text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let is_called = LazyCell::new(|| may_be_called(setting.name) && may_be_called(line));
        // Without one of these a word is an address only by the name of its variable.
        let words = line.split(is_separator).filter(|word| is_address || word.bytes().any(|it| b":.".contains(&it)));
        for Address { host, port, has_scheme } in words.filter_map(address) {
            let is_surely_one = has_scheme || is_address || without_cluster_suffix(host).is_some();
            if !is_surely_one && port.is_none() {
                continue;
            }
            let service = service_named(unit, host, namespace);
            let is_its_port = service.is_some_and(|it| service_ports(it).any(|own| Some(own.port) == port));
            if (is_surely_one || is_its_port) && *is_called {
                calls.push(Call { setting, host, port, service });
            }
        }
    }
    calls
}

fn may_be_called(text: &str) -> bool {
    let text = text.to_lowercase();
    !NOT_CALLED.iter().any(|word| text.contains(word))
}

fn address(word: &str) -> Option<Address<'_>> {
    let (scheme, rest) = word.split_once("://").unwrap_or(("", word));
    let authority = rest.split(['/', '?']).next()?.rsplit('@').next()?;
    let (host, port) = authority.split_once(':').map_or((authority, None), |(host, port)| (host, port.parse().ok()));
    let is_name = host.starts_with(|c: char| c.is_ascii_lowercase())
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
        && host != "localhost";
    let usual_port = [("http", 80), ("https", 443)].into_iter().find(|(it, _)| *it == scheme && authority == host);
    let port = port.or(usual_port.map(|(_, port)| port));
    is_name.then_some(Address { host, port, has_scheme: !scheme.is_empty() })
}

fn without_cluster_suffix(host: &str) -> Option<&str> {
    let host = host.trim_end_matches('.');
    host.strip_suffix(".cluster.local").unwrap_or(host).strip_suffix(".svc")
}

/// Reads `service`, `service.namespace` and `pod.service`, with or without the cluster's suffix.
fn service_named<'a>(unit: &Index<'a>, host: &str, own_namespace: Option<&str>) -> Option<At<'a, Service>> {
    let find = |namespace, name| {
        [&unit.own, unit.live].into_iter().find_map(|store| store.find("", "Service", namespace, name))?.typed()
    };
    let qualified = without_cluster_suffix(host);
    match qualified.unwrap_or(host).split('.').collect::<Vec<_>>()[..] {
        [name] => find(own_namespace, name),
        [.., name, namespace] if qualified.is_some() => find(Some(namespace), name),
        // Only a written namespace tells `api.shop` from `example.com`.
        [first, second] => find(Some(second), first)
            .filter(|service: &At<Service>| service.object().namespace.is_some())
            .or_else(|| find(own_namespace, second).filter(|service| service.is_headless())),
        _ => None,
    }
}

impl<'a> Call<'a> {
    /// Whether only the cluster's DNS knows the name.
    pub fn is_cluster_name(&self) -> bool {
        self.service.is_some() || without_cluster_suffix(self.host).is_some()
    }

    /// The Service's namespace and name, if the host ends in `.svc` or the cluster's suffix.
    pub fn qualified_name(&self) -> Option<(&'a str, &'a str)> {
        let mut labels = without_cluster_suffix(self.host)?.rsplit('.');
        labels.next().zip(labels.next())
    }

    /// The port that is written, or the only one that the Service has.
    pub fn service_port(&self) -> Option<At<'a, ServicePort>> {
        let mut ports = service_ports(self.service?).filter(|own| self.port.is_none_or(|port| own.port == port));
        ports.next().filter(|_| ports.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_from_urls_and_bare_words() {
        let read = |word| address(word).map(|it| (it.host, it.port));
        assert_eq!(read("postgres://app:secret@db.shop.svc:5432/orders"), Some(("db.shop.svc", Some(5432))));
        assert_eq!(read("https://api/v1"), Some(("api", Some(443))));
        assert_eq!(read("http://api:$(PORT)"), Some(("api", None)));
        assert_eq!([read("10.0.0.1:53"), read("localhost:80"), read("$(HOST):80"), read("/etc/app")], [None; 4]);
    }
}

//! Endpoints and EndpointSlices.

use super::address::parse_ip;
use super::form::Form::Text;
use super::review::for_each_repeat;
use super::service::NAMED_PORTS;
use super::vocabulary::*;

const ADDRESSES: Form =
    Each(&Fields(&[required("ip", ROUTABLE_IP), optional("hostname", DNS_LABEL), nonempty("nodeName", SUBDOMAIN)]));

pub const ENDPOINTS: Form = Fields(&[optional(
    "subsets",
    Each(&Fields(&[
        optional("addresses", ADDRESSES),
        optional("notReadyAddresses", ADDRESSES),
        optional("ports", NAMED_PORTS),
        also(Check(|review, subset| {
            if !subset.key("notReadyAddresses").is_set() {
                review.check_field(subset, &required("addresses", Any));
            }
        })),
    ])),
)]);

pub const ENDPOINT_SLICE: Form = Fields(&[
    required("addressType", OneOf(&["IPv4", "IPv6", "FQDN"])),
    optional("endpoints", Fields(&[also(Each(&ENDPOINT)), also(Check(|review, list| review.check_count(list, 1000)))])),
    optional("ports", Fields(&[also(Each(&SLICE_PORT)), also(Check(check_distinct_names))])),
    also(Check(check_addresses)),
]);

const SLICE_PORT: Form =
    Fields(&[optional("name", DNS_LABEL), nonempty("protocol", PROTOCOL), nonempty("appProtocol", QUALIFIED_NAME)]);

const ENDPOINT: Form = Fields(&[
    required("addresses", Check(|review, list| review.check_count(list, 100))),
    nonempty("hostname", DNS_LABEL),
    nonempty("nodeName", SUBDOMAIN),
    optional(
        "hints",
        Fields(&[
            optional("forZones", Fields(&[also(Each(&Fields(&[optional("name", LABEL_VALUE)]))), also(HINTS)])),
            optional("forNodes", Fields(&[also(Each(&Fields(&[required("name", SUBDOMAIN)]))), also(HINTS)])).since(34),
        ]),
    ),
]);

const HINTS: Form =
    Fields(&[also(Check(|review, hints| review.check_count(hints, 8))), also(Check(check_distinct_names))]);

const FULL_DOMAIN: Form = Text(&Format::name("a full domain name", 254, "write it like db.example.com", |text| {
    let name = text.strip_suffix('.').unwrap_or(text);
    name.contains('.') && name.split('.').all(|label| DNS_LABEL_FORMAT.accepts(label))
}));

/// Here two entries without a name count as the same.
fn check_distinct_names(review: &mut Review, list: Place) {
    for_each_repeat(list.items().map(|item| (item.key("name").string(), item.key("name"))), |name, first| {
        review.duplicate(name, first, "a name").help("give each entry a name of its own");
    });
}

fn check_addresses(review: &mut Review, slice: Place) {
    let kind = slice.key("addressType");
    for address in slice.key("endpoints").items().flat_map(|endpoint| endpoint.key("addresses").items()) {
        match kind.string() {
            "FQDN" => review.check(address, &FULL_DOMAIN),
            family @ ("IPv4" | "IPv6") => {
                review.check(address, &ROUTABLE_IP);
                if parse_ip(address.string()).is_some_and(|address| address.is_ipv4() != (family == "IPv4")) {
                    review
                        .conflict(address, kind, format_args!("is no {family} address"))
                        .help("use one slice for each family");
                }
            }
            _ => {}
        }
    }
}

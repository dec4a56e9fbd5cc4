//! NetworkPolicies.

use super::address::Cidr;
use super::form::Form::Text;
use super::selectors::LABEL_SELECTOR;
use super::vocabulary::*;

pub const NETWORK_POLICY: Form = Fields(&[optional(
    "spec",
    Fields(&[
        optional("podSelector", LABEL_SELECTOR),
        optional("ingress", Each(&Fields(&[optional("ports", Each(&PORT)), optional("from", Each(&PEER))]))),
        optional("egress", Each(&Fields(&[optional("ports", Each(&PORT)), optional("to", Each(&PEER))]))),
        optional(
            "policyTypes",
            Fields(&[
                also(Each(&OneOf(&["Ingress", "Egress"]))),
                also(Check(|review, types| review.check_count(types, 2))),
            ]),
        ),
    ]),
)]);

const PORT: Form = Fields(&[
    nonempty("protocol", PROTOCOL),
    nonempty("port", PORT_NUMBER_OR_NAME),
    nonempty("endPort", PORT_NUMBER),
    also(Check(check_port_range)),
]);

const PEER: Form = Fields(&[
    optional("podSelector", LABEL_SELECTOR),
    optional("namespaceSelector", LABEL_SELECTOR),
    optional(
        "ipBlock",
        Fields(&[
            required("cidr", Text(&CIDR_FORMAT)),
            optional("except", Each(&Text(&CIDR_FORMAT))),
            also(Check(check_exceptions)),
        ]),
    ),
    also(Check(|review, peer| {
        // The two selectors may stand together.
        if peer.key("ipBlock").exists() || !peer.key("podSelector").exists() {
            review.exactly_one(peer, &["podSelector", "namespaceSelector", "ipBlock"]);
        }
    })),
]);

fn check_port_range(review: &mut Review, entry: Place) {
    let (port, end) = (entry.key("port"), entry.key("endPort"));
    match (port.integer(), end.integer()) {
        (_, None) => return,
        (Some(first), Some(last)) if first <= last => return,
        (Some(_), _) => review.conflict(end, port, "is below port").help("make endPort the last port of the range"),
        (None, _) if port.exists() => {
            review.conflict(end, port, "cannot follow a named port").help("give port as a number")
        }
        (None, _) => review.missing_for(port, end, "endPort").help("set port to the first port of the range"),
    };
}

fn check_exceptions(review: &mut Review, block: Place) {
    let whole = block.key("cidr");
    for exception in block.key("except").items() {
        let ranges = Cidr::parse(whole.string()).zip(Cidr::parse(exception.string()));
        if ranges.is_some_and(|(whole, part)| !whole.strictly_contains(part)) {
            review
                .conflict(
                    exception,
                    whole,
                    format_args!("is {}, which is no smaller part of {}", exception.string(), whole.string()),
                )
                .help("remove the exception, or widen cidr");
        }
    }
}

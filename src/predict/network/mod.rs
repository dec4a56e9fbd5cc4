//! The way of a request: from a listener through a route and a Service to a Pod, past the network policies.
//! Rules and `trace` both read it.

mod attachment;
mod backends;
mod calls;
mod entries;
mod grants;
mod ingress;
mod isolation;
mod matches;
mod namespaces;
mod policies;
mod ports;
mod references;
mod settings;

pub use attachment::{Attachment, Refusal, admits, any_of, attach, find_parent, kinds_carried};
pub use backends::{Backend, Share, backends};
pub use calls::{Call, calls, calls_in};
pub use entries::{all_routes, backends_to};
pub use grants::find_grant;
pub use isolation::{any_isolating, has_policies, isolating};
pub use matches::{describe_path, rule_matches};
pub use namespaces::{NAME_LABEL, is_same_namespace, namespace_definition, namespace_matches};
pub use policies::{Connection, Direction, Party, Passage};
pub use ports::{
    Port, declared_ports, endpoints_command, first_declaring, first_showing, only_calls_port, pod_port, probed_ports,
    protocol, selected_pods, service_ports, shows_port,
};
pub use references::{find_target, only_definition};
pub use settings::{Clue, Setting, settings};

//! A node pool as an object of a `--cluster` file.

use serde::Deserialize;

use super::Object;
use crate::config;

pub const GROUP: &str = "kubeseer";
const API_VERSION: &str = "kubeseer/v1";

#[derive(Debug, Deserialize)]
pub struct NodePool {
    pub spec: config::NodePool,
}

/// What is wrong with an object of kubeseer's own group. The typed form would pass over it in silence.
pub fn fault(object: &Object) -> Option<String> {
    if object.group != GROUP {
        return None;
    }
    if object.api_version != API_VERSION || object.kind != "NodePool" {
        return Some(format!(
            "{} {} is unknown; there is only {API_VERSION} NodePool",
            object.api_version, object.kind
        ));
    }
    let json = crate::yaml::decode::<serde_json::Value>(&object.node).map(|decoded| decoded.value);
    serde_json::from_value::<NodePool>(json.unwrap_or_default()).err().map(|error| format!("{object}: {error}"))
}

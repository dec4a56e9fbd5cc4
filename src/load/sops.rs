//! Objects that SOPS has encrypted: their keys can be checked, their values cannot.

use std::convert::Infallible;

use crate::fleet::{Filled, FilledValues, Unit};
use crate::render::{Cause, Gap};
use crate::schema::is_encrypted;
use crate::yaml::Node;

/// Lookups treat a name with a placeholder as unknown.
const UNKNOWN_TEXT: &str = "${encrypted}";
/// The same in base64, so that a Secret still decodes and its keys can be looked up.
const UNKNOWN_BYTES: &str = "JHtlbmNyeXB0ZWR9";

/// Makes each encrypted object look as it will after decryption, as far as that is known.
pub fn mask_encrypted(unit: &mut Unit) {
    let mut has_lost_objects = false;
    unit.objects.retain_mut(|object| {
        if !object.get("sops").is_some_and(Node::is_map) {
            return true;
        }
        let identity = [&["apiVersion"][..], &["kind"], &["metadata", "name"]];
        if identity.iter().any(|path| object.get_path(path).is_some_and(is_encrypted)) {
            has_lost_objects = true;
            return false;
        }
        object.remove("sops");
        let bytes_field = if object.get_str("kind") == Some("Secret") { "data" } else { "binaryData" };
        for entry in object.entries_mut() {
            let stand_in = if entry.name() == bytes_field { UNKNOWN_BYTES } else { UNKNOWN_TEXT };
            if let Some(masked) = mask(Some(&entry.key), &entry.value, stand_in, &mut unit.filled) {
                entry.value = masked;
            }
        }
        true
    });
    if has_lost_objects {
        unit.gaps.push(Gap::new(Cause::Encrypted, "an object is encrypted along with its kind or name"));
    }
}

fn mask(key: Option<&Node>, node: &Node, stand_in: &str, filled: &mut FilledValues) -> Option<Node> {
    if is_encrypted(node) {
        filled.record(key, node, Filled::Encrypted);
        return Some(Node::string(stand_in, node.span()));
    }
    let Ok(masked) = node.rewrite_children(|key, child| Ok::<_, Infallible>(mask(key, child, stand_in, filled)));
    masked
}

//! Refuses a schema whose references multiply, since checking a value against it cannot be interrupted.

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::support::limits;

/// The keywords whose schemas all apply to the same value.
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

pub fn is_excessive(root: &Json) -> bool {
    let mut costs = HashMap::default();
    let mut pending = vec![root];
    while let Some(schema) = pending.pop() {
        if cost(schema, root, &mut costs, 0) > limits::SCHEMA_CHECKS {
            return true;
        }
        pending.extend(
            schema
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.values())
                .chain(schema.as_array().into_iter().flatten()),
        );
    }
    false
}

/// How many schemas one value is checked against.
fn cost<'j>(schema: &'j Json, root: &'j Json, costs: &mut HashMap<&'j str, usize>, depth: usize) -> usize {
    let Some(fields) = schema.as_object() else { return 1 };
    if depth > limits::NESTING {
        return usize::MAX;
    }
    let mut sum: usize = 1;
    for inner in IN_PLACE.into_iter().filter_map(|keyword| fields.get(keyword)) {
        for inner in inner.as_array().map_or(std::slice::from_ref(inner), Vec::as_slice) {
            sum = sum.saturating_add(cost(inner, root, costs, depth + 1));
        }
    }
    let Some((_, pointer)) = fields.get("$ref").and_then(Json::as_str).and_then(|target| target.split_once('#')) else {
        return sum;
    };
    if !costs.contains_key(pointer) {
        // The validator itself stops at a circle.
        costs.insert(pointer, 1);
        let found = root.pointer(pointer).map_or(1, |target| cost(target, root, costs, depth + 1));
        costs.insert(pointer, found);
    }
    sum.saturating_add(costs[pointer])
}

//! When two values are equal, and which is less.

use std::cmp::Ordering;
use std::rc::Rc;

use super::budget::Budget;
use super::failure::{Failure, Outcome};
use super::value::{Data, Value};

fn incompatible<T>(left: &Value, right: &Value) -> Outcome<T> {
    Failure::of_value(format!("{} cannot be compared with {}", left.type_name(), right.type_name()))
}

/// For `lt` and its kin. A number from a values file is a float, and so cannot be compared with `1`.
pub fn order(left: &Value, right: &Value) -> Outcome<Option<Ordering>> {
    match (&left.data, &right.data) {
        (Data::Int(left) | Data::Long(left), Data::Int(right) | Data::Long(right)) => Ok(Some(left.cmp(right))),
        (Data::Float(left), Data::Float(right)) => Ok(left.partial_cmp(right)),
        (Data::Object(object), _) if object.kind().contains("int") => order(&object.plain(), right),
        (_, Data::Object(object)) if object.kind().contains("int") => order(left, &object.plain()),
        _ if left.as_str().is_some() && right.as_str().is_some() => Ok(Some(left.bytes().cmp(right.bytes()))),
        _ => incompatible(left, right),
    }
}

/// For `eq`.
pub fn is_equal(left: &Value, right: &Value) -> Outcome<bool> {
    match (&left.data, &right.data) {
        _ if left.is_nil() || right.is_nil() => Ok(left.is_nil() && right.is_nil()),
        (Data::Bool(left), Data::Bool(right)) => Ok(left == right),
        (Data::Object(left), Data::Object(right)) if left.kind() == "ptr" => Ok(Rc::ptr_eq(left, right)),
        _ => Ok(order(left, right)? == Some(Ordering::Equal)),
    }
}

/// For `deepEqual`, `has` and `uniq`. Values of different types differ.
pub fn is_deeply_equal(left: &Value, right: &Value, budget: &Budget, depth: usize) -> Outcome<bool> {
    let depth = budget.descend(depth)?;
    match (&left.data, &right.data) {
        _ if left.type_name() != right.type_name() => Ok(false),
        (Data::List(left), Data::List(right)) => {
            let mut is_same = (left.is_nil, left.items.len()) == (right.is_nil, right.items.len());
            for (left, right) in left.items.iter().zip(&right.items) {
                is_same = is_same && is_deeply_equal(left, right, budget, depth)?;
            }
            Ok(is_same)
        }
        (Data::Map(left), Data::Map(right)) if left.is_same(right) => Ok(true),
        (Data::Map(left), Data::Map(right)) => {
            let (left, right) = (left.entries(), right.entries());
            let mut is_same = left.keys().eq(right.keys());
            for (left, right) in left.values().zip(right.values()) {
                is_same = is_same && is_deeply_equal(left, right, budget, depth)?;
            }
            Ok(is_same)
        }
        (Data::Object(left), Data::Object(right)) => is_deeply_equal(&left.plain(), &right.plain(), budget, depth),
        _ => budget.scan(left.str().len()).and_then(|()| is_equal(left, right)),
    }
}

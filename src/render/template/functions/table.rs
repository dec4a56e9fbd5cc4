//! How a function is declared, and what Go checks before it calls one.

use crate::render::template::execute::blame;
use crate::render::template::failure::{Failure, Fault, Outcome};
use crate::render::template::machine::Machine;
use crate::render::template::value::{Data, Map, MapKind, Value};

/// How the origins of a function's arguments reach its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// It hands on values or parts of them, and itself says which it read.
    Moves,
    /// It reads its arguments whole, and marks its result itself.
    Marks,
    /// It reads them whole, and the result takes their origins.
    Derives,
    /// The same, but the result shows nothing of them.
    Hides,
}

type Call = fn(&mut Machine, &[Value]) -> Outcome<Value>;

pub struct Function {
    /// With a space between them.
    pub names: &'static str,
    /// A letter for each parameter: `a`ny, `s`tring, `i`nt, `f`loat, `b`ool or `m`ap. After a `*`, the last repeats.
    signature: &'static str,
    pub flow: Flow,
    pub call: Call,
}

pub const fn moves(names: &'static str, signature: &'static str, call: Call) -> Function {
    Function { names, signature, flow: Flow::Moves, call }
}

pub const fn marks(names: &'static str, signature: &'static str, call: Call) -> Function {
    Function { names, signature, flow: Flow::Marks, call }
}

pub const fn derives(names: &'static str, signature: &'static str, call: Call) -> Function {
    Function { names, signature, flow: Flow::Derives, call }
}

pub const fn hides(names: &'static str, signature: &'static str, call: Call) -> Function {
    Function { names, signature, flow: Flow::Hides, call }
}

pub fn give(value: impl Into<Value>) -> Outcome<Value> {
    Ok(value.into())
}

/// For an argument that the signature says is an int.
pub fn int(value: &Value) -> i64 {
    value.as_int().unwrap_or_default()
}

/// The only argument of a method.
pub fn string_argument(arguments: &[Value]) -> Outcome<&str> {
    match arguments {
        [only] => only.as_str().map_or_else(|| Failure::of_value("the method wants a string"), Ok),
        _ => Failure::of_template(format!("the method wants 1 argument, and gets {}", arguments.len())),
    }
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    pub fn check_count(&self, count: usize) -> Outcome<()> {
        let repeats = self.signature.ends_with('*');
        let wanted = self.signature.len() - if repeats { 2 } else { 0 };
        if count == wanted || (repeats && count > wanted) {
            return Ok(());
        }
        let (least, plural) = (if repeats { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
        Failure::of_template(format!("`{}` wants {least}{wanted} argument{plural}, and gets {count}", self.name()))
    }

    /// A constant takes the type that is wanted.
    pub fn accept(&self, position: usize, value: Value, is_constant: bool) -> Outcome<Value> {
        let letters = self.signature.trim_end_matches('*').as_bytes();
        let wanted = match (letters[position.min(letters.len() - 1)], &value.data) {
            (b'a', _)
            | (b's', Data::Text(_) | Data::Marked(_) | Data::Binary(_))
            | (b'i', Data::Int(_))
            | (b'f', Data::Float(_))
            | (b'b', Data::Bool(_)) => return Ok(value),
            (b'm', Data::Map(map)) if map.kind() != MapKind::Strings => return Ok(value),
            (b'm', Data::Absent) => return Ok(value.with(Data::Map(Map::default()))),
            (b'i', Data::Float(float)) if is_constant && float.fract() == 0.0 => return give(Data::Int(*float as i64)),
            (b'f', Data::Int(int)) if is_constant => return give(*int as f64),
            (b's', _) => "a string",
            (b'i', _) => "an int",
            (b'f', _) => "a float64",
            (b'b', _) => "a bool",
            _ => "a map",
        };
        let given = if value.is_nil() { "no value" } else { value.type_name() };
        let message = format!("`{}` wants {wanted} as argument {}, and gets {given}", self.name(), position + 1);
        Err(blame(Failure::new(Fault::Value, message), &value))
    }
}

//! `semver` and `semverCompare`.

use super::table::{Function, derives, give};
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::machine::Machine;
use crate::render::template::value::{Data, Object, Value};
use crate::render::template::version::{Constraints, Version};

pub const FUNCTIONS: &[Function] = &[
    derives("semver", "s", |_, given| {
        Ok(Value::object(Parsed { version: parse(&given[0])?, original: given[0].str().into() }))
    }),
    derives("semverCompare", "ss", |machine, given| {
        machine.budget.step(given[0].str().len())?;
        match Constraints::parse(given[0].str()) {
            Some(constraints) => give(constraints.allow(&parse(&given[1])?)),
            None => Failure::of_value("its first argument is no range of versions"),
        }
    }),
];

fn parse(value: &Value) -> Outcome<Version> {
    Version::parse(value.str()).map_or_else(|| Failure::of_value("what it is given is no semantic version"), Ok)
}

struct Parsed {
    version: Version,
    original: String,
}

impl Parsed {
    fn raised(&self, position: usize) -> Value {
        let mut numbers = self.version.numbers;
        // The release comes next after a prerelease.
        numbers[position] =
            numbers[position].wrapping_add(u64::from(position < 2 || self.version.prerelease.is_empty()));
        numbers[position + 1..].fill(0);
        let version = Version { numbers, ..Version::default() };
        let original = format!("{}{version}", if self.original.starts_with('v') { "v" } else { "" });
        Value::object(Self { version, original })
    }
}

impl Object for Parsed {
    fn type_name(&self) -> &'static str {
        "*semver.Version"
    }

    fn kind(&self) -> &'static str {
        "ptr"
    }

    fn member(&self, name: &str, arguments: &[Value], _: &mut Machine) -> Option<Outcome<Value>> {
        let number = |position: usize| Data::Long(self.version.numbers[position] as i64).into();
        let order = || Some(self.version.compare(&arguments.first()?.downcast::<Self>()?.version));
        Some(Ok(match name {
            "Major" => number(0),
            "Minor" => number(1),
            "Patch" => number(2),
            "IncMajor" => self.raised(0),
            "IncMinor" => self.raised(1),
            "IncPatch" => self.raised(2),
            "Prerelease" => self.version.prerelease.as_str().into(),
            "Metadata" => self.version.metadata.as_str().into(),
            "Original" => self.original.as_str().into(),
            "String" => self.plain(),
            "Compare" => Data::Int(order()? as i64).into(),
            "Equal" => order()?.is_eq().into(),
            "LessThan" => order()?.is_lt().into(),
            "LessThanEqual" => order()?.is_le().into(),
            "GreaterThan" => order()?.is_gt().into(),
            "GreaterThanEqual" => order()?.is_ge().into(),
            _ => return None,
        }))
    }

    fn plain(&self) -> Value {
        self.version.to_string().into()
    }
}

//! The functions that a template can call, one file for each subject.

mod casing;
mod crypto;
mod encoding;
mod helm;
mod helmfile;
mod lists;
mod logic;
mod maps;
mod math;
mod paths;
mod patterns;
mod stand_ins;
mod strings;
mod table;
mod time;
mod versions;

use std::sync::LazyLock;

use foldhash::HashMap;

pub use helm::{is_method_of_values, method_of_values};
pub use paths::base_name;
pub use paths::cleaned as cleaned_path;
pub use table::{Flow, Function, string_argument};

use crate::support::spelling;

static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let subjects = [
        casing::FUNCTIONS,
        crypto::FUNCTIONS,
        encoding::FUNCTIONS,
        helm::FUNCTIONS,
        lists::FUNCTIONS,
        logic::FUNCTIONS,
        maps::FUNCTIONS,
        math::FUNCTIONS,
        paths::FUNCTIONS,
        patterns::FUNCTIONS,
        stand_ins::FUNCTIONS,
        strings::FUNCTIONS,
        time::FUNCTIONS,
        versions::FUNCTIONS,
    ];
    subjects
        .into_iter()
        .flatten()
        .flat_map(|function| function.names.split(' ').map(move |name| (name, function)))
        .collect()
});

/// The program that runs a template. Each adds its own functions to Sprig's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Program {
    #[default]
    Helm,
    Helmfile,
}

pub fn named(name: &str, program: Program) -> Option<&'static Function> {
    if program == Program::Helm {
        return BY_NAME.get(name).copied();
    }
    let own = helmfile::FUNCTIONS.iter().find(|function| function.names.split(' ').any(|own| own == name));
    own.or_else(|| BY_NAME.get(if name == "sprigGet" { "get" } else { name }).copied())
}

/// For a name that no function has.
pub fn complaint_about(name: &str) -> String {
    let mut names: Vec<_> = BY_NAME.keys().copied().collect();
    names.sort_unstable();
    match spelling::closest(name, names) {
        _ if matches!(name, "Values" | "Release" | "Chart" | "Files") => {
            format!("`{name}` is no function; write `.{name}`")
        }
        Some(meant) => format!("no function is named `{name}`; did you mean `{meant}`?"),
        None => format!("no function is named `{name}`"),
    }
}

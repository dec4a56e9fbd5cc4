//! `kubeseer rules` and `kubeseer explain`.

use super::output;
use crate::diagnostic::Rule;
use crate::support::Error;

pub fn list() -> Result<(), Error> {
    let rules = Rule::all();
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
    output::print(|out| {
        rules.iter().try_for_each(|rule| {
            let switch = rule.checklist.map(|list| format!(" (--checklist {list})")).unwrap_or_default();
            writeln!(out, "{:width$}  {:10}  {}{switch}", rule.id, rule.stage, rule.summary())
        })
    })
}

pub fn explain(id: &str) -> Result<(), Error> {
    let id = Rule::id_in(id);
    let rule =
        Rule::with_id(id).ok_or_else(|| Error::new(format!("there is no rule `{id}`; {}", Rule::hint_for(id))))?;
    output::print(|out| out.write_all(rule.page.as_bytes()))
}

//! Applications of one name, of which an ApplicationSet makes one. Two that are written out are duplicate objects.

use foldhash::HashMap;

use super::argo::APPLICATION_SET;
use super::fields::{is_template, span_at, text};
use super::request::Request;
use crate::diagnostic::{Diagnostic, Severity};

/// `requests` are those of the entry points that one unit applies.
pub fn report_namesakes(requests: &mut [Request]) {
    const NAME: [&str; 2] = ["metadata", "name"];
    let mut first_of_name = HashMap::default();
    for Request { entry_point, unit, is_generated, .. } in requests {
        let name = text(entry_point, &NAME).filter(|name| !is_template(name));
        let Some(name) = name.filter(|_| entry_point.get_str("kind") == Some("Application")) else { continue };
        let own = (span_at(entry_point, &NAME), *is_generated);
        let (first, is_first_generated) =
            *first_of_name.entry((text(entry_point, &["metadata", "namespace"]), name)).or_insert(own);
        if first != own.0 && (is_first_generated || *is_generated) {
            let message = format!("two Applications get the name {name}");
            let warning = Diagnostic::new(&APPLICATION_SET, Severity::Warning, own.0, message)
                .with_related(first, "the other one")
                .with_symptom("there is only one Application, and its two owners fight over it")
                .with_help("give one of them another name, or exclude it from the generator");
            unit.diagnostics.push(warning);
        }
    }
}

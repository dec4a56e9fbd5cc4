//! The checks of one value: what OpenAPI can say about it, and the rules that a schema adds.

use serde_json::Value;

use super::cel::{Evaluation, Failure, Val};
use super::decode::fits;
use super::structural::{CelRule, Constraint, Rule};
use super::{Breach, Problem, Schema, Validation, formats};
use crate::support::spelling;
use crate::support::wording::{counted, listed};
use crate::yaml::Node;
const ACCORDING_TO_THE_CRD: &str = "`kubectl explain` describes what the field takes";

impl Validation<'_> {
    /// The first fault is enough, since the others often follow from it.
    pub(super) fn check_value(&mut self, schema: &Schema, node: &Node) -> Result<(), Problem> {
        schema.constraints.iter().try_for_each(|constraint| self.check(constraint, schema, node))?;
        match (schema.format.as_deref(), node.as_str()) {
            (Some(format), Some(text)) => formats::check(format, text)
                .map_err(|wanted| Breach::new(node, format!("must be {wanted}"), format!("write {wanted}")).into()),
            // The server does not enforce the formats of numbers, such as `int32`.
            _ => Ok(()),
        }
    }

    fn check(&mut self, constraint: &Constraint, schema: &Schema, node: &Node) -> Result<(), Breach> {
        let refuse = |fact: String, help: &str| Err(Breach::new(node, fact, help));
        let is_beyond = |bound: f64, is_exclusive: bool, sign: f64| {
            node.as_float().is_some_and(|number| (number - bound) * sign > 0.0 || (is_exclusive && number == bound))
        };
        match *constraint {
            Constraint::Enum(ref values) if !values.iter().any(|value| is_value(node, value)) => {
                if !(self.may_be_experimental() && node.as_str().is_some_and(|it| schema.experimental.contains(&it))) {
                    return Err(outside_enum(node, values));
                }
                self.unchecked = Some("a value is not in the standard channel; its CRD would settle it".into());
                Ok(())
            }
            Constraint::Size(of_type, least, most) if fits(node, of_type) => check_size(node, least, most),
            Constraint::Minimum { bound, is_exclusive } if is_beyond(bound, is_exclusive, -1.0) => {
                refuse(format!("must be {} {bound}", if is_exclusive { "above" } else { "at least" }), "raise it")
            }
            Constraint::Maximum { bound, is_exclusive } if is_beyond(bound, is_exclusive, 1.0) => {
                refuse(format!("must be {} {bound}", if is_exclusive { "below" } else { "at most" }), "lower it")
            }
            Constraint::MultipleOf(factor) if node.as_float().is_some_and(|it| !is_nearly_whole(it / factor)) => {
                refuse(format!("must be a multiple of {factor}"), "round it")
            }
            Constraint::Pattern(ref pattern) => match node.as_str().map(|text| pattern.is_match(text)) {
                Some(Some(false)) => refuse(format!("must match `{}`", pattern.source), ACCORDING_TO_THE_CRD),
                Some(None) => {
                    self.unchecked = Some(format!("the pattern `{}` cannot be compiled here", pattern.source));
                    Ok(())
                }
                _ => Ok(()),
            },
            Constraint::Syntax(passes, wanted) if node.as_str().is_some_and(|text| !passes(text)) => {
                let lower = node.text().unwrap_or_default().to_lowercase();
                let help =
                    if passes(&lower) { format!("write it in lower case: {lower}") } else { format!("write {wanted}") };
                refuse(format!("must be {wanted}"), &help)
            }
            Constraint::AllOf(ref all) => self.check_branches(all, node, all.len()..=all.len(), "fit all"),
            Constraint::AnyOf(ref all) => self.check_branches(all, node, 1..=all.len(), "fit one"),
            Constraint::OneOf(ref all) => self.check_branches(all, node, 1..=1, "fit exactly one"),
            Constraint::Not(ref one) => self.check_branches(std::slice::from_ref(one), node, 0..=0, "fit none"),
            _ => Ok(()),
        }
    }

    fn check_branches(
        &mut self,
        branches: &[Schema],
        node: &Node,
        allowed: std::ops::RangeInclusive<usize>,
        demand: &str,
    ) -> Result<(), Breach> {
        let passed: Option<usize> = branches.iter().map(|branch| self.passes(branch, node).map(usize::from)).sum();
        if passed.is_none() {
            self.unchecked = Some("a pattern of its CRD cannot be compiled here".into());
        }
        if passed.is_none_or(|passed| allowed.contains(&passed)) {
            return Ok(());
        }
        let by_fields = branches.iter().map(|it| (!it.required.is_empty()).then(|| it.required.join(" with ")));
        let help = match by_fields.collect::<Option<Vec<_>>>() {
            Some(forms) => format!("the forms are told apart by these fields: {}", listed(forms)),
            None => ACCORDING_TO_THE_CRD.into(),
        };
        Err(Breach::new(node, format!("must {demand} of the forms that its CRD lists"), help))
    }

    pub(super) fn breach_of(
        &mut self,
        rule: &Rule,
        schema: &Schema,
        node: &Node,
        old: Option<&Node>,
        is_unchanged: bool,
    ) -> Option<Breach> {
        match rule {
            Rule::Native(check) => (!is_unchanged).then(|| check(node).err())?,
            Rule::OnChange(check) => check(old.filter(|_| !is_unchanged)?, node).err(),
            Rule::Cel(rule) => {
                let is_about_change = rule.program.source.contains("oldSelf");
                let applies = if is_about_change { old.is_some() || rule.has_optional_old_self } else { !is_unchanged };
                applies.then(|| self.breach_of_cel(rule, schema, node, old))?
            }
        }
    }

    fn breach_of_cel(&mut self, rule: &CelRule, schema: &Schema, node: &Node, old: Option<&Node>) -> Option<Breach> {
        let mut run = Evaluation::new(node, &self.budget);
        run.bind("self", Val::of(node, Some(schema)));
        let old_self = old.map(|old| Val::of(old, Some(schema))).transpose();
        if rule.has_optional_old_self {
            run.bind("oldSelf", old_self.map(Val::optional));
        } else if let Some(old_self) = old_self.transpose() {
            run.bind("oldSelf", old_self);
        }
        let verdict = run.test(&rule.program);
        let read = run.take_reads();
        let fact = match verdict {
            Ok(true) => return None,
            Err(Failure::Unknown(reason)) => {
                self.unchecked = Some(format!("a rule of its CRD cannot be evaluated here: {reason}"));
                return None;
            }
            Err(Failure::Error(error)) => format!("makes a rule of its CRD fail with an error: {error}"),
            Ok(false) => {
                let computed = rule.message_program.as_ref().and_then(|program| run.text(program));
                let message = computed.or(rule.message.as_deref().map(String::from));
                format!("breaks a rule of its CRD: {}", message.unwrap_or_else(|| rule.program.on_one_line()))
            }
        };
        let mut breach = Breach::new(node, fact, format!("make this hold: {}", rule.program.on_one_line()));
        breach.related.extend(read.into_iter().filter(|&it| it != node.span()).map(|it| (it, "the rule reads this")));
        if let Some(old) = old.filter(|_| rule.program.source.contains("oldSelf")) {
            breach = breach.beside(old.span(), "the old value");
        }
        Some(breach.beside(rule.span, "the rule"))
    }
}

fn is_value(node: &Node, value: &Value) -> bool {
    match value {
        Value::String(text) => node.as_str() == Some(text),
        _ => node.to_json() == *value,
    }
}

fn is_nearly_whole(number: f64) -> bool {
    (number - number.round()).abs() <= (1e-9 * number.abs()).clamp(1e-9, 1e-3)
}

fn outside_enum(node: &Node, values: &[Value]) -> Breach {
    let words: Vec<_> = values.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), String::from)).collect();
    let shown = |word: &String| if word.is_empty() { "\"\"".into() } else { word.clone() };
    let fact = format!("must be one of {}", listed(words.iter().map(shown)));
    match node.as_str().and_then(|text| spelling::closest(text, &words)) {
        Some(meant) => {
            Breach { meant: Some(meant.clone()), ..Breach::new(node, fact, format!("did you mean `{meant}`?")) }
        }
        None => Breach::new(node, fact, "write one of these values"),
    }
}

fn check_size(node: &Node, least: usize, most: usize) -> Result<(), Breach> {
    let (size, unit) = match node {
        Node::Scalar { text, .. } => (text.chars().count(), "character"),
        Node::List { items, .. } => (items.len(), "item"),
        Node::Map { entries, .. } => (entries.iter().filter(|entry| !entry.value.is_null()).count(), "key"),
    };
    let (fact, help) = match size {
        0 if least == 1 => ("must not be empty".into(), "fill it in, or remove it if it is optional"),
        _ if size < least => (format!("must have at least {}, but has {size}", counted(least, unit)), "add to it"),
        _ if size > most => (format!("may have at most {}, but has {size}", counted(most, unit)), "shorten it"),
        _ => return Ok(()),
    };
    let breach = Breach::new(node, fact, help);
    let surplus = node.items().get(most).or_else(|| node.entries().get(most).map(|entry| &entry.value));
    Err(match surplus {
        Some(surplus) => breach.beside(surplus.span(), "the first that is too many"),
        None => breach,
    })
}

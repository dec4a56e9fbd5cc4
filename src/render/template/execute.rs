//! Runs the statements of a template.

use super::ast::{Arm, Block, Extent, Pipeline, Statement};
use super::budget::Budget;
use super::failure::{Failure, Fault, Outcome};
use super::functions::Program;
use super::machine::{Backing, Machine};
use super::text::{NO_VALUE, Text};
use super::value::{Data, STAND_IN_TEXT, Value};
use crate::source::{Doubt, Mark, Origin, Role, Span, mark_at};
use crate::support::limits;

pub struct Frame<'f, 's> {
    pub backing: &'f Backing<'s>,
    pub only_passes_on: bool,
    /// The position of its first variable.
    pub base: usize,
}

#[derive(PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
}

impl Machine<'_, '_> {
    pub(super) fn deeper(&mut self) -> Outcome<()> {
        self.depth += 1;
        if self.depth > limits::TEMPLATE_DEPTH {
            let message = format!("its calls and blocks nest past the limit of {} levels", limits::TEMPLATE_DEPTH);
            return Err(Failure::new(Fault::Limit, message));
        }
        self.budget.step(1)
    }

    fn span_of(&self, extent: Extent, frame: &Frame) -> Span {
        match frame.backing {
            Backing::File(file) => file.span(extent.range()),
            Backing::Value(_) => self.action,
        }
    }

    fn enter(&mut self, extent: Extent, frame: &Frame) {
        if let Backing::File(file) = frame.backing {
            self.action = file.span(extent.range());
            if !frame.only_passes_on {
                self.site = self.action;
            }
        }
    }

    pub(super) fn block(&mut self, block: &Block, dot: &Value, frame: &Frame, out: &mut Text) -> Outcome<Flow> {
        self.deeper()?;
        let mut flow = Flow::Next;
        for statement in block {
            self.budget.step(1)?;
            match statement {
                Statement::Text(extent) => self.copy(*extent, frame, out)?,
                Statement::Action(pipeline) => self.act(pipeline, dot, frame, out)?,
                Statement::Choice { arms, otherwise, whole } => {
                    flow = self.choose(arms, otherwise, *whole, dot, frame, out)?;
                }
                Statement::Range { over, body, otherwise, whole } => {
                    let value = with_known_type(self.value_of(over, dot, frame)?);
                    let outer = self.control;
                    self.control |= value.doubt.only(Doubt::STAND_IN);
                    if !self.repeat(over, &value, body, frame, out)? {
                        self.mark_skipped(&value, *whole, frame, out);
                        flow = self.block(otherwise, dot, frame, out)?;
                    }
                    self.control = outer;
                }
                Statement::Call { name, argument, at } => {
                    let argument = argument.as_ref().map(|pipeline| self.value_of(pipeline, dot, frame));
                    self.enter(*at, frame);
                    self.call(name, &argument.transpose()?.unwrap_or_default(), out)?;
                }
                Statement::Break => flow = Flow::Break,
                Statement::Continue => flow = Flow::Continue,
            }
            Budget::fit(out.bytes())?;
            if flow != Flow::Next {
                break;
            }
        }
        self.depth -= 1;
        Ok(flow)
    }

    fn copy(&self, extent: Extent, frame: &Frame, out: &mut Text) -> Outcome<()> {
        match frame.backing {
            Backing::File(file) => {
                let mark = Mark { template: file.span(extent.range()), role: Role::Literal, ..self.own_mark() };
                out.push(&file.text[extent.range()], mark);
            }
            Backing::Value(text) => out.append_part(text, extent.range()),
        }
        self.budget.allocate(extent.range().len() + size_of::<Mark>())
    }

    fn value_of(&mut self, pipeline: &Pipeline, dot: &Value, frame: &Frame) -> Outcome<Value> {
        self.enter(pipeline.at, frame);
        let mut outcome = self.pipeline(pipeline, dot, frame);
        // What an action inside a value makes belongs to that value.
        if let (Backing::Value(text), Err(failure)) = (frame.backing, &mut outcome) {
            failure.origin =
                mark_at(&text.marks, pipeline.at.start as usize).map_or(failure.origin, |mark| mark.origin);
        }
        outcome
    }

    fn act(&mut self, pipeline: &Pipeline, dot: &Value, frame: &Frame, out: &mut Text) -> Outcome<()> {
        let mut value = self.value_of(pipeline, dot, frame)?;
        if !pipeline.targets.is_empty() {
            return Ok(());
        }
        self.note_read_whole(&value, 0)?;
        if let Backing::Value(text) = frame.backing
            && !value.origin.is_some()
            && let Some(mark) = mark_at(&text.marks, pipeline.at.start as usize)
        {
            value.origin = mark.origin;
        }
        let before = out.bytes();
        if value.is_nil() {
            let is_unknown = value.doubt.has(Doubt::UNKNOWN) && self.host.program() == Program::Helmfile;
            out.push(if is_unknown { STAND_IN_TEXT } else { NO_VALUE }, self.mark_of(&value, Role::Printed));
        } else {
            self.print(&value, out)?;
        }
        self.budget.allocate(out.bytes() - before)
    }

    fn mark_skipped(&self, test: &Value, whole: Extent, frame: &Frame, out: &mut Text) {
        if test.doubt.has(Doubt::UNSET | Doubt::CLUSTER | Doubt::UNKNOWN) {
            let template = self.span_of(whole, frame);
            out.mark(Mark { template, origin: Origin::NONE, ..self.mark_of(test, Role::Skipped) });
        }
    }

    fn choose(
        &mut self,
        arms: &[Arm],
        otherwise: &Block,
        whole: Extent,
        dot: &Value,
        frame: &Frame,
        out: &mut Text,
    ) -> Outcome<Flow> {
        let outer = self.control;
        let mut chosen = (otherwise, None);
        for arm in arms {
            let test = self.value_of(&arm.test, dot, frame)?;
            self.control |= test.doubt.only(Doubt::CLUSTER);
            // Unknown text is taken to be there, but what a comparison makes of it is open.
            if matches!(test.data, Data::Bool(_)) || !test.is_true() {
                self.control |= test.doubt.only(Doubt::UNKNOWN);
            }
            if self.is_true(&test) {
                chosen = (&arm.body, arm.sets_dot.then_some(test));
                break;
            }
            self.mark_skipped(&test, whole, frame, out);
        }
        let flow = self.block(chosen.0, chosen.1.as_ref().unwrap_or(dot), frame, out)?;
        self.control = outer;
        Ok(flow)
    }

    /// Whether there was anything to go through.
    fn repeat(&mut self, over: &Pipeline, value: &Value, body: &Block, frame: &Frame, out: &mut Text) -> Outcome<bool> {
        let value = value.unwrapped();
        let rounds: Box<dyn Iterator<Item = (Value, Value)>> = match &value.data {
            Data::Absent | Data::Nil => return Ok(false),
            Data::List(list) => {
                Box::new((0..).zip(&list.items).map(|(index, item)| (Data::Int(index).into(), item_of(&value, item))))
            }
            Data::Map(map) => {
                self.budget.step(map.entries().len())?;
                Box::new(map.snapshot().into_iter().map(|(key, item)| {
                    (Value { data: Data::Text(key), origin: item.origin.of_key(), doubt: Doubt::NONE }, item)
                }))
            }
            Data::Int(count) if over.targets.len() < 2 => {
                Box::new((0..*count).map(|index| (Value::default(), Data::Int(index).into())))
            }
            Data::Long(count) if over.targets.len() < 2 => {
                Box::new((0..*count).map(|index| (Value::default(), Data::Long(index).into())))
            }
            _ => {
                let failure = Failure::new(Fault::Value, format!("`range` cannot go through a {}", value.kind()));
                return Err(blame(failure, &value));
            }
        };
        let mut has_run = false;
        for (key, mut item) in rounds {
            has_run = true;
            self.note_read(item.origin);
            if item.is_nil() {
                item.data = Data::Nil;
            }
            for (target, assigned) in over.targets.iter().rev().zip([&item, &key]) {
                self.assign(target, assigned, frame)?;
            }
            if self.block(body, &item, frame, out)? == Flow::Break {
                break;
            }
        }
        Ok(has_run)
    }
}

/// An item of a list that a function made comes from what the list came from.
pub fn item_of(list: &Value, item: &Value) -> Value {
    let origin = if item.origin.is_some() { item.origin } else { list.origin };
    Value { data: item.data.clone(), origin, doubt: item.doubt | list.doubt }
}

/// Names the value that an action failed on.
pub fn blame(mut failure: Box<Failure>, value: &Value) -> Box<Failure> {
    failure.doubt |= value.doubt | if value.is_nil() { Doubt::UNSET } else { Doubt::NONE };
    if value.origin.is_some() {
        failure.origin = value.origin;
    }
    failure
}

/// Text with an unknown part is no collection, unless that part is all of it.
fn with_known_type(mut value: Value) -> Value {
    if value.as_str().is_some_and(|text| !text.starts_with("${")) {
        value.doubt = value.doubt.without(Doubt::UNKNOWN);
    }
    value
}

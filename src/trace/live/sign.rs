//! One thing that one object's status says is wrong.

use super::reading::{Event, text};
use crate::diagnostic::{ShellCommand, Stage};
use crate::model::Object;
use crate::trace::status::Status;
use crate::yaml::Node;

pub struct Sign<'a> {
    pub stage: Stage,
    pub status: Status,
    pub object: &'a Object,
    pub reason: String,
    pub message: String,
    pub container: Option<&'a str>,
    /// The fields of the container, or else of the Pod, that may explain it, in the form of `Place::along`.
    /// Without any, the words of the message lead to one.
    pub fields: &'static [&'static str],
    /// The container has logs, and whether they are those of an earlier run.
    pub logs: Option<Logs>,
}

#[derive(Clone, Copy)]
pub enum Logs {
    Current,
    Previous,
}

impl<'a> Sign<'a> {
    pub fn new(stage: Stage, object: &'a Object, reason: &str, message: impl Into<String>) -> Self {
        let (reason, message) = (reason.to_owned(), message.into());
        Self { stage, status: Status::Fails, object, reason, message, container: None, fields: &[], logs: None }
    }

    pub fn of_condition(stage: Stage, object: &'a Object, condition: &Node) -> Self {
        let state = format!("{}={}", text(condition, &["type"]), text(condition, &["status"]));
        let or_state = |field| Some(text(condition, &[field])).filter(|own| !own.is_empty()).unwrap_or(&state);
        Self::new(stage, object, or_state("reason"), or_state("message"))
    }

    pub fn of_event(stage: Stage, object: &'a Object, event: Event<'a>) -> Self {
        Self { container: event.container(), ..Self::new(stage, object, event.reason(), event.message()) }
    }

    /// It may pass by itself, or has passed for now.
    pub fn at_risk(self) -> Self {
        self.failing_if(false)
    }

    pub fn failing_if(self, is_failure: bool) -> Self {
        Self { status: if is_failure { Status::Fails } else { Status::AtRisk }, ..self }
    }

    pub fn explained_by(self, fields: &'static [&'static str]) -> Self {
        Self { fields, ..self }
    }

    pub fn command(&self) -> ShellCommand {
        let Some((logs, container)) = self.logs.zip(self.container) else { return self.object.describe_command() };
        let command = self.object.kubectl("logs").word(&self.object.name).then("-c").word(container);
        match logs {
            Logs::Current => command,
            Logs::Previous => command.then("--previous"),
        }
    }
}

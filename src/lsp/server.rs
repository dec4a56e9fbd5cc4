//! The conversation with the editor.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use super::analysis::Settings;
use super::buffers::real_path_of;
use super::columns::ColumnUnit;
use super::cursor::{Cursor, files_at};
use super::findings::Published;
use super::places::Places;
use super::transport::{self, Event, Inbox};
use super::workspace::Workspace;
use super::{actions, hover, navigation, uri};
use crate::support::{Error, guard, workers};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// The pause between two looks at the disk is so many times as long as one takes.
const PAUSE_PER_LOOK: u32 = 100;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

type Question = fn(&Cursor, &mut Places, &Value) -> Value;
type Answer = Result<Value, (ErrorCode, &'static str)>;

struct Server<'a> {
    settings: Settings<'a>,
    inbox: Inbox,
    phase: Phase,
    unit: ColumnUnit,
    workspace: Workspace,
    published: Published,
    pause: Duration,
}

/// Returns whether the editor shut the server down before it left.
pub fn serve(settings: Settings) -> Result<bool, Error> {
    workers::stay();
    let (unit, workspace, published) = Default::default();
    let (inbox, phase, pause) = (Inbox::of_standard_input()?, Phase::Starting, SHORTEST_PAUSE);
    let mut server = Server { settings, inbox, phase, unit, workspace, published, pause };
    loop {
        let has_work = server.phase == Phase::Serving && server.workspace.is_stale;
        let event = match server.inbox.next(if has_work { Duration::ZERO } else { server.pause }) {
            Event::Message(Message::Notification(last)) if last.method == "exit" => Event::Closed,
            event => event,
        };
        if matches!(event, Event::Closed) {
            return Ok(server.phase == Phase::ShutDown);
        }
        if guard::contain(|| server.handle(event)).is_err() {
            transport::show_error("the server failed on one step, which is a bug");
        }
    }
}

impl Server<'_> {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Message(Message::Request(request)) => {
                let failure = Err((ErrorCode::InternalError, "kubeseer itself failed, which is a bug"));
                transport::send(match guard::contain(|| self.answer(&request)).unwrap_or(failure) {
                    Ok(result) => Response { id: request.id, response_result: Ok(result) },
                    Err((code, message)) => Response::new_err(request.id, code as i32, message.to_owned()),
                });
            }
            Event::Unreadable(Some(id)) => {
                transport::send(Response::new_err(id, ErrorCode::InvalidRequest as i32, "this is no request".into()));
            }
            Event::Unreadable(None) => transport::log("passed over a message that could not be read"),
            _ if self.phase != Phase::Serving => {}
            Event::Message(Message::Notification(notification)) => {
                if self.take_note(&notification).is_none() {
                    transport::log("passed over a notification that lacks a parameter");
                }
            }
            Event::Idle if self.workspace.is_stale => self.refresh(&self.inbox.watch_for_edits()),
            Event::Idle => self.look_at_disk(),
            Event::Message(Message::Response(_)) | Event::Closed => {}
        }
    }

    fn refresh(&mut self, has_newer_edit: &(dyn Fn() -> bool + Sync)) {
        self.workspace.refresh(self.settings, has_newer_edit);
        if !self.workspace.is_stale {
            self.published.update(&self.workspace, self.unit);
        }
    }

    fn look_at_disk(&mut self) {
        let start = Instant::now();
        self.workspace.is_stale |= self.workspace.has_disk_changed();
        self.pause = SHORTEST_PAUSE.max(start.elapsed() * PAUSE_PER_LOOK);
    }

    /// `None` if a parameter is missing.
    fn take_note(&mut self, Notification { method, params }: &Notification) -> Option<()> {
        let (document, workspace) = (&params["textDocument"], &mut self.workspace);
        let (uri, version) = (document["uri"].as_str(), document["version"].as_i64());
        match method.as_str() {
            "textDocument/didOpen" | "textDocument/didChange" => {
                let change = params["contentChanges"].as_array().and_then(|changes| changes.last());
                let whole = change.map_or(Some(document), |change| change["range"].is_null().then_some(change))?;
                workspace.is_stale |= workspace.buffers.set(uri?, version, whole["text"].as_str()?);
                workspace.is_stale =
                    workspace.is_stale || workspace.has_other_targets() || workspace.has_disk_changed();
                if !workspace.is_stale {
                    self.published.update(workspace, self.unit);
                }
            }
            "textDocument/didClose" => {
                workspace.buffers.close(uri?);
                workspace.is_stale = true;
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" | "workspace/didChangeConfiguration" => {
                workspace.is_stale = true;
            }
            "workspace/didChangeWorkspaceFolders" => {
                let removed = folders_in(&params["event"]["removed"]);
                workspace.folders.retain(|folder| !removed.contains(folder));
                workspace.folders.extend(folders_in(&params["event"]["added"]));
                workspace.is_stale = true;
            }
            _ => {}
        }
        Some(())
    }

    fn answer(&mut self, Request { id, method, params }: &Request) -> Answer {
        let question: Question = match (self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => return Ok(self.initialize(params)),
            (Phase::Starting, _) => return Err((ErrorCode::ServerNotInitialized, "`initialize` comes first")),
            (Phase::ShutDown, _) => return Err((ErrorCode::InvalidRequest, "the server is shut down")),
            (_, "initialize") => return Err((ErrorCode::InvalidRequest, "the server is initialized already")),
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                return Ok(Value::Null);
            }
            (_, "textDocument/codeAction") => actions::code_actions,
            (_, "textDocument/hover") => hover::hover,
            (_, "textDocument/definition") => navigation::definition,
            (_, "textDocument/references") => navigation::references,
            _ => return Err((ErrorCode::MethodNotFound, "kubeseer does not offer this")),
        };
        if self.inbox.is_cancelled(id) {
            return Err((ErrorCode::RequestCanceled, "the editor cancelled it"));
        }
        self.ask(question, params)
    }

    fn ask(&mut self, question: Question, params: &Value) -> Answer {
        let invalid = (ErrorCode::InvalidParams, "a document and a place in it are needed");
        let uri = params["textDocument"]["uri"].as_str().ok_or(invalid)?;
        if self.workspace.is_stale {
            self.refresh(&|| false);
        }
        let Some(path) = real_path_of(uri) else { return Ok(Value::Null) };
        let Some(checked) = self.workspace.checked_for(&path) else { return Ok(Value::Null) };
        let Ok(analysis) = &checked.analysis else { return Ok(Value::Null) };
        let files = files_at(analysis.sources(), &path);
        let Some(&file) = files.first() else { return Ok(Value::Null) };
        let mut places = Places::new(analysis.sources(), &checked.target, &self.workspace.buffers, self.unit);
        let (_, columns) = places.file(file);
        let offset = |end: &str| columns.offset(params.get("position").unwrap_or(&params["range"][end])).ok_or(invalid);
        let selection = offset("start")?..offset("end")?;
        let cursor = Cursor { analysis, file: analysis.sources().file(file), path, files, selection };
        Ok(question(&cursor, &mut places, params))
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Serving;
        self.unit = ColumnUnit::choose(&params["capabilities"]["general"]["positionEncodings"]);
        self.workspace.folders = folders_in(&params["workspaceFolders"]);
        if self.workspace.folders.is_empty() {
            self.workspace.folders.extend(params["rootUri"].as_str().and_then(uri::path_of));
        }
        self.workspace.is_stale = true;
        const WHOLE_TEXT: u8 = 1;
        let capabilities = json!({
            "positionEncoding": self.unit.name(),
            "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT, "save": true},
            "codeActionProvider": {"codeActionKinds": [actions::QUICK_FIX]},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
        });
        json!({"capabilities": capabilities, "serverInfo": {"name": "kubeseer", "version": env!("CARGO_PKG_VERSION")}})
    }
}

fn folders_in(list: &Value) -> Vec<PathBuf> {
    list.as_array().into_iter().flatten().filter_map(|folder| uri::path_of(folder["uri"].as_str()?)).collect()
}

//! Messages in and out. The reader of `lsp-server` ends at the first bad message and quotes it, so this one frames them.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use lsp_server::{Message, Notification, RequestId};
use serde_json::{Value, json};

use crate::support::{Error, limits};

const LENGTH_HEADER: &str = "content-length:";
const LONGEST_HEADER: u64 = 4096;
/// Room for the largest file, with its escapes.
const LONGEST_MESSAGE: u64 = 4 * limits::FILE_BYTES;

pub enum Event {
    Message(Message),
    /// With the id of the request, if that much could be read.
    Unreadable(Option<RequestId>),
    Idle,
    Closed,
}

pub struct Inbox {
    receiver: Receiver<Event>,
    arrived: VecDeque<Event>,
    /// How many of the messages that are yet to be taken change a buffer.
    waiting_edits: Arc<AtomicUsize>,
}

impl Inbox {
    pub fn of_standard_input() -> Result<Self, Error> {
        let ((sender, receiver), waiting_edits) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
        let counter = waiting_edits.clone();
        let read_all = move || {
            let mut input = io::stdin().lock();
            while let Ok(Some(body)) = read_body(&mut input) {
                let event = parse(&body);
                counter.fetch_add(usize::from(is_edit(&event)), Ordering::Relaxed);
                if sender.send(event).is_err() {
                    break;
                }
            }
        };
        thread::Builder::new()
            .spawn(read_all)
            .map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        Ok(Self { receiver, arrived: VecDeque::new(), waiting_edits })
    }

    pub fn next(&mut self, patience: Duration) -> Event {
        let event = self.arrived.pop_front().unwrap_or_else(|| match self.receiver.recv_timeout(patience) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => Event::Idle,
            Err(RecvTimeoutError::Disconnected) => Event::Closed,
        });
        self.waiting_edits.fetch_sub(usize::from(is_edit(&event)), Ordering::Relaxed);
        event
    }

    /// Says at any time, and on any thread, whether a newer edit waits.
    pub fn watch_for_edits(&self) -> impl Fn() -> bool + Sync + use<> {
        let waiting_edits = self.waiting_edits.clone();
        move || waiting_edits.load(Ordering::Relaxed) > 0
    }

    pub fn is_cancelled(&mut self, id: &RequestId) -> bool {
        self.arrived.extend(self.receiver.try_iter());
        let id = json!(id);
        let cancels = |later: &Notification| later.method == "$/cancelRequest" && later.params["id"] == id;
        self.arrived.iter().filter_map(notification_in).any(cancels)
    }
}

fn notification_in(event: &Event) -> Option<&Notification> {
    match event {
        Event::Message(Message::Notification(notification)) => Some(notification),
        _ => None,
    }
}

fn is_edit(event: &Event) -> bool {
    notification_in(event).is_some_and(|notification| notification.method == "textDocument/didChange")
}

fn parse(body: &[u8]) -> Event {
    serde_json::from_slice(body).map(Event::Message).unwrap_or_else(|_| {
        let id = serde_json::from_slice::<Value>(body).ok().and_then(|json| json.get("id").cloned());
        Event::Unreadable(id.and_then(|id| serde_json::from_value(id).ok()))
    })
}

/// Passes over all that comes before the next header with a length. `None` at the end of the input.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(LONGEST_HEADER).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, number)) = line.rsplit_once(LENGTH_HEADER) {
            length = number.trim().parse().ok().filter(|length| *length <= LONGEST_MESSAGE);
            if length.is_none() {
                return Ok(Some(Vec::new()));
            }
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}

/// An editor that no longer listens has closed the input too, which ends the server.
pub fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify(method: &str, params: Value) {
    send(Notification { method: method.to_owned(), params });
}

pub fn show_error(text: &str) {
    notify("window/showMessage", json!({"type": 1, "message": format!("kubeseer: {text}")}));
}

pub fn log(text: &str) {
    notify("window/logMessage", json!({"type": 3, "message": text}));
}

//! An editor, as far as the server can tell.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::Message;
use serde_json::{Value, json};

use crate::project::{command_in, text};

/// Only so that a server that hangs fails its test.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Editor {
    pub server: Child,
    messages: Receiver<Value>,
    folder: PathBuf,
    requests: i64,
    pub buffers: BTreeMap<String, String>,
    /// By the name of the file.
    pub published: BTreeMap<String, Vec<Value>>,
    /// All that the server has sent.
    pub transcript: String,
}

impl Editor {
    /// It counts columns in characters, as `check` does.
    pub fn new(folder: &Path) -> Self {
        let mut editor = Self::start(folder, &[]);
        editor.initialize(json!({"general": {"positionEncodings": ["utf-32"]}}));
        editor
    }

    pub fn start(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = command_in(folder.parent().expect("a parent"), &[&["lsp"], arguments].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the server starts");
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().expect("a pipe")), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                let _ = sender.send(json!(message));
            }
        });
        let (requests, buffers, published, transcript) = Default::default();
        Self { server, messages, folder: folder.to_owned(), requests, buffers, published, transcript }
    }

    pub fn initialize(&mut self, capabilities: Value) -> Value {
        let answer = self.request("initialize", json!({"rootUri": self.uri(""), "capabilities": capabilities}));
        self.notify("initialized", json!({}));
        answer
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.folder.display())
    }

    pub fn name_of(&self, uri: &Value) -> String {
        uri.as_str().and_then(|uri| uri.strip_prefix(&self.uri(""))).expect("a file of the folder").to_owned()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().expect("a pipe").write_all(bytes).expect("the server reads");
    }

    pub fn send(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE).expect("a message");
        self.transcript += &message.to_string();
        if message["method"] == "textDocument/publishDiagnostics" {
            let findings = message["params"]["diagnostics"].as_array().expect("a list").clone();
            self.published.insert(self.name_of(&message["params"]["uri"]), findings);
        }
        message
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == id).expect("a response")
    }

    pub fn text_of(&self, name: &str) -> String {
        let saved = || std::fs::read_to_string(self.folder.join(name)).unwrap_or_default();
        self.buffers.get(name).cloned().unwrap_or_else(saved)
    }

    /// Opens the file, or changes it.
    pub fn set(&mut self, name: &str, text: &str) {
        let (uri, version) = (self.uri(name), self.transcript.len());
        match self.buffers.insert(name.to_owned(), text.to_owned()) {
            None => {
                self.notify("textDocument/didOpen", json!({"textDocument": {"uri": uri, "version": 0, "text": text}}))
            }
            Some(_) => self.notify(
                "textDocument/didChange",
                json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]}),
            ),
        }
    }

    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = self.text_of(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.set(name, &text.replacen(old, new, 1));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Asks about the last character of the first `needle` in the file.
    pub fn ask(&mut self, method: &str, name: &str, needle: &str) -> Value {
        let text = self.text_of(name);
        let before = &text[..text.find(needle).expect("the text is there") + needle.len().saturating_sub(1)];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        let position = json!({"line": before.matches('\n').count(), "character": column});
        let mut params = json!({"textDocument": {"uri": self.uri(name)}, "context": {}});
        match method {
            "codeAction" => params["range"] = json!({"start": position, "end": position}),
            _ => params["position"] = position,
        }
        let response = self.request(&format!("textDocument/{method}"), params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    /// A question is answered only after the findings of all edits before it.
    pub fn settle(&mut self) {
        self.ask("hover", "no-such-file", "");
    }

    /// Each as `rule file:line`.
    pub fn findings(&mut self) -> Vec<String> {
        self.settle();
        let describe = |name: &str, finding: &Value| format!("{} {name}:{}", text(finding, "code"), line_of(finding));
        self.published.iter().flat_map(|(name, all)| all.iter().map(|finding| describe(name, finding))).collect()
    }
}

/// Counted from 1.
pub fn line_of(located: &Value) -> u64 {
    located["range"]["start"]["line"].as_u64().expect("a line") + 1
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

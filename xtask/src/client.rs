//! A small keep-alive HTTPS client for the API server.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: u64 = 256 << 20;

pub struct Client {
    agent: Agent,
    server: String,
    authorization: String,
}

pub struct Reply {
    pub status: u16,
    /// A body that is no JSON is kept as a string.
    pub body: Value,
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Why the server refused.
    pub fn message(&self) -> &str {
        self.body["message"].as_str().or(self.body.as_str()).unwrap_or_default()
    }

    /// The body, or the refusal as an error.
    pub fn accepted(self) -> Result<Value> {
        ensure!(self.is_success(), "the server answered {}: {}", self.status, self.message());
        Ok(self.body)
    }
}

impl Client {
    /// Trusts only the certificates in the file `authority`.
    pub fn new(server: &str, token: &str, authority: &Path) -> Result<Self> {
        let pem = fs::read(authority)?;
        let roots = parse_pem(&pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::from(roots)).build())
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(REQUEST_TIMEOUT))
            .build();
        Ok(Self { agent: config.into(), server: server.to_owned(), authorization: format!("Bearer {token}") })
    }

    /// Reads `path`; a refusal is an error.
    pub fn get(&self, path: &str) -> Result<Value> {
        self.request("GET", path, "application/json", Vec::new())?.accepted().with_context(|| format!("GET {path}"))
    }

    /// Sends a JSON body; a PATCH is a merge patch. A refusal is a `Reply` like any other.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<Reply> {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        self.request(method, path, content_type, serde_json::to_vec(body)?)
    }

    pub fn request(&self, method: &str, path: &str, content_type: &str, body: Vec<u8>) -> Result<Reply> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.server))
            .header("Authorization", &self.authorization)
            .header("Accept", "application/json")
            .header("Content-Type", content_type)
            .body(body)?;
        let mut response = self.agent.run(request).with_context(|| format!("{method} {path}"))?;
        let text = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_string()?;
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Ok(Reply { status: response.status().as_u16(), body })
    }
}

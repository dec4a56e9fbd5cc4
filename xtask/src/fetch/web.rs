//! A web server on loopback: plain files, those below `/private` behind a login, and git's own server below `/git`.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, thread};

use anyhow::{Context, Result};

pub const LOGIN: [&str; 2] = ["me", "pw"];
const AUTHORIZATION: &str = "Basic bWU6cHc=";

/// Gives its address. It runs until the program ends.
pub fn serve(root: &Path) -> Result<String> {
    let (listener, root) = (TcpListener::bind("127.0.0.1:0")?, root.to_owned());
    let address = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(answer(stream, &root))));
    Ok(address)
}

fn answer(mut stream: TcpStream, root: &Path) -> Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (method, rest) = head.first().and_then(|line| line.split_once(' ')).context("no request")?;
    let target = rest.split(' ').next().unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let fields: HashMap<String, &str> = fields.map(|(name, value)| (name.to_lowercase(), value)).collect();
    let field = |name: &str| fields.get(name).copied().unwrap_or_default();

    let (status, content) = if let Some(repository) = path.strip_prefix("/git") {
        let mut body = vec![0; field("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let mut backend = Command::new("git");
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).env("GIT_HTTP_EXPORT_ALL", "1");
        backend.envs([("REQUEST_METHOD", method), ("PATH_INFO", repository), ("QUERY_STRING", query)]);
        backend.envs([("CONTENT_TYPE", field("content-type")), ("GIT_PROTOCOL", field("git-protocol"))]);
        let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        child.stdin.take().context("no pipe")?.write_all(&body)?;
        let output = child.wait_with_output()?.stdout;
        (if output.starts_with(b"Status:") { "404 Not Found" } else { "200 OK" }, output)
    } else if path.starts_with("/private") && field("authorization") != AUTHORIZATION {
        ("401 Unauthorized", b"\r\n".to_vec())
    } else {
        match fs::read(root.join(path.trim_start_matches('/'))).ok().filter(|_| !path.contains("..")) {
            Some(bytes) => ("200 OK", [b"\r\n", &bytes[..]].concat()),
            None => ("404 Not Found", b"\r\n".to_vec()),
        }
    };
    write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n")?;
    Ok(stream.write_all(&content)?)
}

//! A headless Chromium, driven through chromedriver on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;

/// WebDriver's codes.
pub const TAB: &str = "\u{E004}";
pub const ENTER: &str = "\u{E007}";
const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
];

pub struct Browser {
    driver: Child,
    agent: Agent,
    /// The address of the session.
    address: String,
    profile: TempDir,
}

impl Browser {
    pub fn start() -> Result<Self> {
        let profile = tempfile::tempdir()?;
        let mut command = Command::new("chromedriver");
        let driver = command.arg("--port=0").stdout(Stdio::piped()).spawn().context("cannot start chromedriver")?;
        let settings = Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = settings.timeout_global(Some(Duration::from_secs(180))).build().into();
        let mut browser = Self { driver, agent, address: String::new(), profile };

        let mut lines = BufReader::new(browser.driver.stdout.take().context("no output")?).lines();
        let port_in =
            |line: String| line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok();
        let port = lines.by_ref().map_while(Result::ok).find_map(port_in).context("chromedriver names no port")?;
        std::thread::spawn(move || lines.map_while(Result::ok).for_each(drop));
        browser.address = format!("http://127.0.0.1:{port}/session");

        let mut flags = FLAGS.map(String::from).to_vec();
        flags.push(format!("--user-data-dir={}", browser.profile.path().display()));
        // Chromium refuses to start as root with its sandbox.
        if Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n") {
            flags.push("--no-sandbox".into());
        }
        let logs = json!({"browser": "ALL", "performance": "ALL"});
        let wishes = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": logs});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wishes}}))?;
        browser.address += &format!("/{}", session["sessionId"].as_str().context("no session")?);
        Ok(browser)
    }

    fn post(&self, path: &str, body: Value) -> Result<Value> {
        answer(
            self.agent
                .post(format!("{}{path}", self.address))
                .content_type("application/json")
                .send(body.to_string())?,
        )
    }

    fn get(&self, path: &str) -> Result<Value> {
        answer(self.agent.get(format!("{}{path}", self.address)).call()?)
    }

    /// A command of the DevTools protocol.
    pub fn tool(&self, command: &str, parameters: Value) -> Result<Value> {
        self.post("/goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    /// Fails if the page asks for anything else, or if the console has a complaint.
    pub fn open(&self, page: &Path) -> Result<()> {
        let log = |kind: &str| self.post("/se/log", json!({"type": kind}));
        self.post("/url", json!({"url": "about:blank"}))?;
        log("performance")?;
        let address = format!("file://{}", page.display());
        self.post("/url", json!({"url": address}))?;
        let mut requests = Vec::new();
        for entry in log("performance")?.as_array().into_iter().flatten() {
            let event: Value = serde_json::from_str(entry["message"].as_str().unwrap_or_default())?;
            let parameters = &event["message"]["params"];
            if event["message"]["method"] == "Network.requestWillBeSent" && parameters["documentURL"] == address {
                requests.push(parameters["request"]["url"].clone());
            }
        }
        ensure!(requests == [address], "the page makes these requests: {requests:?}");
        self.ensure_quiet_console()
    }

    pub fn ensure_quiet_console(&self) -> Result<()> {
        let console = self.post("/se/log", json!({"type": "browser"}))?;
        ensure!(console == json!([]), "the console says {console}");
        Ok(())
    }

    /// The paths of the elements that a CSS selector matches.
    fn find(&self, selector: &str) -> Result<Vec<String>> {
        let found = self.post("/elements", json!({"using": "css selector", "value": selector}))?;
        let ids = found.as_array().into_iter().flatten().filter_map(|element| element[ELEMENT_KEY].as_str());
        Ok(ids.map(|id| format!("/element/{id}")).collect())
    }

    fn first(&self, selector: &str) -> Result<String> {
        self.find(selector)?.into_iter().next().with_context(|| format!("nothing matches {selector}"))
    }

    pub fn count(&self, selector: &str) -> Result<usize> {
        Ok(self.find(selector)?.len())
    }

    pub fn count_visible(&self, selector: &str) -> Result<usize> {
        let is_visible = |element: &String| Ok(usize::from(self.get(&format!("{element}/displayed"))? == true));
        self.find(selector)?.iter().map(is_visible).sum()
    }

    /// `question` is WebDriver's, such as `text` or `css/color`.
    pub fn ask(&self, selector: &str, question: &str) -> Result<String> {
        let answer = self.get(&format!("{}/{question}", self.first(selector)?))?;
        Ok(answer.as_str().map_or_else(|| answer.to_string(), str::to_owned))
    }

    pub fn click(&self, selector: &str) -> Result<()> {
        self.post(&format!("{}/click", self.first(selector)?), json!({})).map(drop)
    }

    /// Presses a key for each character, wherever the focus is.
    pub fn press(&self, keys: &str) -> Result<()> {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.post("/actions", json!({"actions": [keyboard]})).map(drop)
    }

    pub fn tab_to(&self, selector: &str) -> Result<()> {
        for _ in 0..100 {
            self.press(TAB)?;
            if self.count(&format!("{selector}:focus-visible"))? > 0 {
                return Ok(());
            }
        }
        anyhow::bail!("the Tab key does not reach {selector}")
    }
}

fn answer(mut response: ureq::http::Response<ureq::Body>) -> Result<Value> {
    let mut body: Value = serde_json::from_reader(response.body_mut().as_reader())?;
    ensure!(response.status().is_success(), "chromedriver refuses: {}", body["value"]["message"]);
    Ok(body["value"].take())
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Ending the session ends the browser. Each step fails only when there is nothing left to end.
        let _ = self.agent.delete(&self.address).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

//! Uses the page of `--format html` in a real browser, as a reader would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::browser::{Browser, ENTER};
use crate::kubeseer::Kubeseer;

const MARKUP: &str = "</pre></script><img src=x onerror=alert(1)><b id=injected>\"&amp;";
const APPLICATIONS: usize = 5_000;

#[derive(clap::Args)]
pub struct PageArgs {
    #[command(flatten)]
    kubeseer: Kubeseer,
}

struct Bench {
    browser: Browser,
    binary: PathBuf,
    folder: tempfile::TempDir,
}

type Trial = fn(&Bench) -> Result<()>;

pub fn run(args: &PageArgs) -> Result<ExitCode> {
    let bench = Bench { browser: Browser::start()?, binary: args.kubeseer.binary()?, folder: tempfile::tempdir()? };
    bench.resize(1280)?;
    let trials: [(&str, Trial); 7] = [
        ("filters", filters),
        ("keyboard", keyboard),
        ("light and dark", light_and_dark),
        ("a narrow screen", narrow_screen),
        ("no scripts", no_scripts),
        ("text stays text", text_stays_text),
        ("10,000 objects", many_objects),
    ];
    for (name, trial) in trials {
        trial(&bench).and_then(|()| bench.browser.ensure_quiet_console()).context(name)?;
        println!("ok: {name}");
    }
    Ok(ExitCode::SUCCESS)
}

impl Bench {
    fn page_of(&self, project: &Path, arguments: &[&str]) -> Result<PathBuf> {
        let mut command = Command::new(&self.binary);
        let output = command.args(["check", "--format", "html"]).args(arguments).current_dir(project).output()?;
        ensure!(
            output.status.code() == Some(1),
            "kubeseer finds no error: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let page = self.folder.path().join("page.html");
        fs::write(&page, output.stdout)?;
        Ok(page)
    }

    fn page_with(&self, files: &[(&str, String)]) -> Result<PathBuf> {
        let project = tempfile::tempdir()?;
        for (name, text) in files {
            let path = project.path().join(name);
            fs::create_dir_all(path.parent().context("no folder")?)?;
            fs::write(path, text)?;
        }
        self.page_of(project.path(), &[])
    }

    /// It has an error at the probes stage, and one at the traffic stage.
    fn open_shop(&self) -> Result<&Browser> {
        let files =
            [("a/app.yaml", application("api", "web", "http")), ("b/app.yaml", application("cart", "http", "web"))];
        self.browser.open(&self.page_with(&files)?)?;
        Ok(&self.browser)
    }

    fn resize(&self, width: u32) -> Result<()> {
        let screen = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.browser.tool("Emulation.setDeviceMetricsOverride", screen).map(drop)
    }
}

/// A Deployment whose only port is `http`, and its Service.
fn application(name: &str, probed_port: &str, target_port: &str) -> String {
    let (metadata, labels) = (json!({"name": name, "namespace": "shop"}), json!({"app": name}));
    let (ports, probe) = (json!([{"name": "http", "containerPort": 80}]), json!({"httpGet": {"port": probed_port}}));
    let container = json!({"name": "main", "image": "main:1", "ports": ports, "readinessProbe": probe});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    let spec = json!({"selector": {"matchLabels": labels}, "template": template});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec});
    let spec = json!({"selector": labels, "ports": [{"port": 80, "targetPort": target_port}]});
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
    [deployment, service].map(|object| format!("---\n{}", serde_yaml::to_string(&object).unwrap_or_default())).concat()
}

fn filters(bench: &Bench) -> Result<()> {
    let browser = bench.open_shop()?;
    let stage_left = || {
        ensure!(browser.count_visible(".finding")? == 1 && browser.ask("output", "text")? == "1 of 2");
        browser.ask(".finding:not([hidden])", "attribute/data-stage")
    };
    ensure!(browser.count_visible(".finding")? == 2);
    browser.click("[name=severity] option:last-child")?;
    browser.click("[name=stage] option:last-child")?;
    ensure!(stage_left()? == "traffic");
    browser.click("[name=unit] option:nth-child(2)")?;
    ensure!(browser.count_visible(".finding")? == 0, "the filters hold together");
    browser.click("[name=stage] option:first-child")?;
    ensure!(stage_left()? == "probes");
    browser.click(".lane figcaption a")?;
    ensure!(browser.count_visible(".finding:target[data-stage=traffic]")? == 1, "a link gets past the filters");
    Ok(())
}

fn keyboard(bench: &Bench) -> Result<()> {
    let browser = bench.open_shop()?;
    browser.tab_to(".stages summary")?;
    ensure!(browser.count_visible(".stages dl")? == 0);
    browser.press(ENTER)?;
    ensure!(browser.ask(".stages dl", "text")?.contains("uses port web"));
    browser.tab_to(".stages td a")?;
    browser.press(ENTER)?;
    ensure!(browser.ask(".finding:target", "attribute/data-stage")? == "probes");
    browser.tab_to("[name=text]")?;
    browser.press(&format!("service CART{ENTER}"))?;
    ensure!(browser.count_visible(".finding")? == 1 && browser.count_visible("[data-stage=traffic]")? == 1);
    Ok(())
}

fn light_and_dark(bench: &Bench) -> Result<()> {
    let browser = bench.open_shop()?;
    let is_light = |property: &str| -> Result<bool> {
        let colour = browser.ask("body", &format!("css/{property}"))?;
        Ok(colour.split(['(', ',']).nth(1).context("no colour")?.parse::<u8>()? > 127)
    };
    for scheme in ["dark", "light"] {
        browser.tool(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        )?;
        ensure!((is_light("background-color")?, is_light("color")?) == (scheme == "light", scheme == "dark"));
    }
    Ok(())
}

fn narrow_screen(bench: &Bench) -> Result<()> {
    bench.resize(390)?;
    let width: u32 = bench.open_shop()?.ask("html", "property/scrollWidth")?.parse()?;
    ensure!(width <= 390, "the page is {width} pixels wide");
    bench.resize(1280)
}

fn no_scripts(bench: &Bench) -> Result<()> {
    bench.browser.tool("Emulation.setScriptExecutionDisabled", json!({"value": true}))?;
    let browser = bench.open_shop()?;
    ensure!(browser.count_visible("#filters")? == 0, "controls that do nothing are in view");
    ensure!(browser.count_visible(".stages tbody tr")? == 2 && browser.count_visible(".link.error circle")? == 1);
    browser.click(".stages td a")?;
    ensure!(browser.ask(".finding:target mark.primary", "text")? == "port: web");
    browser.tool("Emulation.setScriptExecutionDisabled", json!({"value": false})).map(drop)
}

fn text_stays_text(bench: &Bench) -> Result<()> {
    let browser = &bench.browser;
    browser.open(&bench.page_with(&[("<img src=y>\"/app.yaml", application(MARKUP, MARKUP, MARKUP))])?)?;
    ensure!(browser.count("img, #injected, [onerror]")? == 0 && browser.count("script")? == 1);
    for place in [".stages summary", ".box title", ".source pre"] {
        ensure!(browser.ask(place, "property/textContent")?.contains(MARKUP), "{place} has lost the text");
    }
    Ok(())
}

/// Prints its times, and holds them to no bound.
fn many_objects(bench: &Bench) -> Result<()> {
    let one = |number: usize| {
        application(&format!("app-{number}"), if number.is_multiple_of(3) { "web" } else { "http" }, "http")
    };
    let page = bench.page_with(&[("apps.yaml", (0..APPLICATIONS).map(one).collect())])?;
    let (browser, start) = (&bench.browser, Instant::now());
    browser.open(&page)?;
    println!("{} kB open in {:.1?}", fs::metadata(&page)?.len() / 1000, start.elapsed());
    ensure!(browser.count(".stages tbody tr")? == APPLICATIONS && browser.count(".lane")? == APPLICATIONS);
    let start = Instant::now();
    browser.click(".more > summary")?;
    ensure!(browser.count(".more[open]")? == 1);
    println!("all workloads unfold in {:.1?}", start.elapsed());
    browser.click("[name=text]")?;
    let start = Instant::now();
    browser.press("app-4998")?;
    ensure!(browser.ask("output", "text")? == "1 of 1667");
    println!("eight keys filter in {:.1?}", start.elapsed());
    Ok(())
}

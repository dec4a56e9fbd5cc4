//! Holds `kubeseer fetch` to a real chart repository, registry and git server, and what it then builds to Kustomize.

mod web;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::kubeseer::Kubeseer;

const TEMPLATE: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-{{ .Chart.Name }}\n\
                        data:\n  version: v{{ .Chart.Version }}\n";
const OBJECT: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: NAME\n";

#[derive(clap::Args)]
pub struct FetchArgs {
    #[command(flatten)]
    kubeseer: Kubeseer,
}

struct Bench {
    folder: PathBuf,
    binary: PathBuf,
}

struct Registry(Child);

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn run(args: &FetchArgs) -> Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let bench = Bench { folder: folder.path().to_owned(), binary: args.kubeseer.binary()? };
    let web = web::serve(&bench.folder.join("www"))?;
    let (_registry, registry) = bench.start_registry()?;
    let digest = bench.publish_charts(&web, &registry)?;
    let commit = bench.publish_repository(&web)?;

    let chart = |repository: &str, version: &str| {
        format!("helmCharts: [{{name: web, repo: '{repository}', version: '{version}'}}]")
    };
    let base = |address: &str| format!("namePrefix: a-\nresources: ['{web}/{address}']");
    let as_kustomize = [
        chart(&format!("{web}/charts"), "1.0.0"),
        chart(&format!("{web}/charts/"), "^1.0"),
        chart(&format!("{web}/charts"), ""),
        base("git/base.git//app?ref=v1.0.0"),
        base(&format!("git/base.git/app?ref={commit}")),
        base("git/base/app"),
        base("file.yaml") + &format!("\ncomponents: ['{web}/git/base.git//part?ref=main']"),
    ];
    // Kustomize reaches none of these: they take plain HTTP to a registry, a login, or a server with no git.
    let oci = format!("oci://{registry}/charts");
    let by_words = [
        (chart(&oci, "1.0.0"), "v1.0.0"),
        (chart(&oci, ">=1.0.0 <2.0.0"), "v1.1.0"),
        (chart(&oci, ""), "v2.0.0"),
        (chart(&oci, &format!("stable@{digest}")), "v1.1.0"),
        (chart(&oci, &digest), "v1.1.0"),
        (chart(&oci, &format!("1.1.0@{digest}")), "v1.1.0"),
        (chart(&format!("{web}/private"), "1.1.0"), "v1.1.0"),
        (base("base.git//app?ref=v1.0.0"), "a-base"),
    ];
    let absent = [
        chart(&format!("{web}/charts"), "3.0.0"),
        chart(&oci, &format!("sha256:{}", "0".repeat(64))),
        base("git/base.git//app?ref=absent"),
        base(&format!("git/base.git//app?ref={}", "1".repeat(40))),
        base("absent.yaml"),
        chart(&oci, "stable"),
    ];
    let mut outcomes = Vec::new();
    for kustomization in &as_kustomize {
        let agrees = |ours: String| {
            let real = bench.output("kustomize", &["build", "--enable-helm", "project"])?;
            ensure!(objects(&ours)? == objects(&real)?, "kustomize prints\n{real}and kubeseer\n{ours}");
            Ok(())
        };
        outcomes.push((kustomization, bench.fetch_and_render(kustomization).and_then(agrees)));
    }
    for (kustomization, words) in &by_words {
        let holds = |ours: String| ours.contains(words).then_some(()).with_context(|| format!("no {words} in\n{ours}"));
        outcomes.push((kustomization, bench.fetch_and_render(kustomization).and_then(holds)));
    }
    for kustomization in &absent {
        let complaint = bench.fetch_and_render(kustomization).err().map(|error| error.to_string()).unwrap_or_default();
        let is_told = complaint.contains("cannot fetch") && complaint.contains("status: 2");
        outcomes.push((kustomization, is_told.then_some(()).with_context(|| format!("no refusal: {complaint}"))));
    }
    let failures: Vec<_> =
        outcomes.iter().filter_map(|(case, outcome)| Some((case, outcome.as_ref().err()?))).collect();
    failures.iter().for_each(|(kustomization, error)| println!("{kustomization}\n  {error:#}"));
    println!("{} of {} sources are fetched as they should be", outcomes.len() - failures.len(), outcomes.len());
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Bench {
    /// With a home of its own and no proxy, so that it neither uses nor changes anything of the user's.
    fn output(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Result<String> {
        let program = program.as_ref();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).env_clear().env("HOME", self.folder.join("home"));
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("GIT_CONFIG_NOSYSTEM", "1");
        let output = command.output().with_context(|| format!("cannot start {}", program.display()))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} {arguments:?}, {}: {complaint}", program.display(), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::write(path, text)?)
    }

    fn fetch_and_render(&self, kustomization: &str) -> Result<String> {
        for stale in ["project", "home/.cache/kubeseer"] {
            let _ = fs::remove_dir_all(self.folder.join(stale));
        }
        self.write("project/kustomization.yaml", kustomization)?;
        self.write("project/.kubeseer.yaml", "")?;
        self.output(&self.binary, &["fetch", "project"])?;
        self.output(&self.binary, &["render", "project"])
    }

    fn start_registry(&self) -> Result<(Registry, String)> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let storage = format!("{{filesystem: {{rootdirectory: '{}'}}}}", self.folder.join("registry").display());
        self.write("registry.yaml", &format!("version: 0.1\nstorage: {storage}\nhttp: {{addr: '{address}'}}\n"))?;
        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(self.folder.join("registry.yaml")).stdout(Stdio::null()).stderr(Stdio::null());
        let registry = Registry(command.spawn().context("cannot start docker-registry")?);
        for _ in 0..600 {
            if TcpStream::connect(&address).is_ok() {
                return Ok((registry, address));
            }
            sleep(Duration::from_millis(100));
        }
        bail!("docker-registry does not listen on {address}")
    }

    /// Gives the digest of 1.1.0, which also has the tag `stable`.
    fn publish_charts(&self, web: &str, registry: &str) -> Result<String> {
        self.write("web/templates/a.yaml", TEMPLATE)?;
        self.write("web/values.yaml", "{}\n")?;
        for version in ["1.0.0", "1.1.0", "2.0.0"] {
            self.write("web/Chart.yaml", &format!("apiVersion: v2\nname: web\nversion: {version}\n"))?;
            for folder in ["www/charts", "www/private"] {
                self.output("helm", &["package", "web", "--destination", folder])?;
            }
            let archive = format!("www/charts/web-{version}.tgz");
            self.output("helm", &["push", "--plain-http", &archive, &format!("oci://{registry}/charts")])?;
        }
        for folder in ["www/charts", "www/private"] {
            self.output("helm", &["repo", "index", folder])?;
        }
        let (address, [user, password]) = (format!("{web}/private"), web::LOGIN);
        self.output("helm", &["repo", "add", "own", &address, "--username", user, "--password", password])?;

        let (manifests, kind) =
            (format!("http://{registry}/v2/charts/web/manifests"), "application/vnd.oci.image.manifest.v1+json");
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let manifest =
            agent.get(format!("{manifests}/1.1.0")).header("Accept", kind).call()?.into_body().read_to_vec()?;
        let tagged = agent.put(format!("{manifests}/stable")).header("Content-Type", kind).send(&manifest[..])?;
        Ok(tagged.headers().get("Docker-Content-Digest").context("no digest")?.to_str()?.to_owned())
    }

    /// Gives the commit of `v1.0.0`, which is not the last.
    fn publish_repository(&self, web: &str) -> Result<String> {
        let git = |arguments: &[&str]| {
            self.output("git", &[&["-C", "base", "-c", "user.name=a", "-c", "user.email=a@a.test"], arguments].concat())
        };
        self.write("www/file.yaml", &OBJECT.replace("NAME", "file"))?;
        self.write("base/common/a.yaml", &OBJECT.replace("NAME", "base"))?;
        self.write("base/common/kustomization.yaml", "resources: [a.yaml]\n")?;
        self.write("base/app/kustomization.yaml", &format!("resources: [../common, '{web}/file.yaml']\n"))?;
        git(&["init", "--initial-branch=main"])?;
        git(&["add", "--all"])?;
        git(&["commit", "--message=first"])?;
        git(&["tag", "--annotate", "--message=first", "v1.0.0"])?;
        self.write("base/common/a.yaml", &OBJECT.replace("NAME", "later"))?;
        self.write("base/part/kustomization.yaml", "kind: Component\nnameSuffix: -part\n")?;
        git(&["add", "--all"])?;
        git(&["commit", "--message=second"])?;
        self.output("git", &["clone", "--bare", "base", "www/base.git"])?;
        self.output("git", &["-C", "www/base.git", "update-server-info"])?;
        Ok(git(&["rev-parse", "HEAD^"])?.trim().to_owned())
    }
}

fn objects(text: &str) -> Result<Vec<Value>> {
    Ok(serde_yaml::Deserializer::from_str(text).map(Value::deserialize).collect::<Result<_, _>>()?)
}

//! A throwaway etcd and kube-apiserver on loopback. No controllers run unless a task spawns them.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::client::Client;

const HOST: &str = "127.0.0.1";
const START_TIMEOUT: Duration = Duration::from_secs(180);

#[derive(clap::Args)]
pub struct PlaneArgs {
    /// The API server's port; etcd takes the next two [default: free ones]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..65534))]
    port: Option<u16>,

    /// A kube-apiserver other than the one on PATH.
    #[arg(skip)]
    server: Option<String>,
}

impl PlaneArgs {
    pub fn with_server(&self, server: &Path) -> Result<Self> {
        Ok(Self { server: Some(std::path::absolute(server)?.display().to_string()), ..*self })
    }
}

/// Running servers. Dropping this ends them and removes their files.
pub struct Plane {
    pub client: Client,
    programs: Programs,
}

impl Plane {
    /// Starts the servers found on PATH and waits until they answer. `extra_flags` go to kube-apiserver.
    pub fn start(args: &PlaneArgs, extra_flags: &[&str]) -> Result<Self> {
        let [api_port, store_port, peer_port] = ports(args.port)?;
        let (server, store) = (format!("https://{HOST}:{api_port}"), format!("http://{HOST}:{store_port}"));
        let mut programs = Programs { running: Vec::new(), folder: TempDir::new()? };
        let folder = programs.folder.path().to_owned();
        let authority = folder.join("certs/apiserver.crt");
        let token = write_credentials(&folder, &server, &authority)?;

        programs.spawn(
            "etcd",
            &[
                "--data-dir=etcd",
                "--unsafe-no-fsync",
                &format!("--listen-client-urls={store}"),
                &format!("--advertise-client-urls={store}"),
                &format!("--listen-peer-urls=http://{HOST}:{peer_port}"),
            ],
        )?;
        let flags = [
            &format!("--etcd-servers={store}"),
            "--cert-dir=certs",
            &format!("--bind-address={HOST}"),
            &format!("--secure-port={api_port}"),
            // Without a default route the address cannot be guessed, and the reconciler refuses a loopback one.
            &format!("--advertise-address={HOST}"),
            "--endpoint-reconciler-type=none",
            "--token-auth-file=tokens.csv",
            &format!("--service-account-issuer={server}"),
            "--service-account-key-file=service-account.key",
            "--service-account-signing-key-file=service-account.key",
            // These three make it answer as a usual cluster does.
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/12",
            "--allow-privileged",
        ];
        programs.spawn(args.server.as_deref().unwrap_or("kube-apiserver"), &[&flags, extra_flags].concat())?;

        let began = Instant::now();
        loop {
            programs.ensure_running()?;
            // The server writes its certificate while it starts.
            if let Ok(client) = Client::new(&server, &token, &authority)
                && ["/readyz", "/api/v1/namespaces/default"].iter().all(|path| client.get(path).is_ok())
            {
                return Ok(Self { client, programs });
            }
            ensure!(began.elapsed() < START_TIMEOUT, "the API server was not ready after {START_TIMEOUT:?}");
            sleep(Duration::from_millis(200));
        }
    }

    /// An administrator's kubeconfig, for other programs.
    pub fn kubeconfig(&self) -> PathBuf {
        self.programs.folder.path().join("kubeconfig")
    }

    /// Starts a further program, such as the scheduler, that ends with the plane.
    pub fn spawn(&mut self, program: &str, flags: &[&str]) -> Result<()> {
        self.programs.spawn(program, flags)
    }

    /// The server's version as `--kube-version` takes it, such as `1.34`.
    pub fn version(&self) -> Result<String> {
        let version = self.client.get("/version")?;
        let git_version = version["gitVersion"].as_str().context("the server did not give its version")?;
        Ok(git_version.trim_start_matches('v').split('.').take(2).collect::<Vec<_>>().join("."))
    }
}

pub fn serve(args: &PlaneArgs) -> Result<ExitCode> {
    let plane = Plane::start(args, &[])?;
    println!("export KUBECONFIG={}", plane.kubeconfig().display());
    eprintln!("Kubernetes {} is ready; press Enter to stop it", plane.version()?);
    std::io::stdin().read_line(&mut String::new())?;
    Ok(ExitCode::SUCCESS)
}

/// Child processes, and the folder that they work and log in.
struct Programs {
    running: Vec<(String, Child)>,
    folder: TempDir,
}

impl Programs {
    fn log(&self, program: &str) -> PathBuf {
        self.folder.path().join(format!("{}.log", program.rsplit('/').next().unwrap_or(program)))
    }

    fn spawn(&mut self, program: &str, flags: &[&str]) -> Result<()> {
        let log = File::create(self.log(program))?;
        let child = Command::new(program)
            .args(flags)
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .with_context(|| format!("cannot start {program}; is it on PATH?"))?;
        self.running.push((program.to_owned(), child));
        Ok(())
    }

    fn ensure_running(&mut self) -> Result<()> {
        let ended =
            self.running.iter_mut().find_map(|(program, child)| Some((program.clone(), child.try_wait().ok()??)));
        let Some((program, status)) = ended else { return Ok(()) };
        let log = fs::read_to_string(self.log(&program))?;
        bail!("{program} ended ({status}): {}", log.lines().last().unwrap_or("its log is empty"))
    }
}

impl Drop for Programs {
    fn drop(&mut self) {
        for (_, child) in self.running.iter_mut().rev() {
            // Killing fails only when the program has ended already.
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

fn ports(first: Option<u16>) -> Result<[u16; 3]> {
    if let Some(first) = first {
        return Ok([first, first + 1, first + 2]);
    }
    // All three stay bound until the end, so that they differ.
    let bind = || TcpListener::bind((HOST, 0));
    let [api, store, peer] = [bind()?, bind()?, bind()?];
    Ok([api.local_addr()?.port(), store.local_addr()?.port(), peer.local_addr()?.port()])
}

/// Writes the signing key, the token file and a kubeconfig, and returns the administrator's token.
fn write_credentials(folder: &Path, server: &str, authority: &Path) -> Result<String> {
    let token = openssl(&["rand", "-hex", "16"])?.trim().to_owned();
    fs::write(folder.join("service-account.key"), openssl(&["genrsa", "2048"])?)?;
    fs::write(folder.join("tokens.csv"), format!("{token},admin,admin,system:masters\n"))?;
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "plane",
        "clusters": [{"name": "plane", "cluster": {"server": server, "certificate-authority": authority}}],
        "users": [{"name": "plane", "user": {"token": token}}],
        "contexts": [{"name": "plane", "context": {"cluster": "plane", "user": "plane"}}],
    });
    fs::write(folder.join("kubeconfig"), kubeconfig.to_string())?;
    Ok(token)
}

fn openssl(args: &[&str]) -> Result<String> {
    let output = Command::new("openssl").args(args).output().context("cannot start openssl; is it on PATH?")?;
    ensure!(output.status.success(), "openssl failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

//! Drives `kubeseer lsp` from a real Neovim, set up as the manual says.

use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};

use crate::kubeseer::Kubeseer;

const MANUAL: &str = include_str!("../../docs/editors.md");
const PATIENCE_MS: u32 = 30_000;

const CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  mode: fast\n";
const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: web
    image: example.com/web:1.0
    env: [{name: A, value: zoë😀}, {name: B, valueFrom: {configMapKeyRef: {name: settings, key: mode}}}]
    ports: [{containerPort: 80, protocol: tcp}]
";
const FILES: [(&str, &str); 4] = [
    (".kubeseer.yaml", "version: 1\n"),
    ("kustomization.yaml", "namePrefix: prod-\nresources: [config.yaml, pod.yaml]\n"),
    ("config.yaml", CONFIG),
    ("pod.yaml", POD),
];

/// Each finding as its rule and the text that Neovim underlines.
const FINDINGS: &str = "luaeval('vim.diagnostic.get()')\
    ->map({_, d -> d.code . ' at ' . getbufoneline(d.bufnr, d.lnum + 1)[d.col : d.end_col - 1]})->join(', ')";
const PLACE: &str = "expand('%:t') . ':' . line('.')";
const POPUP: &str = "getbufline(winbufnr(get(b:, 'lsp_floating_preview', -1)), 1, '$')->join(' ')";

/// What a user does, what they then look at, and what it must come to hold.
const STEPS: [(&str, &str, &str); 8] = [
    ("edit pod.yaml", FINDINGS, "invalid-value at protocol: tcp"),
    (
        "call search('tcp') | lua vim.lsp.buf.code_action({apply = true, filter = function(a) return a.isPreferred end})",
        "getline(9)",
        "protocol: TCP}",
    ),
    ("call search('settings') | lua vim.lsp.buf.hover()", POPUP, "configMapKeyRef.name: prod-settings"),
    ("call search('mode') | lua vim.lsp.buf.definition()", PLACE, "config.yaml:5"),
    (
        "lua vim.lsp.buf.references({includeDeclaration = false})",
        "getqflist()->map({_, q -> q.text})->join()",
        "key: mode",
    ),
    ("cclose | buffer config.yaml | %substitute/mode/mood/", FINDINGS, "missing-config-key at key: mode"),
    (
        "buffer pod.yaml | lua vim.lsp.buf.code_action({apply = true, filter = function(a) return a.title:find('^Ignore') end})",
        "getline(8)",
        "}}}] # kubeseer: ignore[missing-config-key]",
    ),
    (
        "call writefile(['resources: [new.yaml]'], 'kustomization.yaml') | edit new.yaml | call setline(1, ['apiVersion: v1', 'kind: Namespace', 'metadata: {name: a}', 'spek: {}'])",
        FINDINGS,
        "unknown-field at spek",
    ),
];

#[derive(clap::Args)]
pub struct EditorArgs {
    #[command(flatten)]
    kubeseer: Kubeseer,
}

pub fn run(args: &EditorArgs) -> Result<ExitCode> {
    let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    FILES.iter().try_for_each(|(name, text)| fs::write(project.path().join(name), text))?;
    let setup = MANUAL.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next());
    fs::write(home.path().join("init.lua"), setup.context("the manual has no set-up for Neovim")?)?;
    let mut commands = String::new();
    for (action, view, expected) in STEPS {
        commands += &format!("{action}\ncall wait({PATIENCE_MS}, {{-> stridx({view}, '{expected}') >= 0}}, 20)\n");
        commands += &format!("call writefile([{view}], $HOME . '/seen', 'a')\n");
    }
    fs::write(home.path().join("steps.vim"), commands)?;

    let (binary, path) = (args.kubeseer.binary()?, env::var_os("PATH").unwrap_or_default());
    let folders = binary.parent().map(Into::into).into_iter().chain(env::split_paths(&path));
    let output = Command::new("nvim")
        .args(["--headless", "--clean", "-n", "-c", "luafile ~/init.lua", "-c", "source ~/steps.vim", "-c", "quitall!"])
        .envs(["HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"].map(|name| (name, home.path())))
        .env("PATH", env::join_paths(folders)?)
        .current_dir(project.path())
        .stdin(Stdio::null())
        .output()
        .context("cannot start nvim")?;

    let seen = fs::read_to_string(home.path().join("seen")).unwrap_or_default();
    let (mut lines, mut failed) = (seen.lines(), 0);
    for (action, _, expected) in STEPS {
        let line = lines.next().unwrap_or_default();
        if !line.contains(expected) {
            failed += 1;
            println!("{action}\n  expected: {expected}\n  seen:     {line}");
        }
    }
    if failed > 0 {
        println!("{}", String::from_utf8_lossy(&output.stderr));
    }
    println!("{} of {} steps in Neovim gave what was expected", STEPS.len() - failed, STEPS.len());
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

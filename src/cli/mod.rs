//! The command line: arguments in, exit status out.

mod check;
mod completions;
mod diff;
mod fetch;
mod files;
mod inputs;
mod lsp;
mod output;
mod progress;
mod render;
mod rules;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::report::printable;
use crate::support::{Error, guard, workers};

const EXAMPLES: &str = "\
Examples:
  kubeseer check                               everything below this folder
  kubeseer fetch                               first get the charts and remote bases that it names
  kubeseer check --cluster nodes.yaml deploy/  also whether the Pods fit these Nodes
  helm template ./chart | kubeseer check -     what another tool rendered
  kubeseer check --since origin/main           only what this branch introduces
  kubeseer diff --since origin/main            what it deletes, restarts and changes
  kubeseer trace --workload api                one workload, from its file to a request
  kubeseer explain replicas-fight-hpa          why a rule exists, with examples

Exit status: 0 passed, 1 findings, 2 could not run.";

/// Predicts how Kubernetes manifests will fail after `kubectl apply`, with no cluster and no network.
#[derive(Parser)]
#[command(name = "kubeseer", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Report what will fail, at which stage and on which line
    #[command(after_help = EXAMPLES)]
    Check(Box<check::Arguments>),
    /// Put the charts and remote bases that the files name into the cache. No other command uses the network
    Fetch(Box<fetch::Arguments>),
    /// Show what a change does to the rendered objects: deletions, restarts, versions and fields
    Diff(Box<diff::Arguments>),
    /// Show each workload's way through the stages: passed, fails here, or not known
    Trace(Box<trace::Arguments>),
    /// Print the objects of a kustomization, a unit or a cluster
    Render(Box<render::Arguments>),
    /// Say for each file which unit checks it, or why it is skipped
    Files(Box<files::Arguments>),
    /// Serve an editor: a language server on standard input and output
    Lsp(Box<lsp::Arguments>),
    /// List the rules
    Rules,
    /// Print the page of one rule
    Explain {
        /// An id that `kubeseer rules` lists
        rule: String,
    },
    /// Print a script that completes commands and arguments in a shell
    Completions { shell: clap_complete::Shell },
}

/// The `kubeseer` program: reads the arguments of the process and writes to its standard streams.
pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    workers::prepare();
    let own_fault = |panic| Err(Error::new(format!("kubeseer itself failed, which is a bug: {panic}")));
    match guard::contain(|| run(command)).unwrap_or_else(own_fault) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            output::complain(&printable(&error.to_string()));
            ExitCode::from(2)
        }
    }
}

/// Returns whether the command passed.
fn run(command: Command) -> Result<bool, Error> {
    match command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Fetch(arguments) => fetch::run(&arguments).map(|()| true),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Trace(arguments) => trace::run(&arguments),
        Command::Render(arguments) => render::run(&arguments),
        Command::Files(arguments) => files::run(&arguments).map(|()| true),
        Command::Lsp(arguments) => lsp::run(&arguments),
        Command::Rules => rules::list().map(|()| true),
        Command::Explain { rule } => rules::explain(&rule).map(|()| true),
        Command::Completions { shell } => completions::print(shell, Arguments::command()).map(|()| true),
    }
}

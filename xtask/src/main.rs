//! Development tasks that need real Kubernetes programs. Run them as `cargo xtask TASK`.

mod admission;
mod browser;
mod client;
mod clusters;
mod editor;
mod fetch;
mod helm;
mod helmfile;
mod kubeseer;
mod operators;
mod page;
mod plane;
mod schemas;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(about = "Development tasks that need real Kubernetes programs on PATH")]
enum Task {
    /// Compare kubeseer with a real API server on mutated manifests
    Admission(admission::AdmissionArgs),
    /// Compare kubeseer with a real controller manager and scheduler on generated clusters
    Clusters(clusters::ClustersArgs),
    /// Fetch from a chart repository, a registry and a git server on loopback, and compare with kustomize
    Fetch(fetch::FetchArgs),
    /// Drive the language server from a real Neovim
    Editor(editor::EditorArgs),
    /// Compare kubeseer with the real helm on templates and charts
    Helm(helm::HelmArgs),
    /// Compare the recorded answers for helmfiles with the real helmfile
    Helmfile,
    /// Write the catalog of common operators' schemas. Needs the network, npm and tar
    Operators,
    /// Use the page of `--format html` in a headless Chromium. Needs chromedriver
    Page(page::PageArgs),
    /// Write the tables of built-in kinds and fields
    Schemas(schemas::SchemasArgs),
    /// Start a throwaway API server and keep it until Enter is pressed
    Serve(plane::PlaneArgs),
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::Admission(args) => admission::run(&args),
        Task::Clusters(args) => clusters::run(&args),
        Task::Fetch(args) => fetch::run(&args),
        Task::Editor(args) => editor::run(&args),
        Task::Helm(args) => helm::run(&args),
        Task::Helmfile => helmfile::run(),
        Task::Operators => operators::run(),
        Task::Page(args) => page::run(&args),
        Task::Schemas(args) => schemas::run(&args),
        Task::Serve(args) => plane::serve(&args),
    }
}

//! Writes `src/schema/tables.rs`: the kinds and fields of every known Kubernetes version.

mod catalog;
mod emit;
mod from_crate;
mod from_server;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use self::catalog::Catalog;
use crate::plane::PlaneArgs;

#[derive(clap::Args)]
pub struct SchemasArgs {
    /// A kube-apiserver binary for each version that has one. The k8s-openapi crate supplies the other versions
    #[arg(required = true, value_name = "KUBE_APISERVER")]
    servers: Vec<PathBuf>,

    #[command(flatten)]
    plane: PlaneArgs,
}

pub fn run(args: &SchemasArgs) -> Result<ExitCode> {
    let mut catalog = Catalog::default();
    for server in &args.servers {
        eprintln!("asking {}", server.display());
        from_server::read(&args.plane.with_server(server)?, &mut catalog)?;
    }
    from_crate::read(&mut catalog)?;
    let tables = Path::new(env!("CARGO_MANIFEST_DIR")).join("../src/schema/tables.rs");
    fs::write(tables, emit::tables(&catalog)?)?;
    Ok(ExitCode::SUCCESS)
}

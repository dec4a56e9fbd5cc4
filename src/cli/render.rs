//! `kubeseer render`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::output;
use crate::config::{self};
use crate::diagnostic::Diagnostic;
use crate::render::kustomize::{self, Builder, Restrictor};
use crate::report::{Location, printable};
use crate::source::{Disk, FileTree, Sources, repository_top};
use crate::support::Error;
use crate::support::wording::listed;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that holds a kustomization.yaml
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Which files a kustomization may read
    #[arg(long, value_enum, default_value_t, value_name = "RESTRICTOR")]
    load_restrictor: Restrictor,
}

/// Returns whether Kustomize would build it.
pub fn run(arguments: &Arguments) -> Result<bool, Error> {
    let here = std::env::current_dir().map_err(|error| Error::new(format!("the working directory: {error}")))?;
    let sources = Sources::default();
    let tree = FileTree::new(&sources, &Disk, &here);
    let folder = tree.absolute(&arguments.folder);
    let failure = |cause: &str| Error::new(format!("{}: {cause}", arguments.folder.display()));
    tree.filesystem.list(&folder).map_err(|error| failure(&tree.unreadable(&folder, &error).cause))?;
    let configuration = config::file::find(&tree);
    let roots = [configuration.as_deref().and_then(Path::parent), repository_top(&folder), Some(&here)];
    let builder =
        Builder::new(&tree, roots.into_iter().flatten().find(|root| folder.starts_with(root)).unwrap_or(&folder));
    builder.references(&folder).ok_or_else(|| failure("the folder has no kustomization.yaml"))?;

    let build = builder.build(&folder, arguments.load_restrictor);
    // There is nowhere left to report a failure to write these.
    let _ = build.diagnostics.iter().try_for_each(|it| write_finding(it, &sources, &mut io::stderr().lock()));
    output::print(|out| out.write_all(kustomize::print(&build.objects).as_bytes()))?;
    if build.has_failed() || build.gaps.is_empty() {
        return Ok(!build.has_failed());
    }
    Err(failure(&format!("the output is incomplete: {}", listed(build.gaps.iter().map(|gap| &gap.reason)))))
}

fn write_finding(diagnostic: &Diagnostic, sources: &Sources, out: &mut dyn Write) -> io::Result<()> {
    let Diagnostic { span, severity, stage, rule, message, .. } = diagnostic;
    writeln!(out, "{}: {severity}: {} [{stage}/{}]", Location::of(*span, sources), printable(message), rule.id)?;
    for related in &diagnostic.related {
        writeln!(out, "  {}: {}", Location::of(related.span, sources), printable(&related.message))?;
    }
    diagnostic.help.iter().try_for_each(|help| writeln!(out, "  help: {}", printable(help)))
}

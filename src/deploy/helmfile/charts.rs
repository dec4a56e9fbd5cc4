//! Where the chart of a release comes from.

use std::path::PathBuf;

use super::paths::{Lookup, Place, is_remote, locate};
use super::run::{Run, Step, Stopped};
use super::state::State;
use crate::deploy::fields::{is_on, items, text};
use crate::render::{Cause, RemoteChart};
use crate::yaml::{self, Dialect, Node};

pub enum ChartSource {
    /// A chart's folder or archive, or a folder with a kustomization or with manifests.
    Local(PathBuf),
    Remote {
        chart: RemoteChart,
        /// What the helmfile calls the repository. Empty for an address.
        alias: String,
    },
}

pub fn source(run: &mut Run, state: &State, release: &Node, chart: &Node, lookup: Lookup) -> Step<ChartSource> {
    let written = chart.text().unwrap_or_default().trim();
    let version = release.get("version");
    if run.is_unknown(chart.span()) {
        return Err(run.give_up(chart.span()));
    }
    let (repository, alias, name) = match written.split_once('/') {
        Some(("oci:", _)) => {
            let (repository, name) = written.rsplit_once('/').unwrap_or_default();
            (repository.to_owned(), "", name)
        }
        _ if is_remote(written) => {
            let address = written.split('?').next().unwrap_or_default();
            run.leave_gap(Cause::OtherRepository, format!("the chart {address} is not in this repository"));
            return Err(Stopped);
        }
        Some((alias, name)) if !is_local(run, state, written, alias) => {
            let (above, name) =
                name.rsplit_once('/').map_or((String::new(), name), |(above, name)| (format!("/{above}"), name));
            (address_of(run, state, alias).map(|address| address + &above).unwrap_or_default(), alias, name)
        }
        _ => {
            let found = run.find(chart, "chart", Lookup { handler: None, ..lookup })?;
            return found.and_then(|mut found| found.pop()).map(ChartSource::Local).ok_or(Stopped);
        }
    };
    let without_digest = |text: &'_ str| text.split('@').next().unwrap_or_default().trim().to_owned();
    let name = without_digest(name);
    let (name, tag) = name.split_once(':').unwrap_or((&name, ""));
    let mut wanted = version.and_then(Node::text).map_or(tag.to_owned(), without_digest);
    if let Some(version) = version.filter(|version| run.is_unknown(version.span())) {
        // A default beside a variable is the best that is known.
        if !wanted.contains(|character: char| character.is_ascii_digit()) {
            return Err(run.give_up(version.span()));
        }
    } else if let Some(locked) = locked_version(run, state, name, &wanted) {
        wanted = locked;
    }
    Ok(ChartSource::Remote {
        chart: RemoteChart { repository, name: name.into(), version: wanted },
        alias: alias.into(),
    })
}

/// `charts/web` is a folder if there is one. Otherwise Helm may know a repository that the helmfile does not list.
fn is_local(run: &Run, state: &State, written: &str, first: &str) -> bool {
    let is_there = |path| matches!(locate(run.surroundings, &state.folder, path), Place::File(_) | Place::Folder(_));
    matches!(first, "" | "." | "..")
        || is_there(written)
        || (written.split('/').count() > 3 && repository(state, first).is_none())
}

fn repository<'a>(state: &'a State, alias: &str) -> Option<&'a Node> {
    items(&state.fields, &["repositories"]).iter().rfind(|repository| text(repository, &["name"]) == Some(alias))
}

fn address_of(run: &Run, state: &State, alias: &str) -> Option<String> {
    let repository = repository(state, alias)?;
    let address = repository.get("url").filter(|url| !run.is_unknown(url.span()))?.text()?.trim_end_matches('/');
    let needs_scheme = is_on(repository, &["oci"]) && !address.starts_with("oci://");
    Some(if needs_scheme { format!("oci://{address}") } else { address.to_owned() })
}

/// What `helmfile deps` has written down.
fn locked_version(run: &mut Run, state: &State, name: &str, range: &str) -> Option<String> {
    let own_name = state.path.file_name()?.to_str()?.trim_end_matches(".gotmpl");
    let usual = format!("{}.lock", own_name.trim_end_matches(".yaml").trim_end_matches(".yml"));
    let written = text(&state.fields, &["lockFilePath"]).unwrap_or(&usual);
    let Place::File(path) = locate(run.surroundings, &state.folder, written) else { return None };
    let file = run.surroundings.project.tree().load(&path).ok()?;
    run.report.other_files.push(path);
    let parsed = yaml::parse_on_this_thread(file, 0..file.text.len(), Dialect::Kustomize);
    let namesakes =
        items(parsed.documents.first()?, &["dependencies"]).iter().filter(|entry| text(entry, &["name"]) == Some(name));
    namesakes.filter_map(|entry| text(entry, &["version"])).find(|version| allows(range, version)).map(Into::into)
}

pub fn allows(range: &str, version: &str) -> bool {
    use crate::render::template::{Constraints, Version};
    range.is_empty()
        || Constraints::parse(range).zip(Version::parse(version)).is_some_and(|(range, version)| range.allow(&version))
}

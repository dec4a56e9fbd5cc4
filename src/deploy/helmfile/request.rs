//! What each release that is installed asks for.

use super::charts::{self, ChartSource};
use super::missing_keys::Miss;
use super::paths::Lookup;
use super::run::{Report, Run, Step, Stopped};
use super::scope::Scope;
use super::state::State;
use super::{needs, patches, release, values};
use crate::deploy::fields::{items, text};
use crate::render::Cause;
use crate::render::helm::Release;
use crate::source::Span;
use crate::support::spelling;
use crate::yaml::{Dialect, Entry, Node};

pub struct ReleaseRequest {
    /// With no chart yet.
    pub helm: Release,
    /// `None` if it is not known, or the release is refused.
    pub chart: Option<(ChartSource, Span)>,
    pub kube_context: Option<String>,
    pub needs: Vec<String>,
    pub creates_namespace: bool,
    /// Helm replaces an object that it cannot patch.
    pub is_forced: bool,
    /// The `patches` of a kustomization that is laid over the chart's objects.
    pub patches: Vec<Node>,
    pub report: Report,
}

pub fn of_state(run: &mut Run, state: &State) -> Vec<ReleaseRequest> {
    let mut scope = state.environment.scope();
    scope.namespace = text(&state.fields, &["namespace"]).unwrap_or_default().to_owned();
    let (mut all, mut requests, mut is_partial) = (Vec::new(), Vec::new(), state.is_partial);
    for written in items(&state.fields, &["releases"]).iter().filter(|written| written.is_map()) {
        let mut scope = scope.clone();
        let Ok(release) = release::resolve(run, state, written, &mut scope) else {
            is_partial = true;
            continue;
        };
        let is_enabled =
            is_selected(&release, &state.selectors) && condition(run, &release, &scope).unwrap_or_default();
        let switch = release.get("installedTemplate").or(release.get("installed"));
        let is_unsure = switch.is_some_and(|switch| run.is_unknown(switch.span()));
        if is_enabled && switch.is_none_or(|switch| truth(switch) != Some(false)) {
            let of_helmfile = std::mem::take(&mut run.report);
            let mut request = request(run, state, &release, &scope);
            request.helm.is_approximate |= is_unsure;
            request.report = std::mem::replace(&mut run.report, of_helmfile);
            requests.push(request);
        } else if is_unsure {
            let name = text(&release, &["name"]).unwrap_or_default();
            run.leave_gap(Cause::Plugin, format!("a variable or a command decides whether {name} is installed"));
        } else if is_enabled {
            run.report.uninstalled.extend(text(&release, &["name"]).map(str::to_owned));
        }
        all.push((release, !is_enabled));
    }
    needs::check(run, &all, is_partial);
    requests
}

fn truth(node: &Node) -> Option<bool> {
    Node::plain(node.text()?.trim(), Dialect::Kubectl, node.span()).as_bool()
}

fn is_selected(release: &Node, selectors: &[String]) -> bool {
    let label = |key: &str| match key {
        "name" | "namespace" => text(release, &[key]),
        "chart" => text(release, &[key]).and_then(|chart| chart.rsplit('/').next()),
        _ => text(release, &["labels", key]),
    };
    let holds = |term: &str| match (term.split_once("!="), term.split_once('=')) {
        (Some((key, value)), _) => label(key) != Some(value),
        (None, Some((key, value))) => label(key) == Some(value),
        (None, None) => true,
    };
    selectors.is_empty() || selectors.iter().any(|selector| selector.split(',').all(holds))
}

fn condition(run: &mut Run, release: &Node, scope: &Scope) -> Step<bool> {
    let Some(written) = release.get("conditionTemplate").or(release.get("condition")) else { return Ok(true) };
    let path = written.text().unwrap_or_default().trim();
    if let Some(is_on) = truth(written).or(path.is_empty().then_some(true)) {
        return Ok(is_on);
    }
    let Some(way) = path.strip_suffix("enabled").filter(|way| way.is_empty() || way.ends_with('.')) else {
        return Err(run.refuse(
            written.span(),
            "a `condition` must end in `.enabled`",
            "name a value such as `web.enabled`",
        ));
    };
    let mut holder = &scope.values;
    for key in way.split_terminator('.') {
        match holder.get(key) {
            Some(inner) => holder = inner,
            None if scope.may_lack_keys || run.is_unknown(written.span()) => return Err(run.give_up(written.span())),
            None => {
                let meant = spelling::closest(key, holder.entries().iter().map(Entry::name)).map(Into::into);
                run.misses.push(Miss { action: run.sources.written_at(written.span()), key: key.into(), meant });
                return Err(Stopped);
            }
        }
    }
    Ok(holder.get("enabled").and_then(Node::as_bool) == Some(true))
}

fn request(run: &mut Run, state: &State, release: &Node, scope: &Scope) -> ReleaseRequest {
    let known = |node: Option<&Node>| {
        let text = node.filter(|node| !run.is_unknown(node.span()))?.text()?.trim();
        (!text.is_empty()).then(|| text.to_owned())
    };
    let setting = |name| release.get(name).or(state.fields.get_path(&["helmDefaults", name]));
    let own_or_common = |name| release.get(name).or(state.fields.get(name));
    let helm = Release {
        name: known(release.get("name")),
        namespace: known(release.get("namespace")),
        kube_version: known(own_or_common("kubeVersion")),
        api_versions: own_or_common("apiVersions")
            .map_or(&[][..], Node::items)
            .iter()
            .filter_map(|api| known(Some(api)))
            .collect(),
        skips_crds: setting("skipCRDs").and_then(truth) == Some(true),
        skips_schema: setting("skipSchemaValidation").and_then(truth) == Some(true),
        has_final_values: setting("reuseValues").and_then(truth) != Some(true),
        is_approximate: state.environment.is_open || state.is_partial,
        ..Release::default()
    };
    let context =
        known(release.get("kubeContext")).or(Some(scope.kube_context.clone()).filter(|context| !context.is_empty()));
    let need = |need: &Node| Some(need.text()?.rsplit('/').next()?.to_owned());
    let mut request = ReleaseRequest {
        helm,
        chart: None,
        kube_context: context,
        needs: items(release, &["needs"]).iter().filter_map(need).collect(),
        creates_namespace: setting("createNamespace").and_then(truth) != Some(false),
        is_forced: setting("force").and_then(truth) == Some(true),
        patches: Vec::new(),
        report: Report::default(),
    };
    for name in ["postRenderer", "transformers", "dependencies", "forceNamespace"] {
        if setting(name).is_some_and(|given| !crate::deploy::fields::is_zero(given)) {
            run.leave_gap(Cause::Plugin, format!("its `{name}` is not applied"));
            (request.helm.has_final_values, request.helm.is_approximate) = (false, true);
        }
    }
    let prepares = |hook: &&Node| items(hook, &["events"]).iter().any(|event| event.text() == Some("prepare"));
    let hooks: Vec<&Node> =
        items(&state.fields, &["hooks"]).iter().chain(items(release, &["hooks"])).filter(prepares).collect();
    let lookup = Lookup { folder: &state.folder, handler: own_or_common("missingFileHandler"), hooks: &hooks };
    let values = values::add(run, release, lookup, scope, &mut request.helm);
    let patches = patches::read(run, release, lookup, scope, &mut request.helm).map(|all| request.patches = all);
    let chart = match release.get("chart").or(release.get("directory")).filter(|chart| chart.text() != Some("")) {
        Some(chart) => charts::source(run, state, release, chart, lookup).map(|source| (source, chart.span())),
        None if state.is_partial => Err(run.give_up(release.span())),
        None => Err(run.refuse(
            release.get("name").unwrap_or(release).span(),
            "the release has no `chart`",
            "name its chart",
        )),
    };
    request.chart = values.and(patches).and(chart).ok();
    request
}

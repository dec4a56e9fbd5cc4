//! The fields that helmfile knows. It refuses any other, and a value of the wrong shape.

use super::run::{HELMFILE_STOPS, Run, Step, refusal};
use crate::deploy::fields::{entries, items};
use crate::diagnostic::{Diagnostic, Fix, Severity};
use crate::support::spelling;
use crate::yaml::{DuplicateKey, Node};

/// Those of every version, with `[]` after a list and `{}` after a mapping.
const OF_HELMFILE: &str = "apiVersions[] bases[] chart charts[] commonLabels{} context defaultInherit environments{} \
    filepath helmBinary helmDefaults{} helmfiles[] hooks[] kubeContext kubeVersion kustomizeBinary llm lockFilePath \
    missingFileHandler missingFileHandlerConfig{} namespace releases[] renderedvalues repositories[] templates{} values[]";
const OF_ENVIRONMENT: &str =
    "kubeContext mergeStrategy missingFileHandler missingFileHandlerConfig{} secrets[] values[]";
const OF_RELEASE: &str = "adopt[] apiVersions[] atomic cascade chart chartPath cleanupOnFail condition conditionTemplate \
    createNamespace deleteTimeout deleteWait dependencies[] description devel directory \
    disableAutoDetectedKubeVersionForDiff disableOpenAPIValidation disableValidation disableValidationOnInstall enableDNS \
    env[] force forceConflicts forceGoGetter forceNamespace helmStuckGrace historyMax hooks[] inherit \
    insecureSkipTLSVerify installed installedTemplate jsonPatches[] keyring kubeContext kubeVersion kubedogBurst \
    kubedogQPS labels{} missingFileHandler missingFileHandlerConfig{} name namespace needs[] plainHttp postRenderer \
    postRendererArgs[] recreatePods reuseValues rollbackOnFailure secrets[] serverSide set[] setString[] setTemplate[] \
    skipDeps skipKinds[] skipRefresh skipSchemaValidation strategicMergePatches[] suppressDiff suppressOutputLineRegex[] \
    syncReleaseLabels takeOwnership tillerNamespace tillerless timeout tls tlsCACert tlsCert tlsKey trackFailOnError \
    trackFailedLogs trackKinds[] trackLogs trackMode trackResources[] trackTimeout transformers[] unitTests[] \
    updateStrategy values[] valuesPathPrefix valuesTemplate[] verify verifyTemplate version wait waitForJobs waitRetries \
    waitTemplate";

pub fn check(run: &mut Run, document: &Node) -> Step<()> {
    check_fields(run, document, OF_HELMFILE, "a helmfile")?;
    for environment in entries(document, &["environments"]) {
        check_fields(run, &environment.value, OF_ENVIRONMENT, "an environment")?;
    }
    let templates = entries(document, &["templates"]).iter().map(|template| &template.value);
    templates
        .chain(items(document, &["releases"]))
        .try_for_each(|release| check_fields(run, release, OF_RELEASE, "a release"))
}

fn check_fields(run: &mut Run, holder: &Node, known: &'static str, what: &str) -> Step<()> {
    if !holder.is_map() && !holder.is_null() {
        let message = format!("{what} must be a mapping, and this is {}", holder.type_name());
        return Err(run.refuse(holder.span(), message, "write its fields as `key: value` lines"));
    }
    let name_of = |field: &'static str| field.trim_end_matches(['[', ']', '{', '}']);
    for entry in holder.entries() {
        let (name, value) = (entry.name(), &entry.value);
        let wanted = match known.split(' ').find(|field| name_of(field) == name) {
            _ if run.is_unknown(entry.key.span()) || (value.text().is_some() && run.is_unknown(value.span())) => {
                continue;
            }
            Some(field) if field.ends_with(']') && !value.is_list() && !value.is_null() => "a list",
            Some(field) if field.ends_with('}') && !value.is_map() && !value.is_null() => "a mapping",
            Some(_) => continue,
            None => {
                let meant = spelling::closest(name, known.split(' ').map(name_of));
                run.report.diagnostics.push(unknown_field(&entry.key, what, meant));
                continue;
            }
        };
        let message = format!("`{name}` must be {wanted}, and is {}", value.type_name());
        return Err(run.refuse(entry.key.span(), message, format!("write it as {wanted}")));
    }
    Ok(())
}

/// With no near miss, it may be a field of a later version.
fn unknown_field(key: &Node, what: &str, meant: Option<&str>) -> Diagnostic {
    let name = key.text().unwrap_or_default();
    let help = meant.map_or("check its indentation, or remove it".into(), |meant| format!("did you mean `{meant}`?"));
    let finding = refusal(key.span(), format!("{what} has no field `{name}`"), help);
    match meant {
        Some(meant) => Diagnostic { fix: Some(Fix::replace(key.span(), name, meant).unsafe_to_assume()), ..finding },
        None => Diagnostic { severity: Severity::Warning, ..finding },
    }
}

/// Versions differ in whether they refuse these.
pub fn repeated_keys(duplicates: &[DuplicateKey], run: &Run) -> Vec<Diagnostic> {
    let known = duplicates.iter().filter(|twin| !run.is_unknown(twin.first) && !run.is_unknown(twin.second));
    let finding = |DuplicateKey { name, first, second, .. }: &DuplicateKey| {
        let finding = refusal(*second, format!("the key `{name}` stands twice"), "merge the two, or remove one");
        let symptom = format!("{HELMFILE_STOPS}; an older version may drop the first value instead");
        Diagnostic { severity: Severity::Warning, ..finding.with_related(*first, "first here").with_symptom(symptom) }
    };
    known.map(finding).collect()
}

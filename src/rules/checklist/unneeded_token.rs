use ecow::EcoString;
use foldhash::HashSet;
use k8s_openapi::api::core::v1::ServiceAccount;

use super::shared::add_field;
use crate::index::Store;
use crate::rules::prelude::*;

check!(startup / "unneeded-token" in Security, workload: check);

const RBAC: &str = "rbac.authorization.k8s.io";

/// The names of the ServiceAccounts that some binding lists, in whichever namespace.
struct Bound(HashSet<EcoString>);

fn bound_accounts(store: &Store) -> Bound {
    let bindings = store.of_kind(RBAC, "RoleBinding").chain(store.of_kind(RBAC, "ClusterRoleBinding"));
    let subjects = bindings.flat_map(|binding| binding.place().key("subjects").items());
    let accounts = subjects.filter(|subject| subject.key("kind").text() == Some("ServiceAccount"));
    Bound(accounts.filter_map(|subject| subject.key("name").text().map(EcoString::from)).collect())
}

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    let named = at!(pod.service_account_name?).or(at!(pod.service_account?)).filter(|name| !name.is_empty());
    let name = named.map_or("default", |name| name.value.as_str());
    let account = unit.find::<ServiceAccount>(workload.object.namespace(), name).found();
    let of_account = account.and_then(|account| account.automount_service_account_token);
    if pod.automount_service_account_token.or(of_account) == Some(false) {
        return;
    }
    let is_bound = unit.tables(bound_accounts).any(|bound| bound.0.contains(name));
    // An account that is not at hand may come with its bindings.
    if name != "default" && (is_bound || (account.is_none() && pod.automount_service_account_token.is_none())) {
        return;
    }
    let switch = pod.place.key("automountServiceAccountToken");
    let place = if switch.exists() { switch } else { named.map_or(workload.object.name_place(), |name| name.place) };
    let finding = report.warning(
        place,
        match name {
            "default" => {
                format!("{workload} gets the API token of the ServiceAccount default, which its namespace shares")
            }
            _ => format!(
                "{workload} gets the API token of ServiceAccount {name}, which no binding at hand gives a right"
            ),
        },
    );
    finding.symptom("whoever takes over a container can call the API server as that account");
    finding.help(
        "set `automountServiceAccountToken: false`; if it calls the API, give it an account and a role of its own",
    );
    if !is_bound {
        finding.fix(add_field(pod.place, &["automountServiceAccountToken"], "false"));
    }
}

//! The Secrets with which a store of external-secrets logs in.

use std::sync::Arc;

use ecow::EcoString;

use super::named::{self, Wanted};
use crate::diagnostic::Related;
use crate::model::{ConfigKind, Place};
use crate::rules::prelude::*;
use crate::source::Span;

const CLUSTER_STORE: &str = "ClusterSecretStore";
/// A store has a few logins, and each is looked up for every one of its users.
const MOST_LOGINS: usize = 8;

/// Every provider has fields of its own, but all name a key of a Secret in the same form.
fn logins(provider: Place<'_>) -> Vec<Place<'_>> {
    let mut logins = Vec::new();
    provider.walk("", &mut |_, place| {
        let has_no_other_field = || place.entries().all(|(key, _)| matches!(key, "name" | "key" | "namespace"));
        if place.key("name").exists() && place.key("key").exists() && has_no_other_field() {
            logins.push(place);
        }
    });
    logins
}

pub fn check_logins(provider: Place, unit: &Index, report: &mut Report) -> Option<()> {
    for login in logins(provider) {
        if provider.object.kind != CLUSTER_STORE || login.key("namespace").exists() {
            named::check_config(login, ConfigKind::Secret, unit, report);
        }
    }
    Some(())
}

pub fn check_logins_for_user(reference: Place, unit: &Index, report: &mut Report) -> Option<()> {
    let wanted = Wanted::at(reference).filter(|_| reference.key("kind").text() == Some(CLUSTER_STORE))?;
    let (user, namespace) = (reference.object, reference.object.namespace()?);
    let store = unit.find_object(&user.group, CLUSTER_STORE, None, wanted.name).found()?;
    let without_namespace: Arc<[(EcoString, Span)]> = unit.remember(format_args!("logins of {:?}", store.id), || {
        let logins = logins(store.place().key("spec").key("provider")).into_iter();
        let names = logins.filter(|login| !login.key("namespace").exists()).map(|login| login.key("name"));
        names.filter_map(|name| Some((name.text()?.into(), name.span()))).take(MOST_LOGINS).collect()
    });
    for (name, span) in without_namespace.iter() {
        let Lookup::Absent(_) = unit.find_secret(Some(namespace), name) else { continue };
        let Some(secret) = unit.find_secret(None, name).found().and_then(|secret| secret.place()) else { continue };
        let home = secret.object.namespace()?;
        let finding = report.warning(
            wanted.place,
            format!("{store} seeks its login, Secret {name}, in the namespace of {user}, but it is in {home}"),
        );
        finding.diagnostic.related.push(Related { span: *span, message: "no namespace".into() });
        finding.rests_on(store).related(secret, format!("not in {namespace}"));
        finding.help(format!("add `namespace: {home}` to the store's reference"));
        break;
    }
    Some(())
}

//! Who applies the manifests.

use super::Options;

impl Options {
    /// The namespace and name, if the user is a ServiceAccount.
    pub(crate) fn service_account(&self) -> Option<(&str, &str)> {
        self.user.as_deref()?.strip_prefix("system:serviceaccount:")?.split_once(':')
    }

    /// With the groups that the server adds.
    pub(crate) fn all_groups(&self) -> Vec<String> {
        let of_account = self
            .service_account()
            .map(|(namespace, _)| ["system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}")]);
        self.groups
            .iter()
            .cloned()
            .chain(of_account.into_iter().flatten())
            .chain(["system:authenticated".into()])
            .collect()
    }
}

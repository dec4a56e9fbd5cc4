//! The build environment of an Application.

use crate::deploy::fields::text;
use crate::yaml::Node;

/// Fills in `$ARGOCD_…` and `${ARGOCD_…}`. A word stands for the values that only Argo CD knows.
pub fn with_variables(written: &str, application: &Node) -> String {
    let name = text(application, &["metadata", "name"]).filter(|name| !name.contains("{{"));
    let namespace = text(application, &["spec", "destination", "namespace"]);
    let mut pieces = written.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |filled, piece| {
        let bare = piece.strip_prefix('{').unwrap_or(piece);
        let (variable, rest) =
            bare.split_at(bare.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(bare.len()));
        let value = match variable {
            "ARGOCD_APP_NAME" => name,
            "ARGOCD_APP_NAMESPACE" => namespace,
            _ if variable.starts_with("ARGOCD_") => None,
            _ => return filled + "$" + piece,
        };
        filled + value.unwrap_or("argocd") + rest.strip_prefix('}').filter(|_| piece.starts_with('{')).unwrap_or(rest)
    })
}

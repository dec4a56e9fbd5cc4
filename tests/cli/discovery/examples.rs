//! Small GitOps repositories with ordinary mistakes, in `testdata/gitops`.

use std::path::Path;

use crate::project::{Run, command_in, describe};

fn findings(example: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/gitops").join(example);
    Run::of(&mut command_in(&folder, &["check", "--format", "json"]), "").diagnostics().iter().map(describe).collect()
}

#[test]
fn each_mistake_of_a_flux_repository_is_found_at_its_line() {
    let expected = [
        "error request-above-limit apps/ledger/release.yaml:15",
        "warning flux-variable apps/shop/app.yaml:18",
        "warning operator-reference apps/shop/crs.yaml:17",
        "warning operator-reference apps/shop/crs.yaml:25",
        "warning operator-reference apps/shop/crs.yaml:42",
        "warning flux-dependency clusters/prod/ks.yaml:19",
        "warning flux-source infra/all.yaml:27",
    ];
    assert_eq!(findings("flux"), expected);
    let expected = [
        "error limit-unit-slip apps/web/hr.yaml:7",
        "warning parent-missing apps/web/route.yaml:15",
        "error backend-port-missing apps/web/route.yaml:16",
    ];
    assert_eq!(findings("flux-local-chart"), expected);
    assert_eq!(findings("flux-external-artifact"), super::NONE);
}

#[test]
fn each_mistake_of_an_argo_repository_is_found_at_its_line() {
    let expected = [
        "warning argo-sync-order apps/pay/all.yaml:23",
        "error argo-source argocd/apps.yaml:9",
        "warning argo-project argocd/apps.yaml:11",
        "warning argo-project argocd/apps.yaml:17",
        "error argo-application-set argocd/matrix.yaml:17",
        "error argo-application-set argocd/matrix.yaml:22",
        "error wrong-type envs/prod/values.yaml:10",
    ];
    assert_eq!(findings("argo"), expected);
}

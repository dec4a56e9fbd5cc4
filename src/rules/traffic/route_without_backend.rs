use crate::model::gateway::RouteSpec;
use crate::rules::prelude::*;

check!(traffic / "route-without-backend", object: check);

/// Filters that change a request on its way to a backend. Any other may answer it.
const PASSING_FILTERS: [&str; 4] = ["RequestHeaderModifier", "ResponseHeaderModifier", "RequestMirror", "URLRewrite"];

fn check(object: &Object, _: &Index, report: &mut Report) {
    let Some(route) = RouteSpec::of(object) else { return };
    for rule in at!(route.rules).items() {
        let mut types = rule.place.key("filters").items().map(|filter| filter.key("type").text().unwrap_or_default());
        if rule.backend_refs.iter().any(|backend| backend.weight != Some(0))
            || !types.all(|it| PASSING_FILTERS.contains(&it))
        {
            continue;
        }
        let finding = if rule.backend_refs.is_empty() {
            report
                .warning(rule, format!("a rule of {object} has no backend, and no filter that answers"))
                .help("add backendRefs, or a RequestRedirect filter")
        } else {
            report
                .warning(at!(rule.backend_refs), format!("every backend of a rule of {object} has weight 0"))
                .help("give one backend a weight above 0")
        };
        finding.label("leads nowhere").symptom("the requests that the rule matches get an error from the Gateway");
    }
}

//! Ingresses and their classes.

use super::address::parse_ip;
use super::form::Form::Text;
use super::vocabulary::*;

pub const INGRESS: Form = Fields(&[
    required(
        "spec",
        Fields(&[
            nonempty("ingressClassName", SUBDOMAIN),
            optional("defaultBackend", BACKEND),
            optional(
                "rules",
                Each(&Fields(&[
                    optional("host", RULE_HOST),
                    optional("http", Fields(&[required("paths", Each(&PATH))])),
                ])),
            ),
            optional("tls", Each(&Fields(&[optional("hosts", Each(&HOST)), optional("secretName", SUBDOMAIN)]))),
            also(Check(|review, spec| {
                if !spec.key("rules").is_set() && !spec.key("defaultBackend").exists() {
                    review.missing(spec.key("rules")).help("add a rule or a defaultBackend");
                }
            })),
        ]),
    ),
    also(Check(check_one_class)),
]);

pub const INGRESS_CLASS: Form = Fields(&[required(
    "spec",
    Fields(&[
        required("controller", Text(&DOMAIN_AND_PATH.at_most(250))),
        optional(
            "parameters",
            Fields(&[
                also(REFERENCE),
                nonempty("scope", OneOf(&["Cluster", "Namespace"])),
                also(Check(check_parameter_scope)),
            ]),
        ),
    ]),
)]);

const HOST: Form = Text(&Format::name(
    "a valid host name",
    253,
    "write a lower-case name with no scheme, port or final dot; a wildcard is a leading \"*.\"",
    |text| is_subdomain(text.strip_prefix("*.").unwrap_or(text)),
));

const RULE_HOST: Form = Fields(&[
    also(HOST),
    also(Text(&Format::value("a host name", "use a DNS name, or leave host out to match any", |text| {
        parse_ip(text).is_none()
    }))),
]);

const REFERENCE: Form =
    Fields(&[nonempty("apiGroup", SUBDOMAIN), required("kind", PATH_SEGMENT), required("name", PATH_SEGMENT)]);

const PATH: Form = Fields(&[
    required("pathType", OneOf(&["Prefix", "Exact", "ImplementationSpecific"])),
    optional("path", ABSOLUTE_PATH),
    required("backend", BACKEND),
    also(Check(check_literal_path)),
]);

const BACKEND: Form = Fields(&[
    also(Check(|review, backend| {
        review.exactly_one(backend, &["service", "resource"]);
    })),
    optional("resource", REFERENCE),
    optional(
        "service",
        Fields(&[
            required("name", Check(|review, name| review.check_text(name, service_name_format(review)))),
            required(
                "port",
                Fields(&[optional("name", PORT_NAME), optional("number", PORT_NUMBER), also(Check(check_one_port))]),
            ),
        ]),
    ),
]);

fn check_one_port(review: &mut Review, port: Place) {
    let (name, number) = (port.key("name"), port.key("number"));
    if number.is_set() || !number.exists() {
        review.exactly_one(port, &["name", "number"]);
    } else if !name.is_set() {
        review.check(number, &PORT_NUMBER);
    }
}

fn check_literal_path(review: &mut Review, entry: Place) {
    const CLEAN: Format =
        Format::value("a clean path", "leave out \"//\", \"%2F\" and the steps \".\" and \"..\"", |text| {
            !["//", "%2f", "%2F"].iter().any(|part| text.contains(part))
                && !text.split('/').any(|step| matches!(step, "." | ".."))
        });
    let (kind, path) = (entry.key("pathType"), entry.key("path"));
    if matches!(kind.string(), "Prefix" | "Exact") {
        if !path.is_set() {
            review.missing_for(path, kind, format_args!("the pathType {}", kind.string())).help("add `path: /`");
        }
        review.check_text(path, &CLEAN);
    }
}

/// The server compares the two only when it creates the Ingress.
fn check_one_class(review: &mut Review, ingress: Place) {
    let annotation = ingress.key("metadata").key("annotations").key("kubernetes.io/ingress.class");
    let field = ingress.key("spec").key("ingressClassName");
    if annotation.exists() && field.exists() && annotation.text() != field.text() && review.previous().is_none() {
        review.conflict(annotation, field, "names another class than ingressClassName").help("remove the annotation");
    }
}

fn check_parameter_scope(review: &mut Review, parameters: Place) {
    let (scope, namespace) = (parameters.key("scope"), parameters.key("namespace"));
    if scope.string() == "Namespace" {
        review.check_field(parameters, &required("namespace", DNS_LABEL));
    } else if namespace.exists() {
        review.conflict(namespace, scope, "needs the scope Namespace").help("set `scope: Namespace`, or remove it");
    }
}

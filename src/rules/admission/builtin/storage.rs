//! PersistentVolumes, their claims and StorageClasses.

use super::form::Form::{Map, Text};
use super::review::for_each_repeat;
use super::selectors::{LABEL_SELECTOR, NODE_SELECTOR};
use super::vocabulary::*;
use super::{MISSING_FIELD, volume_drivers, volumes};

const ACCESS_MODES: Form = Fields(&[
    also(Each(&Check(check_access_mode))),
    also(Check(|review, modes| {
        let other = modes.items().find(|mode| mode.string() != "ReadWriteOncePod");
        if let Some((single, other)) = modes.item_equal_to("ReadWriteOncePod").zip(other) {
            review
                .conflict(single, other, "is ReadWriteOncePod, which must be the only access mode")
                .help("keep one mode");
        }
    })),
]);
const VOLUME_MODE: Form = OneOf(&["Filesystem", "Block"]);
const SIZE: Form = Fields(&[required("storage", POSITIVE_QUANTITY)]);

pub const CLAIM: Form = Fields(&[required("spec", CLAIM_SPEC)]);

pub const CLAIM_SPEC: Form = Fields(&[
    required("accessModes", ACCESS_MODES),
    required("resources", Fields(&[required("requests", SIZE)])),
    optional("selector", LABEL_SELECTOR),
    optional("storageClassName", SUBDOMAIN),
    nonempty("volumeMode", VOLUME_MODE),
    optional("volumeAttributesClassName", SUBDOMAIN).since(34),
    also(Check(check_data_sources)),
]);

const DATA_SOURCE: Form = Fields(&[
    required("name", Any),
    required("kind", Any),
    optional("apiGroup", SUBDOMAIN),
    also(Check(|review, source| {
        let (group, kind) = (source.key("apiGroup"), source.key("kind"));
        if !group.is_set() && kind.string() != "PersistentVolumeClaim" {
            review
                .missing_for(group, kind, format_args!("the kind {}", kind.string()))
                .help("name the kind's API group, such as snapshot.storage.k8s.io");
        }
    })),
]);

pub const PERSISTENT_VOLUME: Form = Fields(&[required(
    "spec",
    Fields(&[
        required("accessModes", ACCESS_MODES),
        required(
            "capacity",
            Fields(&[
                also(Map(&Format::name("storage", usize::MAX, "keep only storage", |key| key == "storage"), &Any)),
                also(SIZE),
            ]),
        ),
        optional("persistentVolumeReclaimPolicy", OneOf(&["Retain", "Delete", "Recycle"])),
        optional("storageClassName", SUBDOMAIN),
        nonempty("volumeMode", VOLUME_MODE),
        nonempty("volumeAttributesClassName", SUBDOMAIN).since(34),
        optional("nodeAffinity", Fields(&[required("required", NODE_SELECTOR)])),
        also(Check(check_volume_source)),
    ]),
)]);

pub const STORAGE_CLASS: Form = Fields(&[
    required("provisioner", Text(&LAX_QUALIFIED_FORMAT)),
    optional(
        "parameters",
        Map(&Format::name("a parameter name", usize::MAX, "name the parameter", |key| !key.is_empty()), &Any),
    ),
    optional("reclaimPolicy", OneOf(&["Delete", "Retain"])),
    nonempty("volumeBindingMode", OneOf(&["Immediate", "WaitForFirstConsumer"])),
    optional("allowedTopologies", Fields(&[also(Each(&TOPOLOGY)), also(Check(check_distinct_topologies))])),
]);

const TOPOLOGY: Form = Fields(&[required(
    "matchLabelExpressions",
    Fields(&[
        also(Each(&Fields(&[
            required("key", QUALIFIED_NAME),
            required("values", Check(|review, values| review.unique(values.items()))),
        ]))),
        also(Check(|review, expressions| review.unique_by(expressions, "key"))),
    ]),
)]);

fn check_access_mode(review: &mut Review, mode: Place) {
    const MODES: [&str; 4] = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];
    match ["RWO", "ROX", "RWX", "RWOP"].iter().position(|short| *short == mode.string()) {
        Some(position) => {
            review.invalid(mode, "uses the short form that kubectl prints").suggest(mode, MODES[position])
        }
        None => review.check_choice(mode, &MODES),
    };
}

fn check_data_sources(review: &mut Review, spec: Place) {
    let (old, new) = (spec.key("dataSource"), spec.key("dataSourceRef"));
    // Without the gate for sources in other namespaces, the server drops such a reference.
    let has_new = new.exists() && !new.key("namespace").is_set();
    let is_classic = matches!(
        (old.key("apiGroup").string(), old.key("kind").string()),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    // A claim of its own loses a lone dataSource of any other kind.
    if old.exists() && (has_new || is_classic || review.object.kind != "PersistentVolumeClaim") {
        review.check(old, &DATA_SOURCE);
    }
    if has_new {
        review.check(new, &DATA_SOURCE);
        let differing =
            ["apiGroup", "kind", "name"].into_iter().find(|name| old.key(name).text() != new.key(name).text());
        if let Some(name) = differing.filter(|_| old.exists()) {
            review.conflict(old.key(name), new.key(name), "differs from dataSourceRef").help("keep only dataSourceRef");
        }
    }
}

fn check_volume_source(review: &mut Review, spec: Place) {
    if !volumes::check_one_source(review, spec, &[volume_drivers::SHARED, volume_drivers::IN_PERSISTENT_VOLUME]) {
        review
            .refuse(&MISSING_FIELD, spec, "names no storage")
            .with(|finding| finding.span(spec.key_span()))
            .help("add a source, such as csi, nfs or local");
    }
    let [local, affinity, policy, class] =
        ["local", "nodeAffinity", "persistentVolumeReclaimPolicy", "volumeAttributesClassName"]
            .map(|name| spec.key(name));
    if local.exists() && !affinity.exists() {
        review.missing_for(affinity, local, "a local volume").help("add nodeAffinity, to say which node has the disk");
    }
    let host_path = spec.key("hostPath").key("path");
    let is_root =
        host_path.string().starts_with('/') && host_path.string().split('/').all(|step| matches!(step, "" | "."));
    if is_root && policy.string() == "Recycle" {
        review.conflict(policy, host_path, "would wipe the node's root folder").help("use Retain");
    }
    if class.exists() && review.since(34) && !spec.key("csi").exists() {
        review
            .missing_for(spec.key("csi"), class, "volumeAttributesClassName")
            .help("remove volumeAttributesClassName");
    }
}

fn check_distinct_topologies(review: &mut Review, terms: Place) {
    let keyed = terms.items().map(|term| {
        let expressions = term.key("matchLabelExpressions").items();
        let mut pairs: Vec<_> = expressions
            .flat_map(|it| it.key("values").items().map(move |value| (it.key("key").string(), value.string())))
            .collect();
        pairs.sort_unstable();
        (pairs, term)
    });
    for_each_repeat(keyed, |term, first| {
        review.duplicate(term, first, "a topology").help("remove one of the two");
    });
}

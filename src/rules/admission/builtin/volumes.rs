//! A Pod's volumes, and the sources that Kubernetes itself provides.

use super::form::Form::Text;
use super::vocabulary::*;
use super::{environment, metadata, selectors, storage, volume_drivers};

pub const VOLUMES: Form = Check(|review, volumes| {
    let keeps_images = review.since(FIRST_WITH_IMAGES);
    let kept = volumes.items().filter(|volume| keeps_images || !volume.key("image").exists());
    kept.clone().for_each(|volume| review.check(volume, &VOLUME));
    review.unique(kept.map(|volume| volume.key("name")));
});

/// Earlier servers drop an image volume, together with its mounts.
pub const FIRST_WITH_IMAGES: u8 = 35;

const VOLUME: Form = Fields(&[required("name", DNS_LABEL), also(Check(check_source))]);

/// A file's path inside a volume, where names that start with two dots are the kubelet's.
const FILE_PATH: Form = Text(&Format::value(
    "a relative path without '..'",
    "leave out the leading '/' and every '..', and do not start the name with two dots",
    |text| is_descending(text) && !text.starts_with(".."),
));

const KEY_FILES: Form =
    Each(&Fields(&[required("key", Any), required("path", FILE_PATH), optional("mode", FILE_MODE)]));

const DOWNWARD_FILES: Form = Each(&Fields(&[
    required("path", FILE_PATH),
    optional("mode", FILE_MODE),
    optional("fieldRef", environment::VOLUME_FIELD),
    optional("resourceFieldRef", Fields(&[required("containerName", Any), also(environment::RESOURCE_FIELD)])),
    also(Check(|review, file| {
        review.exactly_one(file, &["fieldRef", "resourceFieldRef"]);
    })),
]));

const PROJECTED_KEYS: Form = Fields(&[required("name", Any), optional("items", KEY_FILES)]);

const PROJECTION: Form = Fields(&[
    optional("configMap", PROJECTED_KEYS),
    optional("secret", PROJECTED_KEYS),
    optional("downwardAPI", Fields(&[optional("items", DOWNWARD_FILES)])),
    optional(
        "serviceAccountToken",
        Fields(&[required("path", FILE_PATH), nonempty("expirationSeconds", Range(600, 1 << 32))]),
    ),
    optional(
        "clusterTrustBundle",
        Fields(&[required("path", FILE_PATH), optional("labelSelector", selectors::LABEL_SELECTOR)]),
    )
    .since(37),
    also(Check(|review, projection| {
        review.at_most_one(projection, &["configMap", "secret", "downwardAPI", "serviceAccountToken"]);
    })),
]);

const DEFAULT_MODE: super::form::Field = optional("defaultMode", FILE_MODE);

const SOURCES: &[(&str, Form)] = &[
    ("configMap", Fields(&[required("name", Any), DEFAULT_MODE, optional("items", KEY_FILES)])),
    ("secret", Fields(&[required("secretName", Any), DEFAULT_MODE, optional("items", KEY_FILES)])),
    ("emptyDir", Fields(&[optional("sizeLimit", NON_NEGATIVE_QUANTITY)])),
    ("persistentVolumeClaim", Fields(&[required("claimName", Any)])),
    (
        "projected",
        Fields(&[
            DEFAULT_MODE,
            optional("sources", Fields(&[also(Each(&PROJECTION)), also(Check(check_distinct_files))])),
        ]),
    ),
    ("downwardAPI", Fields(&[DEFAULT_MODE, optional("items", DOWNWARD_FILES)])),
    ("ephemeral", Fields(&[required("volumeClaimTemplate", CLAIM_TEMPLATE)])),
    ("gitRepo", Fields(&[required("repository", Any), optional("directory", RELATIVE_PATH)])),
    ("image", Check(check_image)),
];

const CLAIM_TEMPLATE: Form = Fields(&[
    optional(
        "metadata",
        Fields(&[
            optional("labels", LABELS),
            optional("annotations", metadata::ANNOTATIONS),
            also(Check(check_only_labels_and_annotations)),
        ]),
    ),
    required("spec", storage::CLAIM_SPEC),
]);

/// A volume with no source becomes an emptyDir.
fn check_source(review: &mut Review, volume: Place) {
    check_one_source(review, volume, &[SOURCES, volume_drivers::SHARED, volume_drivers::IN_POD]);
}

/// Checks the source that `holder` has from these tables, and refuses a second. Returns whether there is one.
pub fn check_one_source(review: &mut Review, holder: Place, tables: &[&[(&str, Form)]]) -> bool {
    let form_of = |name: &str| tables.iter().copied().flatten().find(|(known, _)| *known == name);
    let mut sources = holder.entries().filter_map(|(name, place)| Some((form_of(name)?, place)));
    let Some(((name, form), source)) = sources.next() else { return false };
    match sources.next() {
        Some(((other, _), _)) => {
            review.at_most_one(holder, &[name, other]);
        }
        None => review.check(source, form),
    }
    true
}

fn check_image(review: &mut Review, image: Place) {
    review.check_field(image, &optional("pullPolicy", OneOf(&["Always", "IfNotPresent", "Never"])));
    if review.object.kind == "Pod" || review.since(37) {
        review.check_field(image, &required("reference", Any));
    }
}

fn check_distinct_files(review: &mut Review, sources: Place) {
    let lists = sources
        .items()
        .flat_map(|source| ["configMap", "secret", "downwardAPI"].map(|kind| source.key(kind).key("items")));
    review.unique(lists.flat_map(Place::items).map(|file| file.key("path")));
}

fn check_only_labels_and_annotations(review: &mut Review, metadata: Place) {
    for (name, place) in metadata.entries() {
        if !matches!(name, "labels" | "annotations") && place.is_set() {
            review
                .invalid(place, "cannot be set, since the claim is named after the Pod")
                .help("keep only labels and annotations");
        }
    }
}

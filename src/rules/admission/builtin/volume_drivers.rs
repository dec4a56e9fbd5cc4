//! Volume sources on the node or on a storage system, as Pods and PersistentVolumes name them.

use super::form::Form::{Map, Text};
use super::vocabulary::*;

const BYTE: Form = Range(0, 255);
const NAMED: Form = Fields(&[required("name", Any)]);
const NAMED_IN_NAMESPACE: Form = Fields(&[required("name", Any), required("namespace", Any)]);
const CSI_SECRET: Form = Fields(&[required("name", SUBDOMAIN), required("namespace", DNS_LABEL)]);

/// Those that are the same in both places.
pub const SHARED: &[(&str, Form)] = &[
    (
        "hostPath",
        Fields(&[
            required("path", PATH_WITHOUT_PARENT),
            optional(
                "type",
                OneOf(&[
                    "Directory",
                    "DirectoryOrCreate",
                    "File",
                    "FileOrCreate",
                    "Socket",
                    "CharDevice",
                    "BlockDevice",
                ]),
            ),
        ]),
    ),
    ("nfs", Fields(&[required("server", Any), required("path", ABSOLUTE_PATH)])),
    ("awsElasticBlockStore", Fields(&[required("volumeID", Any), optional("partition", BYTE)])),
    ("azureDisk", AZURE_DISK),
    ("cephfs", Fields(&[required("monitors", Any)])),
    ("fc", Check(check_fibre_channel)),
    ("flexVolume", Fields(&[required("driver", Any), optional("options", Map(&FLEX_OPTION, &Any))])),
    ("flocker", FLOCKER),
    ("gcePersistentDisk", Fields(&[required("pdName", Any), optional("partition", BYTE)])),
    ("photonPersistentDisk", Fields(&[required("pdID", Any)])),
    ("portworxVolume", Fields(&[required("volumeID", Any)])),
    ("quobyte", QUOBYTE),
    ("rbd", Fields(&[required("monitors", Any), required("image", Any)])),
    ("scaleIO", Fields(&[required("gateway", Any), required("system", Any), required("volumeName", Any)])),
    ("vsphereVolume", Fields(&[required("volumePath", Any)])),
];

pub const IN_POD: &[(&str, Form)] = &[
    (
        "csi",
        Fields(&[
            required("driver", CSI_DRIVER),
            optional("nodePublishSecretRef", Fields(&[required("name", SUBDOMAIN)])),
        ]),
    ),
    ("azureFile", AZURE_FILE),
    ("cinder", Fields(&[required("volumeID", Any), optional("secretRef", NAMED)])),
    ("glusterfs", GLUSTER),
    ("iscsi", ISCSI),
    ("storageos", Fields(&[also(STORAGE_OS), optional("secretRef", NAMED)])),
];

pub const IN_PERSISTENT_VOLUME: &[(&str, Form)] = &[
    ("local", Fields(&[required("path", PATH_WITHOUT_PARENT)])),
    (
        "csi",
        Fields(&[
            required("driver", CSI_DRIVER),
            required("volumeHandle", Any),
            optional("controllerPublishSecretRef", CSI_SECRET),
            optional("controllerExpandSecretRef", CSI_SECRET),
            optional("nodePublishSecretRef", CSI_SECRET),
            optional("nodeExpandSecretRef", CSI_SECRET),
        ]),
    ),
    ("azureFile", Fields(&[also(AZURE_FILE), nonempty("secretNamespace", NOT_EMPTY)])),
    ("cinder", Fields(&[required("volumeID", Any), optional("secretRef", NAMED_IN_NAMESPACE)])),
    ("glusterfs", Fields(&[also(GLUSTER), nonempty("endpointsNamespace", DNS_LABEL)])),
    ("iscsi", Fields(&[also(ISCSI), optional("secretRef", NAMED)])),
    ("storageos", Fields(&[also(STORAGE_OS), optional("secretRef", NAMED_IN_NAMESPACE)])),
];

const CSI_DRIVER: Form = Text(&Format::name("a valid driver name", 63, "write it like ebs.csi.aws.com", |text| {
    is_subdomain(&text.to_ascii_lowercase())
}));
const AZURE_FILE: Form = Fields(&[required("secretName", Any), required("shareName", Any)]);
const GLUSTER: Form = Fields(&[required("endpoints", Any), required("path", Any)]);
const STORAGE_OS: Form = Fields(&[required("volumeName", DNS_LABEL), optional("volumeNamespace", DNS_LABEL)]);

const AZURE_DISK: Form = Fields(&[
    required("diskName", Any),
    required("diskURI", Any),
    nonempty("cachingMode", OneOf(&["None", "ReadOnly", "ReadWrite"])),
    nonempty("kind", OneOf(&["Shared", "Dedicated", "Managed"])),
    also(Check(|review, disk| {
        let (kind, uri) = (disk.key("kind"), disk.key("diskURI"));
        let start = if kind.string() == "Managed" { "/subscriptions/" } else { "https://" };
        if !uri.string().starts_with(start) {
            review
                .conflict(uri, kind, format_args!("must start with {start} for the kind {}", kind.string_or("Shared")))
                .help("give a managed disk's resource id with `kind: Managed`, or a blob's URL");
        }
    })),
]);

const FLEX_OPTION: Format =
    Format::name("free for drivers", usize::MAX, "use a key outside kubernetes.io and k8s.io", |key| {
        let domain = format!(".{}", key.split('/').next().unwrap_or_default().to_lowercase());
        !domain.ends_with(".kubernetes.io") && !domain.ends_with(".k8s.io")
    });

const FLOCKER: Form = Fields(&[
    optional(
        "datasetName",
        Text(&Format::name("a dataset name", usize::MAX, "leave out '/'", |text| !text.contains('/'))),
    ),
    also(Check(|review, source| {
        review.exactly_one(source, &["datasetName", "datasetUUID"]);
    })),
]);

const QUOBYTE: Form = Fields(&[
    required(
        "registry",
        Text(&Format::value("a list of hosts with ports", "write HOST:PORT, with commas between", |text| {
            text.split(',').all(|pair| {
                pair.rsplit_once(':')
                    .is_some_and(|(host, _)| !host.contains(':') || (host.starts_with('[') && host.ends_with(']')))
            })
        })),
    ),
    required("volume", Any),
    optional("tenant", Text(&Format::value("a tenant", "shorten it", |_| true).at_most(64))),
]);

const ISCSI: Form = Fields(&[
    required("targetPortal", Any),
    required("iqn", ISCSI_NAME),
    nonempty("initiatorName", ISCSI_NAME),
    optional("lun", BYTE),
    also(Check(|review, source| {
        let mut flags = ["chapAuthDiscovery", "chapAuthSession"].into_iter().map(|name| source.key(name));
        if let Some(flag) = flags.find(|flag| flag.is_true()).filter(|_| !source.key("secretRef").exists()) {
            review
                .missing_for(source.key("secretRef"), flag, "CHAP authentication")
                .help("name the Secret with the credentials");
        }
    })),
]);

const ISCSI_NAME: Form = Text(&Format::value("an iSCSI name", "write it like iqn.2024-01.com.example:disk1", |text| {
    let is_id =
        |length: usize| text.len() == 4 + length && text.bytes().skip(4).all(|byte| byte.is_ascii_alphanumeric());
    match text.get(..3) {
        Some("iqn") => is_iqn(text) == Some(true),
        Some("eui") => is_id(16),
        Some("naa") => is_id(32),
        _ => false,
    }
}));

fn is_iqn(text: &str) -> Option<bool> {
    let (date, rest) = text.strip_prefix("iqn.")?.split_once('.')?;
    let ((year, month), (authority, target)) = (date.split_once('-')?, rest.split_once(':')?);
    Some(
        (year.len(), month.len()) == (4, 2)
            && is_digits(year)
            && is_digits(month)
            && !authority.is_empty()
            && authority.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.'))
            && !target.is_empty()
            && !target.contains(|character: char| character.is_ascii_whitespace() || ",;*&$|".contains(character)),
    )
}

fn check_fibre_channel(review: &mut Review, source: Place) {
    let (targets, ids) = (source.key("targetWWNs"), source.key("wwids"));
    match (targets.is_set(), ids.is_set()) {
        (true, true) => {
            review.conflict(ids, targets, "cannot be set together with targetWWNs").help("keep one of the two");
        }
        (false, true) => {}
        _ => review.check(source, &const { Fields(&[required("targetWWNs", Any), required("lun", BYTE)]) }),
    }
}

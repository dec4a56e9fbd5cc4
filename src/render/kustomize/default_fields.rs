//! The fields that Kustomize's transformers work on unless `configurations` adds more.
//!
//! The lists are uneven because Kustomize's are: a ReplicaSet's ServiceAccount, for one, does not follow a rename.

use super::configuration::Purpose;
use super::field_spec::{FieldSpec, Kinds};

/// Group, version and kind.
type Of = (&'static str, &'static str, &'static str);

const fn any(kind: &'static str) -> Of {
    ("", "", kind)
}

const fn v1(kind: &'static str) -> Of {
    ("", "v1", kind)
}

/// Each of `paths`, below the path that goes with each kind.
struct Row {
    places: &'static [(Of, &'static str)],
    paths: &'static [&'static str],
    create: bool,
}

const fn existing(places: &'static [(Of, &'static str)], paths: &'static [&'static str]) -> Row {
    Row { places, paths, create: false }
}

const fn created(places: &'static [(Of, &'static str)], paths: &'static [&'static str]) -> Row {
    Row { places, paths, create: true }
}

const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";
const EVERY_OBJECT: &[(Of, &str)] = &[(any(""), "")];
const POD: &str = "spec/template/spec/";
const CRON_POD: &str = "spec/jobTemplate/spec/template/spec/";
const API_SERVICE: Of = ("apiregistration.k8s.io", "", "APIService");
const STATEFUL_SET: Of = ("apps", "", "StatefulSet");
const JOB: Of = ("batch", "", "Job");
const CRON_JOB: Of = ("batch", "", "CronJob");

const NAME: &[Row] = &[existing(EVERY_OBJECT, &["metadata/name"])];

const NAMESPACE: &[Row] = &[
    created(&[(any("Namespace"), "metadata/name"), (API_SERVICE, "spec/service/namespace")], &[""]),
    existing(
        &[(("apiextensions.k8s.io", "", "CustomResourceDefinition"), "")],
        &["spec/conversion/webhook/clientConfig/service/namespace"],
    ),
];

/// The objects and templates that have metadata, but for the StatefulSet, which each list names in its own way.
const METADATA: &[(Of, &str)] = &[
    (any(""), ""),
    (v1("ReplicationController"), "spec/template/"),
    (any("Deployment"), "spec/template/"),
    (any("ReplicaSet"), "spec/template/"),
    (any("DaemonSet"), "spec/template/"),
    (JOB, "spec/template/"),
    (CRON_JOB, "spec/jobTemplate/"),
    (CRON_JOB, "spec/jobTemplate/spec/template/"),
];

const ANNOTATIONS: &[Row] = &[
    created(METADATA, &["metadata/annotations"]),
    created(&[(any("StatefulSet"), "spec/template/")], &["metadata/annotations"]),
];

const TEMPLATE_LABELS: &[Row] = &[
    created(METADATA, &["metadata/labels"]),
    created(&[(STATEFUL_SET, "spec/template/"), (STATEFUL_SET, "spec/volumeClaimTemplates[]/")], &["metadata/labels"]),
];

const SELECTORS: &[Row] = &[
    created(&[(v1("Service"), ""), (v1("ReplicationController"), "")], &["spec/selector"]),
    created(
        &[(any("Deployment"), ""), (any("ReplicaSet"), ""), (any("DaemonSet"), ""), (STATEFUL_SET, "")],
        &["spec/selector/matchLabels"],
    ),
    existing(
        &[(JOB, ""), (CRON_JOB, "spec/jobTemplate/"), (("policy", "", "PodDisruptionBudget"), "")],
        &["spec/selector/matchLabels"],
    ),
    existing(
        &[(("apps", "", "Deployment"), POD), (STATEFUL_SET, POD)],
        &[
            "affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels",
            "affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels",
            "affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels",
            "affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels",
            "topologySpreadConstraints/labelSelector/matchLabels",
        ],
    ),
    existing(
        &[(("networking.k8s.io", "", "NetworkPolicy"), "spec/")],
        &["podSelector/matchLabels", "ingress/from/podSelector/matchLabels", "egress/to/podSelector/matchLabels"],
    ),
];

const IMAGES: &[Row] = &[created(
    &[(any(""), "spec/"), (any(""), POD)],
    &["containers[]/image", "initContainers[]/image", "volumes[]/image/reference"],
)];

const REPLICAS: &[Row] = &[created(
    &[(any("Deployment"), ""), (any("StatefulSet"), ""), (any("ReplicaSet"), ""), (any("ReplicationController"), "")],
    &["spec/replicas"],
)];

const WORKLOADS: &[(Of, &str)] = &[(any("Deployment"), POD), (any("DaemonSet"), POD), (any("Job"), POD)];

const CONTAINER_VARIABLES: &[&str] = &[
    "containers/args",
    "containers/command",
    "containers/env/value",
    "containers/volumeMounts/mountPath",
    "initContainers/args",
    "initContainers/command",
    "initContainers/env/value",
    "initContainers/volumeMounts/mountPath",
];

const VARIABLES: &[Row] = &[
    existing(WORKLOADS, CONTAINER_VARIABLES),
    existing(
        &[(any("Pod"), "spec/"), (any("ReplicaSet"), POD), (any("StatefulSet"), POD), (any("CronJob"), CRON_POD)],
        CONTAINER_VARIABLES,
    ),
    existing(WORKLOADS, &["volumes/nfs/server"]),
    existing(
        &[
            (any("Pod"), "spec/volumes/"),
            (any("ReplicaSet"), "spec/template/spec/volumes/"),
            (any("CronJob"), "spec/jobTemplate/spec/template/volumes/"),
            (any("StatefulSet"), "spec/volumeClaimTemplates/spec/"),
            (any("PersistentVolume"), "spec/"),
        ],
        &["nfs/server"],
    ),
    existing(&[(any("Deployment"), "spec/template/")], &["metadata/annotations"]),
    existing(&[(any("Ingress"), "spec/")], &["rules/host", "tls/hosts", "tls/secretName"]),
    existing(&[(any("Service"), "spec/ports/")], &["port", "targetPort"]),
    existing(EVERY_OBJECT, &["metadata/labels", "metadata/annotations"]),
];

/// The Pod specs in which ConfigMaps and Secrets are followed.
const CONFIGURED_PODS: &[(Of, &str)] = &[
    (v1("Pod"), "spec/"),
    (any("PodTemplate"), "template/spec/"),
    (any("Deployment"), POD),
    (any("ReplicaSet"), POD),
    (any("DaemonSet"), POD),
    (any("StatefulSet"), POD),
    (any("Job"), POD),
    (any("CronJob"), CRON_POD),
];

/// Those in which ServiceAccounts, claims and PriorityClasses are.
const PODS: &[(Of, &str)] = &[
    (any("Pod"), "spec/"),
    (any("Deployment"), POD),
    (any("ReplicationController"), POD),
    (any("DaemonSet"), POD),
    (any("StatefulSet"), POD),
    (any("Job"), POD),
    (any("CronJob"), CRON_POD),
];

const ROLE_RULES: Row = existing(&[(any("Role"), ""), (any("ClusterRole"), "")], &["rules/resourceNames"]);
const BINDINGS: &[(Of, &str)] = &[((RBAC, "", "RoleBinding"), ""), ((RBAC, "", "ClusterRoleBinding"), "")];
const SCALE_TARGET: &[Row] = &[existing(&[(any("HorizontalPodAutoscaler"), "")], &["spec/scaleTargetRef/name"])];

const CONFIG_MAP_USES: &[Row] = &[
    existing(
        CONFIGURED_PODS,
        &[
            "volumes/configMap/name",
            "volumes/projected/sources/configMap/name",
            "containers/env/valueFrom/configMapKeyRef/name",
            "containers/envFrom/configMapRef/name",
            "initContainers/env/valueFrom/configMapKeyRef/name",
            "initContainers/envFrom/configMapRef/name",
        ],
    ),
    ROLE_RULES,
    existing(&[(any("Node"), "")], &["spec/configSource/configMap"]),
    existing(&[(any("Ingress"), "metadata/annotations/")], &[r"nginx.ingress.kubernetes.io\/fastcgi-params-configmap"]),
];

const SECRET_USES: &[Row] = &[
    existing(
        CONFIGURED_PODS,
        &[
            "volumes/secret/secretName",
            "volumes/projected/sources/secret/name",
            "imagePullSecrets/name",
            "containers/env/valueFrom/secretKeyRef/name",
            "containers/envFrom/secretRef/name",
            "initContainers/env/valueFrom/secretKeyRef/name",
            "initContainers/envFrom/secretRef/name",
        ],
    ),
    ROLE_RULES,
    existing(
        &[(any("Ingress"), "metadata/annotations/")],
        &[
            r"ingress.kubernetes.io\/auth-secret",
            r"nginx.ingress.kubernetes.io\/auth-secret",
            r"nginx.ingress.kubernetes.io\/auth-tls-secret",
        ],
    ),
    existing(
        &[(any("StorageClass"), "parameters/")],
        &["secretName", "adminSecretName", "userSecretName", "secretRef"],
    ),
    existing(&[(("serving.knative.dev", "v1", "Service"), POD)], &["containers/env/valueFrom/secretKeyRef/name"]),
    existing(&[(any("Ingress"), "spec/tls/"), (any("PersistentVolume"), "spec/azureFile/")], &["secretName"]),
    existing(&[(any("ServiceAccount"), "")], &["imagePullSecrets/name"]),
];

const SERVICE_USES: &[Row] = &[
    existing(&[(STATEFUL_SET, "spec/serviceName"), (API_SERVICE, "spec/service/name")], &[""]),
    existing(&[(any("Ingress"), "spec/rules/http/paths/backend/")], &["serviceName", "service/name"]),
    existing(&[(any("Ingress"), "spec/")], &["backend/serviceName", "defaultBackend/service/name"]),
    existing(
        &[
            ((ADMISSION, "", "ValidatingWebhookConfiguration"), ""),
            ((ADMISSION, "", "MutatingWebhookConfiguration"), ""),
        ],
        &["webhooks/clientConfig/service"],
    ),
];

const STORAGE_CLASS_USES: &[Row] = &[existing(
    &[
        (any("PersistentVolume"), ""),
        (any("PersistentVolumeClaim"), ""),
        (any("StatefulSet"), "spec/volumeClaimTemplates/"),
    ],
    &["spec/storageClassName"],
)];

/// By what is referred to, in the order in which they are followed.
const REFERENCES: &[(Of, &[Row])] = &[
    (("storage.k8s.io", "v1", "StorageClass"), STORAGE_CLASS_USES),
    (v1("ServiceAccount"), &[existing(BINDINGS, &["subjects"]), existing(PODS, &["serviceAccountName"])]),
    ((RBAC, "", "Role"), &[existing(&[((RBAC, "", "RoleBinding"), "")], &["roleRef/name"])]),
    ((RBAC, "", "ClusterRole"), &[existing(BINDINGS, &["roleRef/name"])]),
    (v1("ConfigMap"), CONFIG_MAP_USES),
    (v1("Secret"), SECRET_USES),
    (v1("Service"), SERVICE_USES),
    (("scheduling.k8s.io", "v1", "PriorityClass"), &[existing(PODS, &["priorityClassName"])]),
    (
        v1("PersistentVolume"),
        &[existing(
            &[(any("PersistentVolumeClaim"), "spec/volumeName"), (any("ClusterRole"), "rules/resourceNames")],
            &[""],
        )],
    ),
    (v1("PersistentVolumeClaim"), &[existing(PODS, &["volumes/persistentVolumeClaim/claimName"])]),
    (any("Deployment"), SCALE_TARGET),
    (any("StatefulSet"), SCALE_TARGET),
    (
        (ADMISSION, "", "ValidatingAdmissionPolicy"),
        &[existing(&[((ADMISSION, "", "ValidatingAdmissionPolicyBinding"), "")], &["spec/policyName"])],
    ),
    (any("ReplicaSet"), SCALE_TARGET),
    (any("ReplicationController"), SCALE_TARGET),
];

pub fn default_specs(purpose: Purpose) -> Vec<FieldSpec> {
    let tables: &[&[Row]] = match purpose {
        Purpose::NamePrefix | Purpose::NameSuffix => &[NAME],
        Purpose::Namespace => &[NAMESPACE],
        Purpose::CommonLabels => &[SELECTORS, TEMPLATE_LABELS],
        Purpose::Labels => &[],
        Purpose::TemplateLabels => &[TEMPLATE_LABELS],
        Purpose::CommonAnnotations => &[ANNOTATIONS],
        Purpose::VarReference => &[VARIABLES],
        Purpose::Images => &[IMAGES],
        Purpose::Replicas => &[REPLICAS],
        Purpose::NameReference => {
            return REFERENCES.iter().flat_map(|(referent, rows)| expand(rows, *referent)).collect();
        }
    };
    tables.iter().flat_map(|rows| expand(rows, any(""))).collect()
}

fn expand(rows: &'static [Row], referent: Of) -> impl Iterator<Item = FieldSpec> {
    let places = rows.iter().flat_map(|row| row.places.iter().map(move |place| (row, place)));
    places.flat_map(move |(row, (kinds, root))| {
        let spec = move |path| FieldSpec::new(Kinds::new(*kinds), &[*root, path].concat(), row.create);
        row.paths.iter().map(move |path| spec(path).referring_to(Kinds::new(referent)))
    })
}

//! The references of custom resources, and the annotations that stand for one.

use crate::diagnostic::Stage;
use crate::model::Object;

pub struct Reference {
    /// With a leading dot, every group that ends like this.
    group: &'static str,
    kinds: &'static [&'static str],
    /// For `Place::along`. Each leads to a name, or to a mapping with a `name`.
    pub paths: &'static [&'static str],
    pub target: Target,
    pub stage: Stage,
    pub symptom: &'static str,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// A group and its kinds that may be named. The first is the default, and any other kind is left alone.
    Object(&'static str, &'static [&'static str]),
    /// With its `port`.
    Service,
    /// With its `key`.
    Secret,
    ConfigMap,
    /// Whichever of the two its `kind` says.
    ConfigMapOrSecret,
    /// Each key of a Secret that is named below.
    StoreLogins,
    /// Those that a ClusterSecretStore seeks in the namespace of its user.
    LoginsOfClusterStore,
    IstioDestination,
    IstioGateway,
    MonitoredServices,
    MonitoredPods,
}

impl Reference {
    pub fn is_of(&self, object: &Object) -> bool {
        let has_group =
            self.group == object.group || (self.group.starts_with('.') && object.group.ends_with(self.group));
        has_group && self.kinds.contains(&object.kind.as_str())
    }
}

const ISSUER: Target = Target::Object("cert-manager.io", &["Issuer", "ClusterIssuer"]);
const CLUSTER_ISSUER: Target = Target::Object("cert-manager.io", &["ClusterIssuer", "Issuer"]);
const STORE: Target = Target::Object("external-secrets.io", &["SecretStore", "ClusterSecretStore"]);
const ACCOUNT: Target = Target::Object("", &["ServiceAccount"]);
const WORKLOAD: Target = Target::Object("apps", &["Deployment", "StatefulSet", "DaemonSet"]);

const NO_CERTIFICATE: &str = "no certificate is issued, and its Secret is never written";
const NO_AUTHORITY: &str = "the status shows NoValidCACertificate, and the connections that it is for fail";
const NO_SECRET: &str = "the ExternalSecret shows SecretSyncedError, and Pods that need its Secret do not start";
const NOT_SCRAPED: &str = "Prometheus has no such target, so there are no metrics, and no alert on them fires";
const NOT_ROUTED: &str = "requests that take this route get 404 or 503";
const NOT_READY: &str = "the operator reports the object as not ready, and does not act on it";
const INVALID_ROLLOUT: &str = "the Rollout is Degraded with InvalidSpec, and creates no Pod";
const NOT_ATTACHED: &str = "the policy attaches to nothing, so requests pass without it";

macro_rules! references {
    ($($group:literal $kinds:tt { $($paths:tt => $target:expr, $stage:ident, $symptom:expr;)* })*) => {
        &[$($(Reference {
            group: $group, kinds: &$kinds, paths: &$paths, target: $target, stage: Stage::$stage, symptom: $symptom,
        },)*)*]
    };
}

pub static REFERENCES: &[Reference] = references! {
    "argoproj.io" ["Rollout"] {
        [
            "spec strategy blueGreen activeService", "spec strategy blueGreen previewService",
            "spec strategy canary canaryService", "spec strategy canary stableService",
        ] => Target::Object("", &["Service"]), Controller, INVALID_ROLLOUT;
        [
            "spec strategy canary trafficRouting istio virtualService",
            "spec strategy canary trafficRouting istio virtualServices *",
        ] => Target::Object("networking.istio.io", &["VirtualService"]), Controller, INVALID_ROLLOUT;
        [
            "spec strategy canary trafficRouting nginx stableIngress", "spec strategy canary trafficRouting alb ingress",
        ] => Target::Object("networking.k8s.io", &["Ingress"]), Controller, INVALID_ROLLOUT;
        [
            "spec strategy canary analysis templates *",
            "spec strategy canary steps * analysis templates *",
            "spec strategy blueGreen prePromotionAnalysis templates *",
            "spec strategy blueGreen postPromotionAnalysis templates *",
        ] => Target::Object("argoproj.io", &["AnalysisTemplate", "ClusterAnalysisTemplate"]), Controller, INVALID_ROLLOUT;
    }
    "autoscaling.k8s.io" ["VerticalPodAutoscaler"] {
        ["spec targetRef"] => WORKLOAD, Scaling, "the autoscaler shows ConfigUnsupported, and recommends nothing";
    }
    "cert-manager.io" ["Certificate"] {
        ["spec issuerRef"] => ISSUER, Controller, NO_CERTIFICATE;
    }
    "cert-manager.io" ["Issuer"] {
        ["spec ca secretName", "spec acme solvers * dns01 cloudflare apiTokenSecretRef"] => Target::Secret, Controller, NO_CERTIFICATE;
    }
    ".crossplane.io" ["ProviderConfig"] {
        ["spec credentials secretRef"] => Target::Secret, Controller, "the provider cannot log in, so its resources never sync";
    }
    ".upbound.io" ["ProviderConfig"] {
        ["spec credentials secretRef"] => Target::Secret, Controller, "the provider cannot log in, so its resources never sync";
    }
    "external-secrets.io" ["ExternalSecret"] {
        ["spec secretStoreRef", "spec data * sourceRef storeRef", "spec dataFrom * sourceRef storeRef"] => STORE, Controller, NO_SECRET;
        ["spec secretStoreRef"] => Target::LoginsOfClusterStore, Startup, NO_SECRET;
        ["spec target template templateFrom * configMap"] => Target::ConfigMap, Controller, NO_SECRET;
    }
    "external-secrets.io" ["ClusterExternalSecret"] {
        ["spec externalSecretSpec secretStoreRef"] => STORE, Controller, NO_SECRET;
    }
    "external-secrets.io" ["PushSecret"] {
        ["spec secretStoreRefs *"] => STORE, Controller, NOT_READY;
    }
    "external-secrets.io" ["SecretStore", "ClusterSecretStore"] {
        ["spec provider"] => Target::StoreLogins, Controller, "the store cannot log in, so none of its Secrets is written";
    }
    "flagger.app" ["Canary"] {
        ["spec targetRef"] => WORKLOAD, Controller, NOT_READY;
    }
    "gateway.envoyproxy.io" ["BackendTrafficPolicy", "ClientTrafficPolicy", "EnvoyExtensionPolicy", "SecurityPolicy"] {
        ["spec targetRef", "spec targetRefs *"] =>
            Target::Object("gateway.networking.k8s.io", &["HTTPRoute", "GRPCRoute", "Gateway"]), Traffic, NOT_ATTACHED;
    }
    "gateway.networking.k8s.io" ["BackendTLSPolicy"] {
        ["spec validation caCertificateRefs *"] => Target::ConfigMapOrSecret, Traffic, NO_AUTHORITY;
    }
    "gateway.networking.k8s.io" ["Gateway"] {
        [
            "spec tls frontend default validation caCertificateRefs *",
            "spec tls frontend perPort * tls validation caCertificateRefs *",
        ] => Target::ConfigMapOrSecret, Traffic, NO_AUTHORITY;
        ["metadata annotations cert-manager.io/issuer"] => ISSUER, Controller, NO_CERTIFICATE;
        ["metadata annotations cert-manager.io/cluster-issuer"] => CLUSTER_ISSUER, Controller, NO_CERTIFICATE;
    }
    "grafana.integreatly.org" ["GrafanaDashboard"] {
        ["spec configMapRef"] => Target::ConfigMap, Controller, "the dashboard never appears in Grafana";
    }
    "image.toolkit.fluxcd.io" ["ImagePolicy"] {
        ["spec imageRepositoryRef"] => Target::Object("image.toolkit.fluxcd.io", &["ImageRepository"]), Controller, NOT_READY;
    }
    "keda.sh" ["ScaledObject", "ScaledJob"] {
        ["spec triggers * authenticationRef"] =>
            Target::Object("keda.sh", &["TriggerAuthentication", "ClusterTriggerAuthentication"]),
            Scaling, "the trigger cannot log in, so nothing is scaled";
    }
    "keda.sh" ["TriggerAuthentication"] {
        ["spec secretTargetRef *"] => Target::Secret, Scaling, "its triggers cannot log in, so nothing is scaled";
    }
    "monitoring.coreos.com" ["ServiceMonitor"] {
        ["spec"] => Target::MonitoredServices, Traffic, NOT_SCRAPED;
        [
            "spec endpoints * basicAuth *", "spec endpoints * bearerTokenSecret", "spec endpoints * authorization credentials",
        ] => Target::Secret, Controller, NOT_SCRAPED;
    }
    "monitoring.coreos.com" ["PodMonitor"] {
        ["spec"] => Target::MonitoredPods, Traffic, NOT_SCRAPED;
    }
    "networking.istio.io" ["VirtualService"] {
        [
            "spec http * route * destination", "spec http * mirror", "spec tcp * route * destination",
            "spec tls * route * destination",
        ] => Target::IstioDestination, Traffic, NOT_ROUTED;
        ["spec gateways *"] => Target::IstioGateway, Traffic, NOT_ROUTED;
    }
    "networking.k8s.io" ["Ingress"] {
        ["metadata annotations cert-manager.io/issuer"] => ISSUER, Controller, NO_CERTIFICATE;
        ["metadata annotations cert-manager.io/cluster-issuer"] => CLUSTER_ISSUER, Controller, NO_CERTIFICATE;
    }
    "notification.toolkit.fluxcd.io" ["Alert"] {
        ["spec providerRef"] => Target::Object("notification.toolkit.fluxcd.io", &["Provider"]), Controller, "no alert is sent";
    }
    "postgresql.cnpg.io" ["Backup", "Database", "Pooler", "ScheduledBackup"] {
        ["spec cluster"] => Target::Object("postgresql.cnpg.io", &["Cluster"]), Controller, NOT_READY;
    }
    "postgresql.cnpg.io" ["Cluster"] {
        [
            "spec bootstrap initdb secret", "spec managed roles * passwordSecret",
            "spec backup barmanObjectStore s3Credentials *",
        ] => Target::Secret, Controller, "the database is not set up, or not backed up";
    }
    "projectcontour.io" ["HTTPProxy"] {
        ["spec routes * services *", "spec tcpproxy services *"] => Target::Service, Traffic, NOT_ROUTED;
    }
    "route.openshift.io" ["Route"] {
        ["spec to", "spec alternateBackends *"] => Target::Service, Traffic, NOT_ROUTED;
    }
    "traefik.io" ["IngressRoute", "IngressRouteTCP", "IngressRouteUDP"] {
        ["spec routes * services *"] => Target::Service, Traffic, NOT_ROUTED;
    }
    "traefik.io" ["IngressRoute"] {
        ["spec routes * middlewares *"] => Target::Object("traefik.io", &["Middleware"]), Traffic, NOT_ROUTED;
    }
    "upgrade.cattle.io" ["Plan"] {
        ["spec serviceAccountName"] => ACCOUNT, Controller, "the Pods of its Jobs are refused, so no Node is upgraded";
        ["spec secrets *"] => Target::Secret, Controller, "its Jobs never start, so no Node is upgraded";
    }
};

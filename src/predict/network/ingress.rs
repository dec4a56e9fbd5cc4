//! Which controller serves an Ingress.

use k8s_openapi::api::networking::v1::{Ingress, IngressClass};

use crate::model::At;

impl<'a> At<'a, Ingress> {
    /// The annotation that came before `ingressClassName`. It names no IngressClass, and wins where both are set.
    pub fn class_annotation(self) -> Option<&'a str> {
        self.object().annotation("kubernetes.io/ingress.class")
    }

    pub fn class_name(self) -> Option<&'a str> {
        self.class_annotation().or(self.value.spec.as_ref().and_then(|spec| spec.ingress_class_name.as_deref()))
    }
}

impl At<'_, IngressClass> {
    pub fn is_default(self) -> bool {
        self.object().annotation("ingressclass.kubernetes.io/is-default-class") == Some("true")
    }
}

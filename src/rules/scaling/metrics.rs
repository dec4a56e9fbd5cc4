//! The metrics of an autoscaler that are read from the target's containers.

use crate::model::{Autoscaler, Place};

pub struct ResourceMetric<'a> {
    pub place: Place<'a>,
    pub resource: &'a str,
    /// The one container that is measured, if not all.
    pub container: Option<Place<'a>>,
    /// A share of the request, rather than an amount.
    pub is_utilization: bool,
}

pub fn resource_metrics<'a>(autoscaler: &Autoscaler<'a>) -> Vec<ResourceMetric<'a>> {
    let spec = autoscaler.object.place().key("spec");
    if autoscaler.is_keda {
        return spec.key("triggers").items().filter_map(of_trigger).collect();
    }
    let metrics = spec.key("metrics").items();
    let v1_target = spec.key("targetCPUUtilizationPercentage");
    let has_v1_metrics = autoscaler.object.annotation("autoscaling.alpha.kubernetes.io/metrics").is_some();
    // With no metric at all, the server fills in 80% of the CPU request.
    if v1_target.exists() || (metrics.len() == 0 && !has_v1_metrics) {
        return vec![ResourceMetric { place: v1_target, resource: "cpu", container: None, is_utilization: true }];
    }
    metrics.filter_map(of_metric).collect()
}

fn of_metric(metric: Place<'_>) -> Option<ResourceMetric<'_>> {
    let source = match metric.key("type").text()? {
        "Resource" => metric.key("resource"),
        "ContainerResource" => metric.key("containerResource"),
        _ => return None,
    };
    Some(ResourceMetric {
        place: source.key("name"),
        resource: source.key("name").text()?,
        container: Some(source.key("container")).filter(|name| name.exists()),
        // The controller goes by the value that is set, not by `type`.
        is_utilization: !source.key("target").key("averageValue").exists(),
    })
}

fn of_trigger(trigger: Place<'_>) -> Option<ResourceMetric<'_>> {
    let metadata = trigger.key("metadata");
    Some(ResourceMetric {
        place: trigger.key("type"),
        resource: trigger.key("type").text().filter(|name| matches!(*name, "cpu" | "memory"))?,
        container: Some(metadata.key("containerName")).filter(|name| name.exists()),
        is_utilization: trigger.key("metricType").text().or(metadata.key("type").text()) == Some("Utilization"),
    })
}

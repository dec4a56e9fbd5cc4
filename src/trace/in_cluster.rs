//! Lays what a cluster shows over the stages that the rules have predicted.

use super::StageTrace;
use super::live::{LiveState, Timeline};
use crate::diagnostic::Stage;

pub const NO_FAULT: &str = "no rule found a fault";

pub fn add(state: LiveState, stages: &mut [StageTrace]) -> Option<Timeline> {
    for report in state.reports {
        stages[report.stage as usize].cluster_reports.push(report);
    }
    for (stage, text) in state.passed {
        let trace = &mut stages[stage as usize];
        if state.is_own_copy {
            trace.unknowns.clear();
        }
        trace.facts.retain(|fact| fact != NO_FAULT);
        trace.facts.insert(0, text);
    }
    for (stage, text) in state.unknowns {
        stages[stage as usize].unknowns.push(text);
    }
    for trace in stages {
        let is_cut_off = match trace.stage {
            Stage::Traffic => !state.has_ready_pod && !trace.is_unused,
            stage => stage <= Stage::Probes,
        };
        if !trace.cluster_reports.is_empty() {
            (trace.facts, trace.unknowns) = (Vec::new(), Vec::new());
        } else if let Some(held_at) = state.held_at.filter(|held_at| *held_at < trace.stage && is_cut_off)
            && trace.findings.is_empty()
        {
            trace.facts.clear();
            trace.unknowns = vec![format!("no current Pod has come past the {held_at} stage")];
            trace.command = None;
        }
    }
    state.timeline
}

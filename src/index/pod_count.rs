//! How many Pods a workload runs: at rest, at full scale and during a rollout.

use foldhash::HashMap;
use k8s_openapi::api::batch::v1::JobSpec;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::Index;
use crate::model::rollout::Rollout;
use crate::model::{At, Autoscaler, Controller, ObjectId, Place, Workload, at};

#[derive(Clone, Copy, Debug)]
pub struct PodCount<'a> {
    /// The Pods that it needs side by side: `replicas`, the autoscaler's minimum or a Job's parallelism.
    /// For a DaemonSet, those on each Node.
    pub least: i64,
    /// Where `least` is written; else the workload's name.
    pub place: Place<'a>,
    /// The autoscaler's maximum; else `least`. Zero means that it runs no Pod.
    pub most: i64,
    pub autoscaler: Option<Autoscaler<'a>>,
}

/// What a rolling update may do at a given number of replicas.
#[derive(Clone, Copy, Debug)]
pub struct RolloutBudget<'a> {
    pub surge: i64,
    pub unavailable: i64,
    /// The strategy, which may be absent.
    pub place: Place<'a>,
}

impl<'a> Index<'a> {
    pub fn pod_count<'w>(&self, workload: &Workload<'w>) -> PodCount<'w>
    where
        'a: 'w,
    {
        let fixed = |count: i64, place: Option<Place<'w>>| {
            let place = place.unwrap_or_else(|| workload.object.name_place());
            PodCount { least: count.max(0), place, most: count.max(0), autoscaler: None }
        };
        let of_job = |job: Option<At<'w, JobSpec>>, is_suspended: bool| match job {
            Some(job) if !is_suspended && job.suspend != Some(true) => {
                let count = job.parallelism.unwrap_or(1).min(job.completions.unwrap_or(i32::MAX));
                fixed(count.into(), at!(job.parallelism?).map(Place::from))
            }
            _ => fixed(0, None),
        };
        match workload.controller {
            Controller::Pod | Controller::DaemonSet(_) => fixed(1, None),
            Controller::Job(it) => of_job(at!(it.spec?), false),
            Controller::CronJob(it) => of_job(at!(it.spec.job_template.spec?), it.spec.suspend == Some(true)),
            _ => {
                let (target, replicas) = match self.rollout_borrowing(workload) {
                    Some(rollout) => (rollout.object(), at!(rollout.spec.replicas?)),
                    None => (workload.object, workload.replicas()),
                };
                let written = fixed(replicas.map_or(1, |it| (*it).into()), replicas.map(Place::from));
                // A HorizontalPodAutoscaler leaves a workload alone that is scaled to zero.
                let is_active = |autoscaler: &Autoscaler| autoscaler.is_keda || written.least > 0;
                self.autoscalers_of(target).find(is_active).map_or(written, |autoscaler| {
                    let (least, place) = autoscaler.least();
                    let place = if place.exists() { place } else { autoscaler.object.name_place() };
                    let least = least.clamp(0, i32::MAX.into());
                    let most = autoscaler.most().0.clamp(least, i32::MAX.into());
                    PodCount { least, place, most, autoscaler: Some(autoscaler) }
                })
            }
        }
    }

    /// The Argo Rollout that runs the Pods of a Deployment which is scaled to zero.
    fn rollout_borrowing(&self, workload: &Workload) -> Option<At<'a, Rollout>> {
        struct Borrowers(HashMap<ObjectId, ObjectId>);
        workload.replicas().filter(|replicas| **replicas == 0)?;
        let with_lender = |rollout: At<Rollout>| {
            let (borrower, reference) = (rollout.object(), rollout.value.spec.workload_ref.as_ref()?);
            Some((self.own.find("apps", &reference.kind, borrower.namespace(), &reference.name)?.id, borrower.id))
        };
        let borrowers = self.memo(|| Borrowers(self.all().filter_map(with_lender).collect()));
        self.object(*borrowers.0.get(&workload.object.id)?).typed()
    }
}

impl<'a> RolloutBudget<'a> {
    /// `None` for a workload that removes an old Pod before it creates the new one.
    pub fn of(workload: &Workload<'a>, replicas: i64) -> Option<Self> {
        let quarter = IntOrString::String("25%".into());
        let (zero, one) = (IntOrString::Int(0), IntOrString::Int(1));
        let (surge, unavailable, place) = match workload.controller {
            Controller::Deployment(it) => {
                let strategy = it.value.spec.strategy.as_ref();
                if strategy.is_some_and(|strategy| strategy.type_.as_deref() == Some("Recreate")) {
                    return None;
                }
                let rolling = strategy.and_then(|strategy| strategy.rolling_update.as_ref());
                let surge = rolling.and_then(|it| it.max_surge.as_ref()).unwrap_or(&quarter);
                let unavailable = rolling.and_then(|it| it.max_unavailable.as_ref()).unwrap_or(&quarter);
                (surge, unavailable, at!(it.spec.strategy).place)
            }
            Controller::DaemonSet(it) => {
                let strategy = at!(it.spec.update_strategy?).filter(|it| it.type_.as_deref() != Some("OnDelete"))?;
                let rolling = strategy.value.rolling_update.as_ref()?;
                let surge = scaled(rolling.max_surge.as_ref().unwrap_or(&zero), replicas, true)?;
                let unavailable = scaled(rolling.max_unavailable.as_ref().unwrap_or(&one), replicas, true)?;
                return (surge > 0).then_some(Self { surge, unavailable, place: strategy.place });
            }
            Controller::Rollout(it) => {
                let (strategy, place) = (&it.value.spec.strategy, at!(it.spec.strategy).place);
                let Some(canary) = &strategy.canary else {
                    return strategy.blue_green.as_ref().map(|_| Self { surge: replicas, unavailable: 0, place });
                };
                (
                    canary.max_surge.as_ref().unwrap_or(&quarter),
                    canary.max_unavailable.as_ref().unwrap_or(&quarter),
                    place,
                )
            }
            _ => return None,
        };
        let (surge, unavailable) = (scaled(surge, replicas, true)?, scaled(unavailable, replicas, false)?);
        // When both round to zero, the controller allows one Pod to be unavailable.
        Some(Self { surge, unavailable: unavailable.max(i64::from(surge == 0)), place })
    }
}

/// A count, or a percentage of `total`.
pub fn scaled(value: &IntOrString, total: i64, rounds_up: bool) -> Option<i64> {
    match value {
        IntOrString::Int(count) => Some(i64::from(*count).max(0)),
        IntOrString::String(text) => {
            let hundredths = total.saturating_mul(text.strip_suffix('%')?.parse::<u32>().ok()?.into());
            Some(hundredths / 100 + i64::from(rounds_up && hundredths % 100 > 0))
        }
    }
}

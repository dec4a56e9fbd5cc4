//! The order of the files and the number of threads change nothing.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::project::{Project, Run};

const SERVICE: &str = include_str!("../../benches/service.yaml");
const FAULTS: [(&str, &str); 4] = [
    ("port: http", "port: health"),
    ("memory: 128Mi", "memory: 1Gi"),
    ("key: LOG_LEVEL", "key: LOG_LEVL"),
    ("spec:\n  selector:\n    matchLabels", "spec:\n  replicas: 2\n  selector:\n    matchLabels"),
];
/// Enough for the objects of one unit to fill several batches.
const SERVICES: usize = 64;

fn file_names() -> Vec<String> {
    (0..SERVICES).map(|index| format!("team-{}/api-{index}.yaml", index % 2)).collect()
}

fn faulty_service(index: usize) -> String {
    let (healthy, faulty) = FAULTS[index % FAULTS.len()];
    SERVICE.replace(healthy, faulty).replace("APP", &format!("api-{index}")).replace("TEAM", "shop")
}

#[test]
fn objects_find_each_other_in_whichever_batch_they_are() {
    let services: Vec<String> = (0..SERVICES).map(faulty_service).collect();
    let mut objects: Vec<&str> = services.iter().flat_map(|service| service.split("---\n")).collect();
    let messages = |objects: &[&str]| {
        let found = Project::with(&[("all.yaml", &objects.join("---\n"))]).diagnostics(&[]);
        let mut messages: Vec<_> = found.iter().map(|it| it["message"].to_string()).collect();
        messages.sort();
        messages
    };
    let side_by_side = messages(&objects);
    assert!(side_by_side.len() >= SERVICES);
    objects.sort();
    assert_eq!(messages(&objects), side_by_side);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_report_is_the_same_bytes(shuffled in Just(file_names()).prop_shuffle(), threads in 2..9usize) {
        let project = Project::new();
        for (index, name) in file_names().iter().enumerate() {
            project.write(name, faulty_service(index));
        }
        let report = |names: &[String], threads: usize| {
            let mut command = project.command(&["check", "--advice", "--format", "json"]);
            Run::of(command.args(names).env("RAYON_NUM_THREADS", threads.to_string()), "")
        };
        let expected = report(&file_names(), 1);
        prop_assert!(expected.diagnostics().len() >= SERVICES);
        prop_assert_eq!(report(&shuffled, threads).stdout, expected.stdout);
    }
}

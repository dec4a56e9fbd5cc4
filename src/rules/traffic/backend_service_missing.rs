use foldhash::HashSet;

use crate::predict::network::backends;
use crate::rules::prelude::*;

check!(traffic / "backend-service-missing", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let mut reported = HashSet::default();
    for backend in backends(object) {
        let Lookup::Absent(absence) = backend.service(unit) else { continue };
        if !reported.insert((backend.namespace, backend.name.value)) {
            continue;
        }
        let message = format!("{object} sends requests to Service {}, which is not there", *backend.name);
        report
            .absent(backend.name, absence, message)
            .label("no such Service")
            .symptom(backend.symptom())
            .help("name a Service that exists, or add this one");
    }
}

//! The commands in reports are copied into shells, so no text of the input may be more than a word in them.

use std::process::Command;

use serde_json::Value;

use super::{AUTOSCALER, DEPLOYMENT, SERVICE};
use crate::project::{Project, Run};

fn collect_commands(value: &Value, commands: &mut Vec<String>) {
    for (key, field) in value.as_object().into_iter().flatten() {
        commands.extend(field.as_str().filter(|_| key == "confirm" || key == "command").map(str::to_owned));
        collect_commands(field, commands);
    }
    value.as_array().into_iter().flatten().for_each(|item| collect_commands(item, commands));
}

#[test]
fn names_labels_and_folders_stay_words() {
    let long = format!("{}';touch ran;'{}", "a ".repeat(150), ";touch ran;".repeat(90));
    let healthy = [DEPLOYMENT, SERVICE, AUTOSCALER].join("---\n");
    let faulty =
        healthy.replace("targetPort: http", "targetPort: other") + "---\n" + &DEPLOYMENT.replace("64Mi", "1Gi");
    for text in ["x;touch ran;", "$(touch ran)", "x';touch ran;'", "x\ntouch ran\n", "--server=ran", &long] {
        let word = Value::from(text);
        let folder = format!("{:.40}/", text.replace('\n', " "));
        let project = Project::with(&[]);
        project.write("a/name.yaml", faulty.replace("\n  name: web", &format!("\n  name: {word}")));
        project.write("b/label.yaml", faulty.replace("app: web", &format!("app: {word}")));
        project.write("c/space.yaml", faulty.replace("\nmetadata:", &format!("\nmetadata:\n  namespace: {word}")));
        project.write(&format!("{folder}kustomization.yaml"), "resources: [a.yaml]\n");
        project.write(&format!("{folder}a.yaml"), &healthy);

        let mut commands = Vec::new();
        for subcommand in ["check", "trace"] {
            let report = project.run(&[subcommand, "--format=json"]).stdout;
            collect_commands(&serde_json::from_str(&report).expect("JSON"), &mut commands);
        }
        assert!(commands.len() > 10, "{commands:?}");
        let script = format!("kubectl() {{ printf '%s\\n' \"$@\"; }}\n{}", commands.join("\n"));
        let run = Run::of(Command::new("sh").current_dir(project.path()).args(["-c", &script]), "");
        assert_eq!(run.stderr, "", "{script}");
        assert!(!project.path().join("ran").exists(), "{script}");
        assert!(!run.stdout.lines().any(|argument| argument.starts_with("--server")), "{script}");
    }
}

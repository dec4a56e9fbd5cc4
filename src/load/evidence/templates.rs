//! What YAML templates of other tools say about a cluster, such as those that set it up before any deployer runs.

use foldhash::HashSet;

pub const ENDINGS: [&str; 6] = [".yaml.j2", ".yml.j2", ".yaml.tpl", ".yaml.tmpl", ".yaml.tftpl", ".yaml.template"];

/// The names of its Secrets and ConfigMaps. A template need not parse, so only its lines are read.
pub fn add_config_names(text: &str, names: &mut HashSet<String>) {
    for document in text.split("\n---") {
        let lines = || document.lines().map(str::trim_end);
        if lines().any(|line| matches!(line, "kind: Secret" | "kind: ConfigMap")) {
            let metadata = lines().skip_while(|line| *line != "metadata:");
            let name = metadata.filter_map(|line| line.trim_start().strip_prefix("name: ")).next();
            names.extend(name.map(|name| name.trim_matches(['"', '\'']).to_owned()));
        }
    }
}

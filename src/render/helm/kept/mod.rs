//! Renders that outlive their run, for an editor that checks after each edit.
//!
//! Such a release is rendered apart, with texts of its own, and every answer of the file system is noted. A run takes
//! the result over only if it asks for the same release and gets the same answers. Whatever does not fit that scheme
//! is rendered as usual. The owner of the store must drop it when the settings change.

mod evidence;
mod transfer;

use std::any::Any;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use self::evidence::{Evidence, Recorder};
use super::{Helm, Release};
use crate::diagnostic::Diagnostic;
use crate::render::Rendering;
use crate::source::{FileId, FileTree, Sources};
use crate::yaml::Node;

type Key = [u8; 32];

struct Kept {
    sources: Sources,
    rendering: Rendering,
    evidence: Evidence,
}

/// What `Options::kept_renders` holds.
#[derive(Default)]
pub struct KeptRenders {
    /// Each with whether it was asked for since the last sweep.
    renders: HashMap<Key, (Arc<Kept>, bool)>,
}

impl KeptRenders {
    /// Drops those that no run has asked for since the last call.
    pub fn sweep(&mut self) {
        self.renders.retain(|_, (_, is_wanted)| std::mem::take(is_wanted));
    }
}

/// Of the lists of existing objects, which many releases of a run share.
#[derive(Default)]
pub struct ClusterKeys(Mutex<Vec<(Arc<[Node]>, Key)>>);

impl ClusterKeys {
    fn of(&self, cluster: &Arc<[Node]>) -> Key {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, key)) = known.iter().find(|(other, _)| Arc::ptr_eq(other, cluster)) {
            return *key;
        }
        let key = Sha256::digest(serde_json::Value::from_iter(cluster.iter().map(Node::to_json)).to_string()).into();
        known.push((cluster.clone(), key));
        key
    }
}

fn with_store<T>(store: &Mutex<dyn Any + Send>, work: impl FnOnce(&mut KeptRenders) -> T) -> Option<T> {
    store.lock().unwrap_or_else(PoisonError::into_inner).downcast_mut().map(work)
}

impl Helm<'_> {
    /// `None` if renders are not kept, or this one cannot be.
    pub(super) fn render_kept(&self, release: &Release) -> Option<Rendering> {
        let store = self.options.kept_renders.as_deref()?;
        let (apart, inputs) = transfer::set_apart(release, self.tree)?;
        let request = (&self.root, &inputs, Release { cluster: Arc::default(), ..apart.clone() });
        let key = Sha256::new().chain_update(format!("{request:?}"));
        let key: Key = key.chain_update(self.cluster_keys.of(&release.cluster)).finalize().into();

        let known = with_store(store, |store| store.renders.get(&key).map(|(kept, _)| kept.clone()))?;
        let holds = |kept: &Arc<Kept>| kept.evidence.holds(&kept.sources, self.tree);
        let kept = known.filter(holds).or_else(|| self.render_apart(&apart, &inputs).filter(holds))?;
        // The limit on time may be met on the next try.
        if !kept.rendering.diagnostics.iter().any(Diagnostic::is_unchecked) {
            with_store(store, |store| store.renders.insert(key, (kept.clone(), true)));
        }
        transfer::take_over(&kept.rendering, &kept.sources, self.tree)
    }

    fn render_apart(&self, release: &Release, inputs: &[&Path]) -> Option<Arc<Kept>> {
        let (sources, recorder) = (Sources::default(), Recorder::over(self.tree.filesystem));
        let rendering = {
            let tree = FileTree::new(&sources, &recorder, self.tree.working_directory);
            for (position, path) in inputs.iter().enumerate() {
                let is_same = |text: &String| self.tree.load(path).is_ok_and(|own| own.text == *text);
                tree.load(path).ok().filter(|file| file.id == FileId::at(position) && is_same(&file.text))?;
            }
            Helm::new(&tree, &self.root, self.options).render_anew(release)
        };
        let evidence = recorder.finish(&sources)?;
        Some(Arc::new(Kept { sources, rendering, evidence }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Options;
    use crate::source::{Disk, Overlay};

    #[test]
    fn a_render_is_kept_until_what_it_read_changes() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (mut files, store) = (Overlay::default(), Arc::new(Mutex::new(KeptRenders::default())));
        files.rewritten.insert(root.join("chart/Chart.yaml"), b"apiVersion: v2\nname: a\nversion: 1.0.0\n".into());
        let options = Options { kept_renders: Some(store.clone()), ..Options::default() };
        let mut last: Option<Arc<Kept>> = None;
        let template = b"kind: A\nsum: {{ .Files.Get \"logo\" | b64enc }}\n";
        let steps: [(&str, &[u8], bool, &[&str]); 6] = [
            ("chart/logo", b"\xFF", false, &[]),
            ("chart/templates/a.yaml", template, false, &["/w=="]),
            ("elsewhere.yaml", b"a: 1", true, &["/w=="]),
            ("chart/logo", b"\xFE", false, &["/g=="]),
            ("chart/logo", b"\xFE", true, &["/g=="]),
            ("chart/.helmignore", b"a.yaml", false, &[]),
        ];
        for (name, bytes, is_reused, sums) in steps {
            files.rewritten.insert(root.join(name), bytes.into());
            let (sources, filesystem) = (Sources::default(), files.over(&Disk));
            let tree = FileTree::new(&sources, &filesystem, &root);
            let objects = Helm::new(&tree, &root, &options).render(&Release::new(&root.join("chart"))).objects;
            assert_eq!(Vec::from_iter(objects.iter().filter_map(|object| object.get_str("sum"))), sums, "{name}");
            let kept = store.lock().unwrap().renders.values().next().unwrap().0.clone();
            assert_eq!(last.replace(kept.clone()).is_some_and(|last| Arc::ptr_eq(&last, &kept)), is_reused, "{name}");
        }
        (0..2).for_each(|_| store.lock().unwrap().sweep());
        assert!(store.lock().unwrap().renders.is_empty());
    }
}

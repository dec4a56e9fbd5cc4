//! Keeps a panic to the one file or unit that caused it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and returns the message of its panic instead of unwinding further.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                usual(info);
            }
        }));
    });
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    outcome.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(other) => other.downcast_ref::<&str>().copied().unwrap_or("unknown cause").to_owned(),
    })
}

/// Runs `work` on every item, and returns those that made it panic, with the message.
pub fn contain_each<'a, T>(items: &'a [T], mut work: impl FnMut(&'a T)) -> Vec<(&'a T, String)> {
    let (mut rest, mut failed) = (items.iter(), Vec::new());
    while let Err(panic) = contain(|| rest.by_ref().for_each(&mut work)) {
        failed.push((&items[items.len() - rest.len() - 1], panic));
    }
    failed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_its_message() {
        assert_eq!(contain(|| 7), Ok(7));
        assert_eq!(contain::<()>(|| panic!("index {} is out of range", 3)), Err("index 3 is out of range".into()));
    }
}

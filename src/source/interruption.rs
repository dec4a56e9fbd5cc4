//! Holds back Ctrl-C and its like while there are drafts to clean up.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT, consts::SIGXFSZ];
#[cfg(not(unix))]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM];

struct Flags {
    may_end_at_once: Arc<AtomicBool>,
    /// The signal that came, or 0.
    received: Arc<AtomicUsize>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { may_end_at_once: Arc::new(AtomicBool::new(true)), received: Arc::default() };
    for &signal in SIGNALS {
        // Without a handler the signal ends the process as it always does.
        if flag::register_conditional_default(signal, flags.may_end_at_once.clone()).is_ok() {
            let _ = flag::register_usize(signal, flags.received.clone(), signal as usize);
        }
    }
    flags
});

/// A signal that comes during `work` takes effect after it.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    FLAGS.may_end_at_once.store(false, Ordering::SeqCst);
    let result = work();
    FLAGS.may_end_at_once.store(true, Ordering::SeqCst);
    if is_pending() {
        let _ = low_level::emulate_default_handler(FLAGS.received.load(Ordering::SeqCst) as i32);
    }
    result
}

pub fn is_pending() -> bool {
    FLAGS.received.load(Ordering::SeqCst) != 0
}

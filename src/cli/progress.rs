//! A line on the terminal while a slow run is under way.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 30;

/// `work` is given a function that shows how many steps of all are done. The bar is gone again when this returns.
pub fn with_bar<T>(work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(&|_, _| {});
    }
    let result = work(&|done, all| {
        let bar = "#".repeat(BAR_WIDTH * done / all.max(1));
        let _ = write!(io::stderr(), "\rFetching [{bar:-<BAR_WIDTH$}] {done}/{all}");
    });
    let _ = write!(io::stderr(), "\r{}\r", " ".repeat(2 * BAR_WIDTH));
    result
}

/// The line is gone again when this returns.
pub fn during<T>(work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (start, mut line) = (Instant::now(), String::new());
            while ended.recv_timeout(if line.is_empty() { QUIET_START } else { TICK }) == Err(RecvTimeoutError::Timeout)
            {
                line = format!("Checking manifests: {:.1} s", start.elapsed().as_secs_f32());
                let _ = write!(io::stderr(), "\r{line}");
            }
            if !line.is_empty() {
                let _ = write!(io::stderr(), "\r{}\r", " ".repeat(line.len()));
            }
        });
        let _running = running;
        work()
    })
}

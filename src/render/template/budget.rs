//! What one render may still spend.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::failure::{Failure, Fault, Outcome};
use crate::support::limits;

/// What an entry of a list or a map counts for.
const ITEM_BYTES: usize = 48;
/// Reading so many bytes takes about as long as a step.
const BYTES_PER_STEP: usize = 256;
const STEPS_BETWEEN_CLOCK_READINGS: usize = 1 << 12;

pub struct Budget {
    steps: Cell<usize>,
    bytes: Cell<usize>,
    next_clock_reading: Cell<usize>,
    began: Instant,
    timeout: Duration,
}

impl Budget {
    pub fn new(timeout: Duration) -> Self {
        let zero = || Cell::new(0);
        Self { steps: zero(), bytes: zero(), next_clock_reading: zero(), began: Instant::now(), timeout }
    }

    #[inline]
    pub fn step(&self, count: usize) -> Outcome<()> {
        self.steps.set(self.steps.get().saturating_add(count));
        if self.steps.get() < self.next_clock_reading.get() { Ok(()) } else { self.take_stock() }
    }

    fn take_stock(&self) -> Outcome<()> {
        if self.steps.get() > limits::TEMPLATE_STEPS {
            return past(format!("it takes more than the limit of {} steps", limits::TEMPLATE_STEPS));
        }
        if self.began.elapsed() > self.timeout {
            return past(format!("it does not finish within {} s", self.timeout.as_secs_f32()));
        }
        self.next_clock_reading.set(self.steps.get() + STEPS_BETWEEN_CLOCK_READINGS);
        Ok(())
    }

    /// For going through text that exists already.
    pub fn scan(&self, bytes: usize) -> Outcome<()> {
        self.step(bytes / BYTES_PER_STEP)
    }

    /// For a new value. Nothing is given back, so the sum bounds both memory and time.
    pub fn allocate(&self, bytes: usize) -> Outcome<()> {
        Self::fit(bytes)?;
        self.bytes.set(self.bytes.get() + bytes);
        if self.bytes.get() > limits::TEMPLATE_MEMORY {
            return past(format!("it makes more than the limit of {} MiB of values", limits::TEMPLATE_MEMORY >> 20));
        }
        self.scan(bytes)
    }

    pub fn allocate_items(&self, count: usize) -> Outcome<()> {
        self.allocate(count.saturating_mul(ITEM_BYTES))
    }

    /// Whether one value may be this large. Ask before making it.
    pub fn fit(bytes: usize) -> Outcome<()> {
        if bytes > limits::TEMPLATE_OUTPUT {
            return past(format!("a text or list grows past the limit of {} MiB", limits::TEMPLATE_OUTPUT >> 20));
        }
        Ok(())
    }

    pub fn fit_items(count: usize) -> Outcome<()> {
        Self::fit(count.saturating_mul(ITEM_BYTES))
    }

    /// For each level of a walk through a value, which may hold itself.
    pub fn descend(&self, depth: usize) -> Outcome<usize> {
        if depth >= limits::NESTING {
            return past(format!("a value holds itself, or is deeper than the limit of {} levels", limits::NESTING));
        }
        self.step(1).map(|()| depth + 1)
    }
}

fn past<T>(message: String) -> Outcome<T> {
    Err(Failure::new(Fault::Limit, message))
}

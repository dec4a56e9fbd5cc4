//! Answers that many objects ask for, each worked out once.

use std::any::Any;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::Index;
use super::memo::Memo;

/// A question is a text that names all that its answer depends on.
#[derive(Default)]
pub struct Answers(Mutex<HashMap<String, Arc<Memo>>>);

impl Answers {
    /// `compute` may ask other questions. It must not use rayon.
    pub fn get<T: Any + Send + Sync + Clone>(&self, question: impl Display, compute: impl FnOnce() -> T) -> T {
        let question = question.to_string();
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(question).or_default().clone();
        slot.get(compute).clone()
    }
}

impl Index<'_> {
    /// Like [`Self::memo`], with one value for each question. Pass `format_args!`.
    pub fn remember<T: Any + Send + Sync + Clone>(&self, question: impl Display, compute: impl FnOnce() -> T) -> T {
        self.memo(Answers::default).get(question, compute)
    }

    /// The same for all units that see this dump, for an answer to which the unit makes no difference.
    pub fn remember_for_all<T: Any + Send + Sync + Clone>(
        &self,
        question: impl Display,
        compute: impl FnOnce() -> T,
    ) -> T {
        self.live.memo(Answers::default).get(question, compute)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_question_is_worked_out_once() {
        let (answers, mut computed) = (Answers::default(), 0);
        for number in 0..100 {
            let compute = || {
                computed += 1;
                number % 3
            };
            assert_eq!(answers.get(number % 3, compute), number % 3);
        }
        assert_eq!(computed, 3);
    }
}

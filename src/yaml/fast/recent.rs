//! Label keys, names and versions stand many times in a row. One copy of each takes less memory and stays in the cache.

use std::cell::RefCell;

use ecow::EcoString;

const SLOT_BITS: u32 = 8;
const LONGEST_WORD: usize = 128;

thread_local! {
    static RECENT: RefCell<[EcoString; 1 << SLOT_BITS]> = const { RefCell::new([const { EcoString::new() }; 1 << SLOT_BITS]) };
}

/// `word`, in the memory of an equal one if this thread has read that lately.
pub fn shared(word: &str) -> EcoString {
    let is_worthwhile = word.len() > EcoString::INLINE_LIMIT && word.len() <= LONGEST_WORD;
    let Some(end) = word.as_bytes().last_chunk().filter(|_| is_worthwhile) else { return word.into() };
    let hash = (u64::from_le_bytes(*end) ^ word.len() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    RECENT.with_borrow_mut(|recent| {
        let slot = &mut recent[(hash >> (u64::BITS - SLOT_BITS)) as usize];
        if slot != word {
            *slot = word.into();
        }
        slot.clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_words_share_memory_and_words_of_one_slot_stay_apart() {
        let [first, second, other] =
            ["one.example.com/name", "one.example.com/name", "two.example.com/name"].map(shared);
        assert_eq!(first.as_ptr(), second.as_ptr());
        assert_eq!([&*second, &*other], ["one.example.com/name", "two.example.com/name"]);
    }
}

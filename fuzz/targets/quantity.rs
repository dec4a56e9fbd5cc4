//! The input is two quantities with a comma between them.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((left, right)) = String::from_utf8_lossy(input).split_once(',') {
        kubeseer::invariants::quantities(left, right);
    }
});

//! The input is a template and, after a NUL, its values.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    kubeseer::invariants::templates(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
});

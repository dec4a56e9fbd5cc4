//! The input is a patch and, after a NUL, the rest of the kustomization.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    kubeseer::invariants::patches(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
});

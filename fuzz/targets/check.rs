//! The input is a manifest and, after a NUL, the cluster.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    kubeseer::invariants::whole_check(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
});

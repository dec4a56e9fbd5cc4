#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| kubeseer::invariants::yaml_reader(&String::from_utf8_lossy(input)));

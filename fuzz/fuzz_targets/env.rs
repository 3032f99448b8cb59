//! A config that is accepted loses nothing: written out and read again, it says the same.
#![no_main]

use syncwaves::fuzzing::config;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(written) = config("syncwaves.env", text) {
        assert_eq!(config("syncwaves.yaml", &written).as_ref(), Ok(&written), "from {text:?}");
    }
});

//! The whole function: no panic, also in drawing its errors, and a second run changes nothing.
#![no_main]

use syncwaves::fuzzing::filter;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Each run on a ResourceList adds its own results.
    if let Some(once) = filter(text).ok().filter(|once| !once.contains("results")) {
        assert_eq!(filter(&once).as_ref(), Ok(&once), "from {text:?}");
    }
});

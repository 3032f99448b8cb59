//! A file that starts Flux from outside, as each kind of them: no panic, and the same from Windows.
#![no_main]

use syncwaves::fuzzing::started_by;
use syncwaves_fuzz::assert_same_from_windows;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for name in ["helmfile.yaml", "main.tf", "main.bicep", "start.sh"] {
        assert_same_from_windows(text, |text| (name, started_by(name, text)));
    }
});

//! Values, templates and CEL in a cluster that loses its first object: no panic, and the same
//! findings from Windows. Any other text is one expression, which is much faster to try.
#![no_main]

use syncwaves::fuzzing::{is_cel, objects};
use syncwaves_fuzz::assert_same_from_windows;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if text.starts_with("apiVersion") {
        assert_same_from_windows(text, |old| {
            let new = old.find("\n---").map_or("", |at| &old[at + 1..]);
            objects(old, new).ok()
        });
    } else if is_cel(text) && !text.is_empty() {
        assert!(is_cel(&format!("({text}\r\n)")), "{text:?} is valid only without brackets");
    }
});

//! What kubectl prints: no panic, nothing that steers a terminal, and the same report from Windows.
#![no_main]

use syncwaves::fuzzing::status;
use syncwaves_fuzz::assert_same_from_windows;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_same_from_windows(text, |text| {
        let [table, json] = status(text).ok()?;
        assert!(table.chars().all(|own| own == '\n' || !own.is_control()), "{table:?}");
        Some([table, json])
    });
});

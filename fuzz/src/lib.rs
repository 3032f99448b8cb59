//! What several targets hold to.

use std::fmt::Debug;

/// `read` gives the same for `text` as for what an editor on Windows saves of it.
pub fn assert_same_from_windows<T: PartialEq + Debug>(text: &str, read: impl Fn(&str) -> T) {
    let clean = read(text);
    if !text.contains(['\r', '\u{feff}']) {
        assert_eq!(
            read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))),
            clean,
            "from {text:?}"
        );
    }
}

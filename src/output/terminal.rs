//! Keeping control characters in users' text away from the terminal or the log.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

/// Writes a line to stderr. If that fails there is nowhere left to say so.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", inert(&text.to_string()));
}

/// Users' text on one line, with nothing that a terminal or a table would act on.
pub(super) fn printable(text: &str) -> String {
    text.replace(is_control, " ")
}

/// Spells out control characters as `\u001b`, which JSON and YAML read back. Lines and tabs stay.
pub(super) fn inert(text: &str) -> Cow<'_, str> {
    let acts = |(at, found): &(usize, &str)| {
        !matches!(*found, "\n" | "\t") && !text[*at..].starts_with("\r\n")
    };
    let mut spelled = String::new();
    let mut copied = 0;
    for (at, control) in text.match_indices(is_control).filter(acts) {
        spelled.push_str(&text[copied..at]);
        spelled.extend(control.encode_utf16().map(|code| format!("\\u{code:04x}")));
        copied = at + control.len();
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(spelled + &text[copied..]) }
}

/// Includes the Unicode characters that change the direction of text.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Names the standard output in its errors, as other errors name their file.
pub(crate) struct Stdout<W>(pub(crate) W);

impl<W: Write> Write for Stdout<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(of_stdout)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(of_stdout)
    }
}

fn of_stdout(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write to stdout: {error}"))
}

/// Wraps a terminal, and escapes control characters with [`inert`].
pub(crate) struct Screen<W: Write> {
    terminal: W,
    /// A line is buffered until it ends, since a write can stop inside a character or a CRLF.
    line: Vec<u8>,
}

impl<W: Write> Screen<W> {
    pub(crate) fn new(terminal: W) -> Self {
        Self { terminal, line: Vec::new() }
    }
}

impl<W: Write> Write for Screen<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") {
                self.flush()?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        self.terminal.write_all(inert(&String::from_utf8_lossy(&line)).as_bytes())?;
        self.terminal.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_and_tabs_reach_the_screen() {
        let mut screen = Screen::new(Vec::new());
        for byte in "\u{1b}[2J\u{9b}\u{202e}é\ta\rb\r\nc\u{7}".bytes() {
            screen.write_all(&[byte]).unwrap();
        }
        screen.flush().unwrap();
        assert_eq!(
            String::from_utf8(screen.terminal).unwrap(),
            "\\u001b[2J\\u009b\\u202eé\ta\\u000db\r\nc\\u0007"
        );
    }
}

//! A comment that stays within GitHub's limit of 65,536 characters.

use crate::words::count;

/// In bytes, of which a character has at least one. The rest is room for headings and last lines.
const ROOM: usize = 60_000;

pub(super) struct Comment {
    text: String,
    pub(super) is_full: bool,
    left_out: usize,
}

impl Comment {
    pub(super) fn new(title: &str) -> Self {
        Self { text: format!("### {title}\n"), is_full: false, left_out: 0 }
    }

    /// Adds a paragraph, unless the comment is full.
    pub(super) fn paragraph(&mut self, text: &str) {
        if self.fits(text) {
            self.text.extend(["\n", text, "\n"]);
        }
    }

    /// Adds the lines of a list or a table, or counts those that do not fit.
    pub(super) fn lines(&mut self, head: &str, lines: impl IntoIterator<Item = String>) {
        let mut head = format!("\n{head}");
        for line in lines {
            if self.fits(&line) {
                self.text.extend([&std::mem::take(&mut head), &line, "\n"]);
            } else {
                self.left_out += 1;
            }
        }
    }

    pub(super) fn table<const N: usize>(
        &mut self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let head = format!("| {} |\n|{}\n", titles.join(" | "), "---|".repeat(N));
        self.lines(&head, rows.into_iter().map(|cells| format!("| {} |", cells.join(" | "))));
    }

    /// `noun` is what a line stands for, and `command` shows them all.
    pub(super) fn finish(self, noun: &str, command: &str) -> String {
        if self.left_out == 0 {
            return self.text;
        }
        let left_out = count(self.left_out, &format!("more {noun}"));
        format!("{}\n{left_out} did not fit: run `{command}`.\n", self.text)
    }

    /// Once one part does not fit, all later ones are left out too.
    fn fits(&mut self, text: &str) -> bool {
        self.is_full |= self.text.len() + text.len() > ROOM;
        !self.is_full
    }
}

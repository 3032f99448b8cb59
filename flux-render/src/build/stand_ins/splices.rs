//! Replacing some scalars of a document, and keeping all other bytes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use krm_fn::Node;
use regex::Regex;

/// The end and the new text of each scalar, by its start.
#[derive(Default)]
pub(super) struct Splices(BTreeMap<usize, (usize, String)>);

impl Splices {
    /// The first text for a scalar counts.
    pub(super) fn add(&mut self, scalar: Node<'_>, mut text: String) {
        let span = whole_span(scalar);
        let old = &scalar.stream().source().text()[span.clone()];
        // kustomize's errors have to give the line numbers of the user's file.
        if old.starts_with(['|', '>']) && !text.contains('\n') {
            text.extend(old.matches('\n'));
        }
        self.0.entry(span.start).or_insert((span.end, text));
    }

    pub(super) fn applied_to(self, document: &str) -> String {
        let (mut result, mut done) = (String::new(), 0);
        for (start, (end, text)) in self.0 {
            result.extend([&document[done..start], &text]);
            done = end;
        }
        result + &document[done..]
    }
}

/// The bytes of a scalar. Those of a block begin at its `|` or `>`, and end with its last word.
pub(super) fn whole_span(scalar: Node<'_>) -> Range<usize> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|\s)([|>][-+0-9]{0,2}(?:\s+#.*)?)$").expect("the pattern is valid")
    });
    let (source, span) = (scalar.stream().source(), scalar.span());
    let text = source.text();
    let before = text[..span.start].trim_end();
    let starts_a_line = text[before.len()..span.start].contains('\n');
    let line_start = source.line_at(before.len()).1.start;
    let header = (starts_a_line && !scalar.is_plain())
        .then(|| HEADER.captures(&before[line_start..])?.get(1))
        .flatten();
    let start = header.map_or(span.start, |header| line_start + header.start());
    start..start + text[start..span.end].trim_end().len()
}

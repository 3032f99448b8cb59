//! Parsing a large input on all cores: cut it between documents or between the items of a list,
//! parse each piece, and join the trees.
//!
//! A cut in the wrong place, or an alias that reaches across one, makes a piece fail. The caller
//! then parses the whole, so every error comes from there.

use std::ops::Range;

use memchr::memmem;

use crate::fields::Fields;
use crate::parse::{Shape, Slot, Tree, parse};

pub(crate) fn parse_in(count: usize, text: &str, fields: &Fields) -> Option<Tree> {
    let is_marker = |at: &usize| text[at + "---".len()..].starts_with([' ', '\r', '\n']);
    let cuts = cuts(count, text, 0..text.len(), "\n---", is_marker);
    if cuts.is_empty() {
        return list(count, text, fields);
    }
    let mut whole = Tree::default();
    for (offset, piece) in parse_between(text, &cuts, fields)? {
        whole.documents.extend(piece.documents.iter().map(|root| root + whole.slots.len() as u32));
        whole.append(piece, 0, offset);
    }
    Some(whole)
}

fn list(count: usize, text: &str, fields: &Fields) -> Option<Tree> {
    let first_line = ["\nitems:\n", "\nitems:\r\n"]
        .iter()
        .find_map(|key| Some(memmem::find(text.as_bytes(), key.as_bytes())? + key.len()))?;
    let indent = text[first_line..].bytes().take_while(|byte| *byte == b' ').count();
    let dash = format!("\n{}- ", &text[first_line..first_line + indent]);
    let mut lines =
        memchr::memchr_iter(b'\n', &text.as_bytes()[first_line..]).map(|at| first_line + at + 1);
    let is_in_list = |line: &str| {
        line.starts_with([' ', '#', '\r', '\n']) || line.starts_with("- ") || line.is_empty()
    };
    let end = lines.find(|at| !is_in_list(&text[*at..]));
    if end.is_some_and(|end| !text[end..].starts_with(char::is_alphabetic)) {
        return None;
    }
    let mut cuts = cuts(count, text, first_line..end.unwrap_or(text.len()), &dash, |_| true);
    let middle_pieces = cuts.len();
    cuts.extend(end);

    let mut pieces = parse_between(text, &cuts, fields)?.into_iter();
    let (_, mut whole) = pieces.next()?;
    let is_block = |tree: &Tree, shape| tree.documents == [0] && tree.slots[0].shape == shape;
    let items = whole.slots.iter().position(|slot| slot.start as usize >= first_line)?;
    let runs_to_the_cut = whole.slots[items].shape == Shape::Sequence { flow: false }
        && whole.slots[items].after as usize == whole.slots.len();
    if !is_block(&whole, Shape::Mapping { flow: false })
        || !runs_to_the_cut
        || whole.slots[items].end < whole.slots[0].end
    {
        return None;
    }
    for (position, (offset, piece)) in pieces.enumerate() {
        let (shape, grown) = match position < middle_pieces {
            true => (Shape::Sequence { flow: false }, &[0, items][..]),
            false => (Shape::Mapping { flow: false }, &[0][..]),
        };
        if !is_block(&piece, shape) {
            return None;
        }
        let Slot { end, ends_in_block_scalar, .. } = piece.slots[0];
        whole.append(piece, 1, offset);
        let after = whole.slots.len() as u32;
        for &index in grown {
            whole.slots[index] =
                Slot { end: end + offset, after, ends_in_block_scalar, ..whole.slots[index] };
        }
    }
    Some(whole)
}

/// The starts of lines that open with `marker`, spread evenly over `range`.
fn cuts(
    count: usize,
    text: &str,
    range: Range<usize>,
    marker: &str,
    is_cut: impl Fn(&usize) -> bool,
) -> Vec<usize> {
    let next_cut = |piece: usize| {
        let from = range.start + range.len() / count * piece;
        memmem::find_iter(&text.as_bytes()[from..range.end], marker)
            .map(|at| from + at + 1)
            .find(&is_cut)
    };
    let mut cuts: Vec<_> = (1..count).map_while(next_cut).collect();
    cuts.dedup();
    cuts
}

/// The tree of each piece, with its offset in `text`.
fn parse_between(text: &str, cuts: &[usize], fields: &Fields) -> Option<Vec<(u32, Tree)>> {
    let bounds = [&[0], cuts, &[text.len()]].concat();
    std::thread::scope(|scope| {
        let spawn = |piece: &[usize]| {
            let (start, end) = (piece[0], piece[1]);
            std::thread::Builder::new()
                .spawn_scoped(scope, move || {
                    Some((start as u32, parse(&text[start..end], fields).ok()?))
                })
                .ok()
        };
        let threads: Vec<_> = bounds.windows(2).map(spawn).collect();
        threads.into_iter().map(|thread| thread?.join().ok()?).collect()
    })
}

impl Tree {
    /// Adds the slots of `piece` but for the first `skipped`.
    fn append(&mut self, piece: Self, skipped: u32, offset: u32) {
        let (first, strings) = (self.slots.len() as u32 - skipped, self.strings.len() as u32);
        self.strings.push_str(&piece.strings);
        self.slots.reserve_exact(piece.slots.len());
        self.slots.extend(piece.slots.into_iter().skip(skipped as usize).map(|slot| Slot {
            shape: match slot.shape {
                Shape::Scalar { from, to, plain, copied } => {
                    let shift = if copied { strings } else { offset };
                    Shape::Scalar { from: from + shift, to: to + shift, plain, copied }
                }
                Shape::Alias(target) => Shape::Alias(target + first),
                other => other,
            },
            start: slot.start + offset,
            end: slot.end + offset,
            after: slot.after + first,
            ..slot
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ITEM: &str = "kind: &k A\nmetadata: {name: *k}\nskipped: [&s {a: 1}]\nspec:\n  a: *s\n  b: |\n    - text\n    ---\n  c:\n";

    fn both(text: &str, count: usize) -> (Option<Tree>, Option<Tree>) {
        let fields = Fields::of_items(&["spec"]);
        (parse_in(count, text, &fields), parse(text, &fields).ok())
    }

    fn list_of(item: &str, indent: &str, rest: &str) -> String {
        let item =
            format!("{indent}- {}\n", item.trim_end().replace('\n', &format!("\n{indent}  ")));
        format!("kind: List\nitems:\n{}{rest}", item.repeat(5))
    }

    #[test]
    fn pieces_join_to_the_tree_of_the_whole() {
        let stream = format!("# first\n{}", format!("--- # next\n{ITEM}").repeat(5));
        for text in [
            stream,
            list_of(ITEM, "", ""),
            list_of(ITEM, "", "# end\nfunctionConfig: {a: b}\n"),
            list_of(ITEM, "  ", "results: []"),
        ] {
            for (text, count) in [(text.replace('\n', "\r\n"), 2), (text.clone(), 3), (text, 40)] {
                let (pieces, whole) = both(&text, count);
                assert_eq!(pieces.expect(&text), whole.unwrap());
            }
        }
    }

    #[test]
    fn what_cannot_be_cut_is_left_to_the_whole() {
        let shared_anchor = list_of("a: *top", "", "").replace("List", "&top List");
        let second_list =
            "kind: List\nitems:\n- a\n\"other\":\n- b\n- c\n- d\n- e\n- f\n".to_owned();
        for text in [
            shared_anchor,
            second_list,
            list_of(ITEM, "", "...\nkind: B\n"),
            list_of(ITEM, "", "text"),
            list_of("a: [", "", ""),
        ] {
            assert_eq!(both(&text, 3).0, None, "{text}");
        }
    }
}

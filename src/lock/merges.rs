//! A file in which Git has left a conflict. If neither side was edited by hand, nothing is lost by
//! writing it anew.

use std::collections::HashSet;

use flux_render::Git;

/// Where Git has the two sides: in conflict, after `git add`, and after the commit.
const SIDES: [[&str; 2]; 3] = [[":2", ":3"], ["HEAD", "MERGE_HEAD"], ["HEAD^1", "HEAD^2"]];

/// The file as each branch has it.
///
/// What Git could merge stands outside the markers, and can belong to the same patch as what stands
/// inside. So only Git has the true sides, and they count if each line comes from one of them.
pub(super) fn merged_versions(git: Option<&Git>, file: &str, text: &str) -> Vec<String> {
    let split = split_at_markers(text);
    let Some(git) = git.filter(|_| split.len() > 1) else { return split };
    let sides = SIDES.iter().find_map(|revisions| {
        revisions.iter().map(|revision| git.file_at(revision, file)).collect::<Option<Vec<_>>>()
    });
    let explains_all = |sides: &Vec<String>| {
        let known: HashSet<_> = sides.iter().flat_map(|side| side.lines()).collect();
        split.iter().flat_map(|version| version.lines()).all(|line| known.contains(line))
    };
    sides.filter(explains_all).unwrap_or(split)
}

/// The text with each side of its conflicts, or by itself if it has none.
pub(super) fn split_at_markers(text: &str) -> Vec<String> {
    let (mut ours, mut theirs) = (String::new(), String::new());
    let mut is_in = (true, true);
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => is_in = (true, false),
            Some("|||||||") => is_in = (false, false),
            Some("=======") => is_in = (false, true),
            Some(">>>>>>>") => is_in = (true, true),
            _ => {
                ours.push_str(if is_in.0 { line } else { "" });
                theirs.push_str(if is_in.1 { line } else { "" });
            }
        }
    }
    if ours == theirs { vec![ours] } else { vec![ours, theirs] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_holds_two_versions() {
        let merged = "a\n<<<<<<< HEAD\nb\n||||||| base\nc\n=======\r\nd\n>>>>>>> other\ne\n";
        assert_eq!(split_at_markers(merged), ["a\nb\ne\n", "a\nd\ne\n"]);
        assert_eq!(split_at_markers("a\n"), ["a\n"]);
    }
}

//! What the edits so far have changed, so that a later edit cannot change it again.

use std::collections::BTreeSet;
use std::ops::Range;

/// Something that only one edit may change. Nodes go by their index in the stream.
#[derive(Debug, Clone)]
pub(super) enum Claim {
    /// Text that is replaced, or the place where text is inserted.
    Bytes(Range<usize>),
    /// Nodes that are replaced, moved or removed.
    Nodes(Range<u32>),
    /// A key that is added to a mapping.
    Key { mapping: u32, key: String },
}

#[derive(Debug, Default)]
pub(super) struct Claims {
    bytes: Ranges<usize>,
    nodes: Ranges<u32>,
    keys: BTreeSet<(u32, String)>,
}

impl Claims {
    /// Adds all of `claims`, or else none and gives the one that conflicts.
    pub(super) fn add_all(&mut self, claims: &[Claim]) -> Result<(), Claim> {
        if let Some(conflict) = claims.iter().find(|claim| self.conflicts_with(claim)) {
            return Err(conflict.clone());
        }
        for claim in claims {
            match claim {
                Claim::Bytes(range) => self.bytes.0.insert((range.start, range.end)),
                Claim::Nodes(range) => self.nodes.0.insert((range.start, range.end)),
                Claim::Key { mapping, key } => self.keys.insert((*mapping, key.clone())),
            };
        }
        Ok(())
    }

    pub(super) fn into_vec(self) -> Vec<Claim> {
        let keys = self.keys.into_iter().map(|(mapping, key)| Claim::Key { mapping, key });
        let nodes = self.nodes.0.into_iter().map(|(start, end)| Claim::Nodes(start..end));
        let bytes = self.bytes.0.into_iter().map(|(start, end)| Claim::Bytes(start..end));
        keys.chain(nodes).chain(bytes).collect()
    }

    fn conflicts_with(&self, claim: &Claim) -> bool {
        match claim {
            Claim::Bytes(range) => self.bytes.overlaps(range),
            Claim::Nodes(range) => {
                let mut inside =
                    self.keys.range((range.start, String::new())..(range.end, String::new()));
                self.nodes.overlaps(range) || inside.next().is_some()
            }
            Claim::Key { mapping, key } => {
                self.nodes.overlaps(&(*mapping..mapping + 1))
                    || self.keys.contains(&(*mapping, key.clone()))
            }
        }
    }
}

/// Ranges that do not overlap, so that their ends are in order too.
#[derive(Debug, Default)]
struct Ranges<T>(BTreeSet<(T, T)>);

impl<T: Ord + Copy + Default> Ranges<T> {
    /// An empty range overlaps only one that lies on both sides of it.
    fn overlaps(&self, range: &Range<T>) -> bool {
        let last_before_end = self.0.range(..(range.end, T::default())).next_back();
        last_before_end.is_some_and(|(_, end)| *end > range.start)
    }
}

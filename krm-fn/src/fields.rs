//! Which fields the parser keeps. The rest cost no memory.

/// The fields of each document that a [`Stream`](crate::Stream) can show.
#[derive(Debug, Clone)]
pub struct Fields {
    /// A trie of keys. A level with no keys keeps everything below it.
    levels: Vec<Vec<(&'static str, usize)>>,
}

impl Fields {
    /// Every field.
    pub fn all() -> Self {
        Self { levels: vec![Vec::new()] }
    }

    /// `apiVersion`, `kind`, `metadata` and the given dotted paths, of every item.
    pub fn of_items(paths: &[&'static str]) -> Self {
        Self { levels: vec![vec![("items", 0)]] }
            .and(&["apiVersion", "kind", "metadata", "functionConfig", "results"])
            .and(paths)
    }

    /// These fields, and those at more dotted paths.
    pub fn and(mut self, paths: &[&'static str]) -> Self {
        for path in paths {
            self.keep(path);
        }
        self
    }

    fn keep(&mut self, path: &'static str) {
        let known_levels = self.levels.len();
        let mut level = 0;
        for key in path.split('.') {
            if level < known_levels && self.levels[level].is_empty() {
                return; // All below this level is kept already.
            }
            level = self.add(level, key);
        }
    }

    fn add(&mut self, level: usize, key: &'static str) -> usize {
        if let Some(&(_, below)) = self.levels[level].iter().find(|(known, _)| *known == key) {
            return below;
        }
        let below = self.levels.len();
        self.levels.push(Vec::new());
        self.levels[level].push((key, below));
        below
    }

    pub(crate) fn top(&self) -> Keep {
        self.at(0)
    }

    fn at(&self, level: usize) -> Keep {
        if self.levels[level].is_empty() { Keep::All } else { Keep::Level(level) }
    }

    /// What to keep of the value of `key`, if anything.
    pub(crate) fn below(&self, keep: Keep, key: &str) -> Option<Keep> {
        match keep {
            Keep::Level(level) if key != "<<" => {
                let (_, below) = self.levels[level].iter().find(|(known, _)| *known == key)?;
                Some(self.at(*below))
            }
            _ => Some(keep),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Keep {
    All,
    Level(usize),
}

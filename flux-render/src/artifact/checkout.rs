//! The artifact that source-controller makes of the repository.

use itertools::Itertools;

use super::ignore::Rules;
use crate::manifest::SourceSpec;
use crate::path;
use crate::tree::{Entry, File, Nested, Tree};

/// How many symlinks in a row Linux follows.
const MOST_LINKS: usize = 40;

/// The fields of a source that decide which files it delivers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Checkout {
    /// The folder of the repository that the source holds.
    pub(crate) top: String,
    ignore: String,
    sparse: Vec<String>,
    /// False where the source's manifest was not found.
    skips_submodules: bool,
    /// The folders that `include` fills from other sources.
    included: Vec<String>,
}

impl Checkout {
    pub(super) fn of(kind: &str, spec: &SourceSpec) -> Self {
        let sparse = spec.sparse_checkout.iter().map(|folder| folder.trim_start_matches("./"));
        let included = spec.include.iter().map(|include| {
            path::within("", include.to_path.as_ref().unwrap_or(&include.repository.name))
        });
        Self {
            top: String::new(),
            ignore: spec.ignore.clone(),
            sparse: sparse.map(str::to_owned).collect(),
            skips_submodules: kind == "GitRepository" && !spec.recurse_submodules,
            included: included.filter(|folder| !folder.is_empty()).collect(),
        }
    }

    pub(crate) fn at(self, top: &str) -> Self {
        Self { top: top.to_owned(), ..self }
    }

    /// The files keep the paths that they have in the repository.
    pub(super) fn files(&self, repository: &Tree) -> Result<Tree, String> {
        let absent =
            |folder: &&String| repository.entry(&path::within(&self.top, folder)).is_none();
        if let Some(folder) = self.sparse.iter().find(absent) {
            return Err(format!("its source's `sparseCheckout` lists `{folder}`, which is absent"));
        }
        let rules = self.rules(repository)?;
        let mut files = Tree::of([]);
        for (path, entry) in repository.entries_in("") {
            let is_folder = matches!(entry, Entry::Folder | Entry::Unseen(_));
            if !self.is_cloned(repository, path) || rules.exclude(path, is_folder) {
                continue;
            }
            match repository.nested_at(path).filter(|nested| self.leaves_out(path, *nested)) {
                Some(Nested::Checkout) => {}
                Some(Nested::Submodule) => files.insert(path.to_owned(), Entry::Folder),
                None => files.insert(path.to_owned(), entry.clone()),
            }
        }
        for folder in &self.included {
            let reason = "comes from another source, through `include`".to_owned();
            files.insert(path::child(&self.top, folder), Entry::Unseen(reason));
        }
        Ok(files)
    }

    pub(super) fn what_excludes(&self, repository: &Tree, file: &str) -> Option<&'static str> {
        if !self.is_cloned(repository, file) {
            return Some("`spec.sparseCheckout` of its source");
        }
        let excludes = |checkout: &Self| {
            checkout.rules(repository).is_ok_and(|rules| rules.exclude(file, false))
        };
        if !excludes(self) {
            None
        } else if excludes(&Self { ignore: String::new(), ..self.clone() }) {
            Some(".sourceignore")
        } else {
            Some("`spec.ignore` of its source")
        }
    }

    /// Whether the controller's clone has `path`, before any ignore rule.
    fn is_cloned(&self, repository: &Tree, path: &str) -> bool {
        // go-git compares the text, so `apps` also takes `apps-old`.
        let is_listed = |folder: &String| {
            path::below(&self.top, path).is_some_and(|path| path.starts_with(folder))
        };
        let mut nested = repository.nested_around(path);
        (self.sparse.is_empty() || self.sparse.iter().any(is_listed))
            && !nested.any(|(folder, nested)| self.leaves_out(folder, nested))
    }

    fn leaves_out(&self, folder: &str, nested: Nested) -> bool {
        !path::is_in(folder, &self.top) && (nested == Nested::Checkout || self.skips_submodules)
    }

    /// The file that the controller gets when it opens `path` in its clone, which still has symlinks.
    fn open<'a>(&self, repository: &'a Tree, path: &'a str) -> Option<&'a File> {
        let mut path = path;
        for _ in 0..=MOST_LINKS {
            match repository.entry(path).filter(|_| self.is_cloned(repository, path))? {
                Entry::File(file) => return Some(file),
                Entry::Symlink(target) => path = target.as_deref()?,
                Entry::Folder | Entry::Unseen(_) => return None,
            }
        }
        None
    }

    fn rules(&self, repository: &Tree) -> Result<Rules, String> {
        let files = repository
            .entries_in("")
            .filter(|(path, _)| path::name(path) == ".sourceignore")
            .filter_map(|(path, _)| Some((path, self.open(repository, path)?)))
            .sorted_by_key(|(path, _)| path::parent(path).split('/').collect_vec());
        let mut lists = Vec::new();
        for (path, file) in files {
            let source = file.text().map_err(|error| error.to_string())?;
            lists.push((path::parent(path), source.text().to_owned()));
        }
        lists.push((&self.top, self.ignore.clone()));
        Ok(Rules::new(&lists))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(checkout: &Checkout, files: &[(&str, &str)]) -> Vec<String> {
        let artifact = checkout.files(&Tree::of_texts(files)).unwrap();
        artifact.files_in("").map(|(path, _)| path.to_owned()).collect()
    }

    #[test]
    fn the_sources_own_rules_have_the_last_word() {
        let files = [(".sourceignore", "*.yaml"), ("a/x.yaml", ""), ("b/y.yaml", "")];
        let checkout = Checkout { ignore: "!/b/".into(), ..Checkout::default() };
        assert_eq!(paths(&checkout, &files), [".sourceignore", "b/y.yaml"]);
    }

    #[test]
    fn rules_outside_a_sparse_checkout_do_not_count() {
        let files = [(".sourceignore", "*.yaml"), ("a/x.yaml", ""), ("b/y.yaml", "")];
        let checkout = Checkout { sparse: vec!["a".into()], ..Checkout::default() };
        assert_eq!(paths(&checkout, &files), ["a/x.yaml"]);
    }

    #[test]
    fn rules_count_through_symlinks_that_lead_to_a_cloned_file() {
        let drops_the_file = |checkout: &Checkout, target: Option<&str>| {
            let mut tree = Tree::of_texts(&[("rules.txt", "*.yaml"), ("a/x.yaml", "")]);
            tree.insert("a/link".into(), Entry::Symlink(Some("rules.txt".into())));
            tree.insert("a/.sourceignore".into(), Entry::Symlink(target.map(str::to_owned)));
            checkout.files(&tree).unwrap().file("a/x.yaml").is_none()
        };
        let whole = Checkout::default();
        assert!(drops_the_file(&whole, Some("rules.txt")));
        assert!(drops_the_file(&whole, Some("a/link")));
        for nowhere in [None, Some("absent"), Some("a/.sourceignore")] {
            assert!(!drops_the_file(&whole, nowhere), "{nowhere:?}");
        }
        let sparse = Checkout { sparse: vec!["a".into()], ..Checkout::default() };
        assert!(!drops_the_file(&sparse, Some("rules.txt")));
    }

    #[test]
    fn the_setting_that_drops_a_file_is_named() {
        let tree = Tree::of_texts(&[("a/.sourceignore", "*.lock"), ("b/x.yaml", "")]);
        let checkout = Checkout { ignore: "/b/*.lock".into(), ..Checkout::default() };
        let causes =
            ["a/s.lock", "b/s.lock", "s.lock"].map(|file| checkout.what_excludes(&tree, file));
        assert_eq!(causes, [Some(".sourceignore"), Some("`spec.ignore` of its source"), None]);
    }
}

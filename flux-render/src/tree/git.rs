//! Asking Git. Nothing here changes the repository or reaches the network.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::error::{Error, Result};
use crate::program::{self, Limits, NoAnswer};

/// `core.fsmonitor` names a program to run, and a partial clone would download what it lacks.
const SETTINGS: [&str; 4] = ["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"];
/// In a hook, these variables may be relative to another folder.
const SET_BY_HOOKS: [&str; 2] = ["GIT_DIR", "GIT_WORK_TREE"];

/// Git, run in the root, so that every path is relative to that.
#[derive(Debug)]
pub struct Git {
    root: PathBuf,
    blobs: Arc<Blobs>,
    remotes: OnceLock<Vec<String>>,
}

/// A path in a commit or in the index.
#[derive(Debug)]
pub(crate) struct Listed {
    pub(super) path: String,
    pub(super) mode: FileMode,
    pub(super) hash: String,
    /// A sparse checkout may leave it out.
    pub(super) is_sparse: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileMode {
    File,
    Symlink,
    Submodule,
}

pub(super) fn is_work_tree(folder: &Path) -> bool {
    folder.join(".git/HEAD").is_file() || folder.join(".git").is_file()
}

/// The top of the Git work tree that a folder lies in.
pub fn work_tree_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_work_tree(folder))
}

impl Git {
    /// There is none outside a work tree.
    pub(crate) fn at(root: &Path) -> Option<Self> {
        work_tree_around(root)?;
        let blobs = Arc::new(Blobs { root: root.to_owned(), reader: Mutex::new(None) });
        Some(Self { root: root.to_owned(), blobs, remotes: OnceLock::new() })
    }

    /// Git for a submodule, if that is checked out.
    pub(super) fn submodule(&self, folder: &str) -> Option<Self> {
        Some(self.root.join(folder))
            .filter(|root| is_work_tree(root))
            .and_then(|root| Self::at(&root))
    }

    /// The untracked files and folders that it ignores.
    pub(super) fn ignored(&self) -> Result<HashSet<String>> {
        let flags =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let listed = self.ask(&flags)?;
        Ok(listed.split_terminator('\0').map(|path| path.trim_end_matches('/').into()).collect())
    }

    /// Whether Git would ignore a new file. For a file in a submodule, the answer is always no.
    pub fn ignores(&self, file: &str) -> bool {
        self.ask(&["check-ignore", "--quiet", "--", &format!("./{file}")]).is_ok()
    }

    pub(crate) fn index(&self) -> Result<Vec<Listed>> {
        let listing = self.ask(&["ls-files", "-z", "-t", "--stage"])?;
        Ok(parse_listing(&listing, |[tag, mode, hash]| (mode, hash, tag == "S")))
    }

    /// The index, less the files of `git add --intent-to-add`, which a commit leaves out.
    pub(crate) fn staged(&self) -> Result<Vec<Listed>> {
        let flags = ["diff-files", "-z", "--name-only", "--relative", "--diff-filter=A"];
        let intended = self.ask(&flags)?;
        let intended: HashSet<_> = intended.split_terminator('\0').collect();
        let mut listing = self.index()?;
        listing.retain(|listed| !intended.contains(&*listed.path));
        Ok(listing)
    }

    pub(crate) fn commit(&self, commit: &str) -> Result<Vec<Listed>> {
        let listing = self.ask(&["ls-tree", "-z", "-r", commit])?;
        Ok(parse_listing(&listing, |[mode, _, hash]| (mode, hash, false)))
    }

    /// The last commit that `HEAD` has in common with `revision`.
    pub(crate) fn merge_base(&self, revision: &str) -> Result<String> {
        let as_commit = format!("{revision}^{{commit}}");
        let commit = self.ask(&["rev-parse", "--verify", "--end-of-options", &as_commit]);
        let commit = commit.map_err(|_| {
            Error::new(
                format!("Git does not know the revision `{revision}`"),
                "check the name, or fetch it; in GitHub Actions, check out with `fetch-depth: 0`",
            )
        })?;
        let base = self.ask(&["merge-base", commit.trim(), "HEAD"]).map_err(|_| {
            let answer = self.ask(&["rev-parse", "--is-shallow-repository"]);
            let help = if answer.is_ok_and(|answer| answer.trim() == "true") {
                "the clone is shallow: run `git fetch --unshallow`, or in GitHub Actions check out with `fetch-depth: 0`"
            } else {
                "name a revision that shares history with this branch"
            };
            Error::new(format!("`{revision}` and HEAD have no merge base here"), help)
        })?;
        Ok(base.trim().to_owned())
    }

    /// The text of a file at a revision, or at a stage of the index such as `:2`.
    pub fn file_at(&self, revision: &str, file: &str) -> Option<String> {
        self.ask(&["cat-file", "blob", &format!("{revision}:./{file}")]).ok()
    }

    /// The URLs of the remotes.
    pub(crate) fn remotes(&self) -> &[String] {
        self.remotes.get_or_init(|| {
            let listed = self.ask(&["config", "--get-regexp", r"^remote\..*\.(push)?url$"]);
            let lines = listed.iter().flat_map(|listed| listed.lines());
            lines.filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
        })
    }

    pub(super) fn blobs(&self) -> &Arc<Blobs> {
        &self.blobs
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let failed = |cause: &str| {
            Error::new(
                format!("`git {}` failed: {}", arguments[0], cause.trim()),
                "install Git, and make `git status` work in the repository",
            )
        };
        let git = duct::cmd("git", SETTINGS.iter().chain(arguments)).dir(&self.root);
        let git = SET_BY_HOOKS.iter().fold(git, |git, name| git.env_remove(name));
        match program::run(&git, Limits::GENEROUS) {
            Ok(stdout) => Ok(String::from_utf8_lossy(&stdout).into_owned()),
            Err(NoAnswer::Refused(stderr)) => Err(failed(&stderr)),
            Err(NoAnswer::Died(cause)) => Err(failed(&format!("it {cause}"))),
            Err(NoAnswer::OverLimit(limit)) => {
                Err(failed(&format!("it passed the limit of {limit}")))
            }
        }
    }
}

fn command(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(SETTINGS).current_dir(root);
    for name in SET_BY_HOOKS {
        git.env_remove(name);
    }
    git
}

/// `columns` picks the mode, the hash and the sparse mark from the first three words of a line.
fn parse_listing(listing: &str, columns: fn([&str; 3]) -> (&str, &str, bool)) -> Vec<Listed> {
    let parse = |line: &str| {
        let (head, path) = line.split_once('\t')?;
        let mut words = head.split(' ');
        let (mode, hash, is_sparse) = columns([words.next()?, words.next()?, words.next()?]);
        let mode = match mode {
            "120000" => FileMode::Symlink,
            "160000" => FileMode::Submodule,
            _ => FileMode::File,
        };
        // A commit can be made by hand to hold `..`, which no checkout would accept.
        let is_plain = path.split('/').all(|part| !["", ".", ".."].contains(&part));
        is_plain.then(|| Listed { path: path.to_owned(), mode, hash: hash.to_owned(), is_sparse })
    };
    listing.split_terminator('\0').filter_map(parse).collect()
}

/// The content of files by hash, from one `git cat-file` that starts when it is first needed.
#[derive(Debug)]
pub(super) struct Blobs {
    root: PathBuf,
    reader: Mutex<Option<Child>>,
}

impl Blobs {
    pub(super) fn read(&self, hash: &str, limit: u64) -> io::Result<Vec<u8>> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let mut git = match reader.take() {
            Some(git) => git,
            None => command(&self.root)
                .args(["cat-file", "--batch"])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()?,
        };
        let bytes = request(&mut git, hash, limit);
        if bytes.is_ok() {
            *reader = Some(git);
        } else {
            // Part of its answer may be unread, so the next request gets a new one.
            git.kill().and_then(|()| git.wait())?;
        }
        bytes
    }
}

fn request(git: &mut Child, hash: &str, limit: u64) -> io::Result<Vec<u8>> {
    let (Some(input), Some(output)) = (&mut git.stdin, &mut git.stdout) else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    input.write_all(format!("{hash}\n").as_bytes())?;
    let (mut output, mut header) = (BufReader::new(output), String::new());
    output.read_line(&mut header)?;
    let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok())
    else {
        return Err(io::Error::other("it is not checked out, and this partial clone lacks it"));
    };
    if size > limit {
        return Err(io::Error::other("it is over the limit of 1 GiB"));
    }
    // A line break follows the content.
    let mut bytes = vec![0; size as usize + 1];
    output.read_exact(&mut bytes)?;
    bytes.pop();
    Ok(bytes)
}

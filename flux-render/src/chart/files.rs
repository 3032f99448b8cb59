//! The files of a chart, in memory. Helm gets these and no others.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use flate2::read::GzDecoder;
use krm_fn::{Fields, Source, Stream, Value};

use super::Cause;
use crate::path;
use crate::store::digest;
use crate::tree::Tree;

/// As much as Helm takes, for a chart with all of its subcharts.
const MAX_BYTES: u64 = 100 << 20;
const MAX_FILES: usize = 20_000;
const MAX_NESTING: usize = 8;

/// By their paths from the folder of `Chart.yaml`. A packed subchart is unpacked too.
#[derive(Debug, Clone, Default)]
pub(super) struct ChartFiles {
    pub(super) by_path: BTreeMap<String, Arc<[u8]>>,
    bytes: u64,
}

impl ChartFiles {
    pub(super) fn of_archive(archive: &[u8]) -> Result<Self, Cause> {
        let mut files = Self::default();
        files.unpack(archive, "", 0)?;
        files.checked()
    }

    /// `place` is the chart's folder or its archive.
    pub(super) fn in_tree(tree: &Tree, place: &str) -> Result<Self, Cause> {
        let bytes = |file: &crate::File| file.bytes().map_err(|error| error.to_string());
        if let Some(archive) = tree.file(place) {
            return Self::of_archive(&bytes(archive)?);
        }
        if tree.file(&path::child(place, "Chart.yaml")).is_none() {
            return Err(format!("its source has no chart at `{}`", path::show(place)));
        }
        let mut files = Self::default();
        for (file, content) in tree.files_in(place) {
            files.add(path::below(place, file).unwrap_or(file), bytes(content)?, 0)?;
        }
        Ok(files)
    }

    pub(super) fn digest(&self) -> String {
        digest(self.by_path.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]))
    }

    pub(super) fn empty_chart(name: &str) -> Self {
        let fields = [("apiVersion", "v2"), ("name", name), ("version", "0.0.0")];
        let text = Value::map(fields.map(|(key, value)| (key, value.into()))).to_string();
        Self { by_path: [("Chart.yaml".into(), text.into_bytes().into())].into(), bytes: 0 }
    }

    /// Of the charts in `charts/`.
    pub(super) fn subchart_names(&self) -> Vec<String> {
        let subcharts = self.by_path.keys().filter(|file| {
            path::name(file) == "Chart.yaml" && path::parent(path::parent(file)) == "charts"
        });
        subcharts.filter_map(|file| self.field(file, "name")).collect()
    }

    pub(super) fn field(&self, file: &str, key: &str) -> Option<String> {
        Some(self.yaml(file)?.documents().next()?.text_at(&[key])?.to_owned())
    }

    pub(super) fn add_subchart(&mut self, subchart: Self) -> Result<(), Cause> {
        let folder = format!("charts/dependency-{}", self.by_path.len());
        let mut files = subchart.by_path.into_iter();
        files.try_for_each(|(file, bytes)| self.add(&path::child(&folder, &file), bytes, 0))
    }

    pub(super) fn yaml(&self, file: &str) -> Option<Stream> {
        Stream::parse(Source::read(file, &**self.by_path.get(file)?).ok()?, &Fields::all()).ok()
    }

    fn checked(self) -> Result<Self, Cause> {
        let has_chart = self.by_path.contains_key("Chart.yaml");
        has_chart.then_some(self).ok_or_else(|| "its archive holds no chart".to_owned())
    }

    fn unpack(&mut self, archive: &[u8], folder: &str, nesting: usize) -> Result<(), Cause> {
        if nesting > MAX_NESTING {
            return Err(format!("its subcharts nest over the limit of {MAX_NESTING} levels"));
        }
        let damaged = |error| format!("its archive is damaged: {error}");
        // Skipped files are unpacked too, so the limit is on the whole stream.
        let mut archive = tar::Archive::new(GzDecoder::new(archive).take(2 * MAX_BYTES));
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
            let file = name.split_once('/').and_then(|(_, rest)| path::join("", rest));
            // An archive has had its `.helmignore` applied, and no link may lead out of it.
            let is_wanted =
                |file: &String| !file.is_empty() && file != ".helmignore" && !file.contains(':');
            let Some(file) =
                file.filter(|file| is_wanted(file) && entry.header().entry_type().is_file())
            else {
                continue;
            };
            self.require_room(entry.size())?;
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).map_err(damaged)?;
            self.add(&path::child(folder, &file), bytes.into(), nesting)?;
        }
        Ok(())
    }

    fn add(&mut self, file: &str, bytes: Arc<[u8]>, nesting: usize) -> Result<(), Cause> {
        self.require_room(bytes.len() as u64)?;
        self.bytes += bytes.len() as u64;
        match file.strip_suffix(".tgz").filter(|_| path::name(path::parent(file)) == "charts") {
            Some(folder) => self.unpack(&bytes, folder, nesting + 1),
            None => {
                self.by_path.insert(file.to_owned(), bytes);
                Ok(())
            }
        }
    }

    fn require_room(&self, bytes: u64) -> Result<(), Cause> {
        if self.bytes.saturating_add(bytes) > MAX_BYTES || self.by_path.len() >= MAX_FILES {
            return Err(format!(
                "it is over the limit of {} MiB or {MAX_FILES} files",
                MAX_BYTES >> 20
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use flate2::write::GzEncoder;

    use super::*;

    /// Each file has the size that its header claims, and only as much content as is given.
    fn archive(files: &[(&str, u64, &[u8])]) -> Vec<u8> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        for (name, size, content) in files {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_size(*size);
            header.set_cksum();
            tar.append(&header, *content).unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn no_path_leaves_the_chart_and_subcharts_are_unpacked() {
        let inner = archive(&[("db/Chart.yaml", 0, b"")]);
        let outer = archive(&[
            ("app/Chart.yaml", 0, b""),
            ("app/../../escape", 0, b""),
            ("app//etc/passwd", 0, b""),
            ("app/charts/db-1.0.0.tgz", inner.len() as u64, &inner),
        ]);
        let files = ChartFiles::of_archive(&outer).unwrap().by_path;
        assert_eq!(Vec::from_iter(files.keys()), ["Chart.yaml", "charts/db-1.0.0/Chart.yaml"]);
    }

    #[test]
    fn a_huge_or_damaged_archive_is_refused_by_its_cause() {
        let whole = archive(&[("app/Chart.yaml", 4, b"a: b")]);
        for (archive, cause) in [
            (&archive(&[("app/big", 5 << 30, b"")])[..], "over the limit of 100 MiB"),
            (&whole[..20], "damaged"),
            (b"<html>", "damaged"),
            (&archive(&[("app/values.yaml", 0, b"")]), "holds no chart"),
        ] {
            assert!(ChartFiles::of_archive(archive).unwrap_err().contains(cause), "{cause}");
        }
    }
}

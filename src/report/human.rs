//! Findings for people, drawn as rustc draws them.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::printable;
use crate::error::Error;
use crate::finding::{Finding, Site};
use crate::words::count;

/// JSON can be one line of many megabytes, so a quote shows this much on each side.
const CONTEXT: usize = 200;

/// With colour codes, which `anstream` strips where they do not belong.
pub(crate) fn findings(findings: &[Finding]) -> String {
    let several_clusters = findings
        .iter()
        .filter_map(|finding| finding.cluster.as_ref())
        .collect::<std::collections::HashSet<_>>()
        .len()
        > 1;
    let draw_one = |finding: &Finding| {
        let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
        let cluster = finding
            .cluster
            .as_ref()
            .filter(|_| several_clusters)
            .map(|cluster| format!("\nin the cluster {cluster}"));
        let message = format!("{}{}", finding.message, cluster.unwrap_or_default());
        draw(level, Some(finding.code.to_string()), &message, &finding.help, &finding.site) + "\n\n"
    };
    findings.iter().map(draw_one).collect()
}

pub(crate) fn failure(error: &Error) -> String {
    match error {
        Error::Findings(found) => findings(found).trim_end().to_owned(),
        Error::Input { message, help, site } => draw(Level::ERROR, None, message, help, site),
        other => draw(Level::ERROR, None, &other.to_string(), "", &Site::default()),
    }
}

/// `1 error, 2 warnings`.
pub(crate) fn tally(findings: &[Finding]) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    format!("{}, {}", count(errors, "error"), count(findings.len() - errors, "warning"))
}

fn draw(level: Level<'_>, code: Option<String>, message: &str, help: &str, site: &Site) -> String {
    let mut lines = message.lines().map(printable);
    let title = code
        .into_iter()
        .fold(level.primary_title(lines.next().unwrap_or_default()), |title, code| title.id(code));
    let mut group = Group::with_title(title);
    let mut notes: Vec<_> = lines.collect();
    if let Some((source, span)) = site.quote() {
        let (number, line) = source.line_at(span.start);
        let text = source.text();
        let start = span.start.min(line.end);
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT)).max(line.start);
        let to = text.floor_char_boundary(start + CONTEXT).min(line.end);
        let marked = AnnotationKind::Primary.span(start - from..span.end.clamp(start, to) - from);
        group = group.element(
            Snippet::source(&text[from..to])
                .line_start(number)
                .path(printable(source.name()))
                .annotation(marked),
        );
        notes.extend(
            site.file()
                .filter(|file| *file != source.name())
                .map(|file| format!("from {}", printable(file))),
        );
    } else if let Some(file) = site.file() {
        group = group.element(Origin::path(printable(file)));
    }
    if !notes.is_empty() {
        group = group.element(Level::NOTE.message(notes.join("\n")));
    }
    if !help.is_empty() {
        group = group.element(Level::HELP.message(printable(help)));
    }
    Renderer::styled().render(&[group])
}

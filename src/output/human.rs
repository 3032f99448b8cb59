//! Findings for people, drawn as rustc draws them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;
use flux_render::may_hold_secret;
use itertools::Itertools;

use super::terminal::{Stdout, inert, printable};
use crate::error::Error;
use crate::finding::Finding;
use crate::model::Site;
use crate::words::{count, some_of};

/// JSON can be one line of many megabytes. Of a longer line, a quote shows only what is marked.
const MAX_QUOTED: usize = 400;

/// One screen, less the lines for what was found, what was left out and the tally.
const LINES_FOR_FINDINGS: usize = 55;

/// Writes findings and their tally straight to stdout, since a `Screen` lets no colour through.
pub(crate) fn print(findings: &[Finding], is_verbose: bool) -> io::Result<()> {
    let drawings = drawings(findings, is_verbose);
    let (mut text, mut shown, mut room) = (String::new(), 0, LINES_FOR_FINDINGS);
    for drawing in drawings {
        let lines = drawing.lines().count();
        if is_verbose || lines <= room {
            text += &drawing;
        } else if shown == 0 {
            text += &format!("{}\n...\n\n", drawing.lines().take(room - 2).format("\n"));
        } else {
            break;
        }
        (shown, room) = (shown + 1, room.saturating_sub(lines));
    }
    if shown < findings.len() {
        let counts = findings[shown..].iter().counts_by(|finding| finding.code).into_iter();
        let counts = counts.sorted().map(|(code, number)| format!("{number} {code}"));
        text += &format!("not shown: {}; --verbose shows all\n", counts.format(", "));
    }
    text += &tally(findings);
    if let curable @ 1.. = findings.iter().filter(|finding| finding.is_fixable).count() {
        text += &format!("; `syncwaves fix` would resolve {curable}");
    }
    writeln!(Stdout(anstream::stdout()), "{text}")
}

/// Writes findings to stderr, in colour where that shows.
pub(crate) fn note_findings(findings: &[Finding]) {
    if !findings.is_empty() {
        note_in_colour(&in_colour(findings));
    }
}

pub(crate) fn note_failure(error: &Error) {
    note_in_colour(&failure_in_colour(error));
}

#[cfg(fuzzing)]
pub(crate) fn failure(error: &Error) -> String {
    strip_str(&failure_in_colour(error)).to_string()
}

/// Without colour, and with a blank line after each.
pub(crate) fn findings(findings: &[Finding]) -> String {
    strip_str(&in_colour(findings)).to_string()
}

fn note_in_colour(drawing: &str) {
    let _ = writeln!(anstream::stderr(), "{}", drawing.trim_end());
}

fn failure_in_colour(error: &Error) -> String {
    match error {
        Error::Findings(findings) => in_colour(findings),
        Error::Failed(flux_render::Error::Input { message, help, site }) => {
            draw(Level::ERROR, None, message, help, site)
        }
        other => draw(Level::ERROR, None, &other.to_string(), "", &Site::default()),
    }
}

fn in_colour(findings: &[Finding]) -> String {
    drawings(findings, false).collect()
}

fn drawings(findings: &[Finding], is_whole: bool) -> impl Iterator<Item = String> {
    let name_clusters = has_several_clusters(findings);
    findings.iter().map(move |finding| {
        let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
        let mut message = if is_whole { finding.whole_message() } else { finding.message.clone() };
        if name_clusters && finding.cluster.is_some() {
            let names =
                if is_whole { finding.clusters().join(", ") } else { some_of(finding.clusters()) };
            message += &format!("\n{} {names}", in_the_clusters(finding));
        }
        draw(level, Some(finding.code.to_string()), &message, &finding.help, &finding.site) + "\n\n"
    })
}

pub(super) fn in_the_clusters(finding: &Finding) -> &'static str {
    if finding.clusters().count() == 1 { "in the cluster" } else { "in the clusters" }
}

pub(super) fn has_several_clusters(findings: &[Finding]) -> bool {
    !findings.iter().flat_map(Finding::clusters).all_equal()
}

/// `1 error, 2 warnings`.
pub(crate) fn tally(findings: &[Finding]) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    format!("{}, {}", count(errors, "error"), count(findings.len() - errors, "warning"))
}

/// The only escapes in a drawing are its colours: each piece of users' text is made safe here.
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
        let last = text.floor_char_boundary(start + MAX_QUOTED).min(line.end);
        let end = span.end.clamp(start, last);
        // In JSON or in flow style, a line can hold other objects too.
        let is_whole = line.len() <= MAX_QUOTED && !may_hold_secret(&text[line.clone()]);
        let (from, to) = if is_whole { (line.start, line.end) } else { (start, end) };
        let [before, marked, after] =
            [from..start, start..end, end..to].map(|part| inert(&text[part]));
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        group = group.element(
            Snippet::source([before, marked, after].concat())
                .line_start(number)
                .path(printable(source.name()))
                .annotation(mark),
        );
        notes.extend(
            site.file()
                .filter(|file| *file != source.name())
                .map(|file| format!("from {}", printable(file))),
        );
    } else if let Some(place) = site.describe() {
        group = group.element(Origin::path(printable(&place)));
    }
    if !notes.is_empty() {
        group = group.element(Level::NOTE.message(notes.join("\n")));
    }
    if !help.is_empty() {
        group = group.element(Level::HELP.message(printable(help)));
    }
    Renderer::styled().render(&[group])
}

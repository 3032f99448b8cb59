//! `syncwaves` with no command: the function.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use flux_render::parse_yaml;
use itertools::Itertools;

use super::ending::Exit;
use super::options::{ConfigOptions, read_file};
use crate::config::Config;
use crate::error::Result;
use crate::finding::Finding;
use crate::output::human;
use crate::{function, model};

pub(super) fn run(options: &ConfigOptions, out: &mut dyn Write) -> Result<Exit> {
    let stream = parse_yaml(read_file(Path::new("-"), None)?, &model::fields())?;
    let outcome = function::apply(&stream, |given| {
        let config = match &options.config {
            Some(file) => Some(Config::from_file(read_file(file, None)?)?),
            None => given.map(Config::from_node).transpose()?,
        };
        Ok(options.with_flags(config))
    })?;
    let exit = Exit::on(&outcome.findings);
    if stream.runner_shows_results() {
        note_codes(&outcome.findings);
    } else {
        human::note_findings(&outcome.findings);
    }
    if matches!(exit, Exit::Fine) && is_plugin() && !io::stderr().is_terminal() {
        show_on_terminal(&outcome.findings);
    }
    if let Some(output) = outcome.output {
        write!(out, "{output}")?;
    }
    Ok(exit)
}

/// kpt does not print the tags of a result, so its user would not see the code to `ignore`.
fn note_codes(findings: &[Finding]) {
    let codes = findings.iter().map(|finding| finding.code.to_string()).unique().join(", ");
    if !codes.is_empty() {
        let _ = writeln!(io::stderr(), "codes of these results: {codes}");
    }
}

/// Whether kustomize started this program as an installed plugin.
fn is_plugin() -> bool {
    std::env::var_os("KUSTOMIZE_PLUGIN_CONFIG_ROOT").is_some()
}

/// kustomize hides the stderr of a plugin that succeeds, so warnings go to the terminal, if any.
fn show_on_terminal(findings: &[Finding]) {
    let device = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };
    if let Ok(mut terminal) = File::options().write(true).open(device) {
        let _ = terminal.write_all(human::findings(findings).as_bytes());
    }
}

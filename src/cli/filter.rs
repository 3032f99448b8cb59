//! `syncwaves` with no command: the function.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::CommandFactory;

use super::options::{ConfigOptions, read_file};
use super::{Cli, Verdict};
use crate::config::Config;
use crate::error::{Result, parse_yaml};
use crate::report::{human, note};
use crate::{flux, function};

pub(super) fn run(options: &ConfigOptions, out: &mut dyn Write) -> Result<Verdict> {
    if io::stdin().is_terminal() {
        write!(out, "{}", Cli::command().render_long_help())?;
        return Ok(Verdict::Fine);
    }
    let stream = parse_yaml(read_file(Path::new("-"), None)?, &flux::fields())?;
    let outcome = function::apply(&stream, |given| {
        options.load(None, || given.map_or(Ok(Config::default()), Config::from_node))
    })?;
    // `kustomize build` never shows `results`.
    if !outcome.findings.is_empty() {
        note(human::findings(&outcome.findings).trim_end());
    }
    if let Some(output) = outcome.output {
        write!(out, "{output}")?;
    }
    Ok(Verdict::on(&outcome.findings))
}

//! The command line. One file for each command.

mod adopt;
mod check;
mod ending;
mod filter;
mod fix;
mod input;
mod install;
mod lock;
mod options;
mod plan;
mod status;
mod unlock;
mod why;

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use ending::Exit;
use flux_render::Error::{Interrupted, Io};
use flux_render::interrupt;

use crate::config::Document;
use crate::error::{Error, Result};
use crate::output::{Screen, Stdout, human};

/// What a shell reports of a program that Ctrl-C has ended.
const INTERRUPTED: u8 = 130;

/// Argo-style sync waves for Flux.
///
/// Annotate a HelmRelease or a Flux Kustomization with `sync-wave: "3"`, and it depends on all of
/// the wave before. With no command, syncwaves filters manifests from stdin to stdout, as a KRM
/// function. Stock Flux runs no functions: for it, use `syncwaves fix`.
#[derive(Parser)]
#[command(name = "syncwaves", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(flatten)]
    config: options::ConfigOptions,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Report what would block Flux, or what Flux would not enforce
    Check(check::CheckCommand),
    /// Write the order into the manifests, as plain dependsOn
    Fix(fix::FixCommand),
    /// Write the order beside the manifests, as patches that stock Flux applies
    Lock(lock::LockCommand),
    /// Remove every lock, without building anything
    Unlock(unlock::UnlockCommand),
    /// Show the order, as a table, as data or as a picture
    Plan(plan::PlanCommand),
    /// Show what one object waits for, and what waits for it
    Why(why::WhyCommand),
    /// Show a cluster's progress by wave, and what holds it up
    Status(status::StatusCommand),
    /// Derive waves from today's dependsOn, and print them as a config
    Adopt(adopt::AdoptCommand),
    /// Install this program as a kustomize plugin
    Install,
    /// Print the JSON Schema of the config
    Schema,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs syncwaves with the given command line, on this process's standard streams.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = match Cli::try_parse_from(as_plugin(arguments.into_iter().collect())) {
        Ok(cli) => cli,
        Err(usage) => return ExitCode::from(usage.print().map_or(2, |()| usage.exit_code() as u8)),
    };
    if cli.command.is_some() {
        // It fails only when the handler is set already.
        let _ =
            ctrlc::set_handler(|| interrupt::request(|| std::process::exit(INTERRUPTED.into())));
    }
    let mut out = stdout_for(&cli);
    // A reader that has seen enough of a report is no failure. Half of the manifests is one.
    let may_be_cut_short = match &cli.command {
        Some(Command::Plan(plan)) => plan.only_reports(),
        Some(Command::Status(status)) => status.only_reports(),
        Some(Command::Why(_)) => true,
        other => matches!(other, Some(Command::Schema | Command::Completions { .. })),
    };
    let outcome = dispatch(cli, &mut out).and_then(|exit| Ok(out.flush().map(|()| exit)?));
    ExitCode::from(match outcome {
        Ok(Exit::Fine) => 0,
        Ok(Exit::Faulty) => 1,
        Err(Error::Failed(Io(error))) if error.kind() == io::ErrorKind::BrokenPipe => {
            2 * u8::from(!may_be_cut_short)
        }
        Err(error) => {
            human::note_failure(&error);
            match error {
                Error::Findings(_) => 1,
                Error::Failed(Interrupted) => INTERRUPTED,
                Error::Failed(_) => 2,
            }
        }
    })
}

/// A pipe gets every byte as it is, and so does whatever takes the function's manifests.
fn stdout_for(cli: &Cli) -> Box<dyn Write> {
    let stdout = io::stdout().lock();
    if cli.command.is_some() && stdout.is_terminal() {
        Box::new(Screen::new(Stdout(stdout)))
    } else {
        Box::new(BufWriter::with_capacity(1 << 16, Stdout(stdout)))
    }
}

fn dispatch(cli: Cli, out: &mut dyn Write) -> Result<Exit> {
    match cli.command {
        None if io::stdin().is_terminal() => {
            write!(out, "{}", Cli::command().render_long_help())?;
            Ok(Exit::Fine)
        }
        None => filter::run(&cli.config, out),
        Some(Command::Fix(command)) => command.run(out),
        Some(Command::Lock(command)) => command.run(out),
        Some(Command::Unlock(command)) => command.run(out),
        Some(Command::Check(command)) => command.run(out),
        Some(Command::Plan(command)) => command.run(out),
        Some(Command::Why(command)) => command.run(out),
        Some(Command::Status(command)) => command.run(out),
        Some(Command::Adopt(command)) => command.run(out),
        Some(Command::Install) => install::run(out),
        Some(Command::Schema) => {
            writeln!(out, "{:#}", schemars::schema_for!(Document).as_value())?;
            Ok(Exit::Fine)
        }
        Some(Command::Completions { shell }) => {
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "syncwaves", &mut script);
            out.write_all(&script)?;
            Ok(Exit::Fine)
        }
    }
}

/// kustomize passes a plugin the path of its config as the first argument.
fn as_plugin(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if std::env::var_os("KUSTOMIZE_PLUGIN_CONFIG_ROOT").is_some()
        && arguments.get(1).is_some_and(|first| Path::new(first).is_file())
    {
        arguments.insert(1, "--config".into());
    }
    arguments
}

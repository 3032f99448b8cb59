//! Running a function over standard input and output.

use std::error::Error;
use std::io::{self, BufWriter, Read, Write};
use std::process::ExitCode;

use crate::answer::has_failed;
use crate::edit::Editor;
use crate::fields::Fields;
use crate::results::FunctionResult;
use crate::source::Source;
use crate::stream::Stream;

/// What a function has to tell its runner, or why it failed.
pub type Outcome = Result<Vec<FunctionResult>, Box<dyn Error>>;

/// Runs `function` on stdin, and writes the edited text to stdout: the whole `main` of a function.
///
/// Results go into a `ResourceList`, and to stderr unless the runner shows them itself. After an
/// `Err` or a result that is an error, no edit is made and the exit status is 1. A `ResourceList`
/// is then given back unchanged, to carry the results. Other input is not given back.
///
/// ```no_run
/// use std::process::ExitCode;
///
/// use krm_fn::Fields;
///
/// fn main() -> ExitCode {
///     krm_fn::run(&Fields::of_items(&[]), |stream, editor| {
///         let config = stream.function_config().ok_or("there is no functionConfig")?;
///         let team = config.text_at(&["data", "team"]).ok_or("`data.team` is not set")?;
///         for item in stream.items() {
///             editor.set(item, &["metadata", "labels", "team"], team.into())?;
///         }
///         Ok(Vec::new())
///     })
/// }
/// ```
pub fn run(
    fields: &Fields,
    function: impl for<'a> FnOnce(&'a Stream, &mut Editor<'a>) -> Outcome,
) -> ExitCode {
    run_with(io::stdin().lock(), io::stdout().lock(), io::stderr(), fields, function)
}

/// As [`run`], with stand-ins for stdin, stdout and stderr.
///
/// ```
/// use krm_fn::Fields;
///
/// let input = "kind: Pod # keep me\n".as_bytes();
/// let mut output = Vec::new();
/// krm_fn::run_with(input, &mut output, std::io::sink(), &Fields::all(), |stream, editor| {
///     editor.set(stream.items()[0], &["kind"], "Job".into())?;
///     Ok(Vec::new())
/// });
/// assert_eq!(output, b"kind: Job # keep me\n");
/// ```
pub fn run_with(
    input: impl Read,
    output: impl Write,
    mut log: impl Write,
    fields: &Fields,
    function: impl for<'a> FnOnce(&'a Stream, &mut Editor<'a>) -> Outcome,
) -> ExitCode {
    let outcome =
        read(input, fields).and_then(|stream| run_on(&stream, output, &mut log, function));
    outcome.unwrap_or_else(|error| {
        // If this fails too, there is nowhere left to say so.
        let _ = writeln!(log, "error: {error}");
        ExitCode::FAILURE
    })
}

fn read(input: impl Read, fields: &Fields) -> Result<Stream, Box<dyn Error>> {
    let source = Source::read("<stdin>", input)
        .map_err(|error| format!("cannot read the input: {error}"))?;
    let source = std::sync::Arc::new(source);
    let stream = Stream::parse(source.clone(), fields).map_err(|error| {
        format!("line {} of the input is not YAML: {error}", source.line_at(error.offset).0)
    })?;
    // To a runner, an empty answer means that every resource is to be deleted.
    if stream.documents().next().is_none() {
        return Err("the input is empty".into());
    }
    Ok(stream)
}

fn run_on(
    stream: &Stream,
    output: impl Write,
    log: &mut impl Write,
    function: impl for<'a> FnOnce(&'a Stream, &mut Editor<'a>) -> Outcome,
) -> Result<ExitCode, Box<dyn Error>> {
    let mut editor = Editor::new(stream);
    let outcome = function(stream, &mut editor).and_then(|results| {
        editor.verify()?;
        Ok(results)
    });
    let results = outcome.unwrap_or_else(|error| {
        vec![FunctionResult { message: error.to_string(), ..FunctionResult::default() }]
    });
    if !stream.runner_shows_results() {
        results.iter().try_for_each(|result| writeln!(log, "{result}"))?;
    }
    if let Some(answer) = stream.answer(editor, &results)? {
        let mut output = BufWriter::new(output);
        write!(output, "{answer}")?;
        output.flush()?;
    }
    Ok(if has_failed(&results) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

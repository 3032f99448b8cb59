//! Built only by `cargo fuzz`.

use flux_render::parse_yaml;
use krm_fn::Source;

use crate::config::Config;
use crate::error::Error;
use crate::output::human;

/// A config file as the `SyncWaves` document that says the same, or its error as it is drawn.
pub fn config(name: &str, text: &str) -> Result<String, String> {
    Config::from_file(Source::new(name, text)).map(|config| config.to_yaml()).map_err(drawn)
}

/// The output of the function, or its errors as they are drawn.
pub fn filter(text: &str) -> Result<String, String> {
    let stream = parse_yaml(Source::new("input", text), &crate::model::fields())
        .map_err(|error| drawn(error.into()))?;
    let outcome = crate::function::apply(&stream, |_| Ok(Config::default())).map_err(drawn)?;
    let findings = human::findings(&outcome.findings);
    outcome
        .output
        .filter(|_| !outcome.findings.iter().any(|finding| finding.is_error()))
        .map(|editor| editor.to_string())
        .ok_or(findings)
}

fn drawn(error: Error) -> String {
    human::failure(&error)
}

//! The config of `adopt --minimal`, laid out for its reviewer.

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::adopt::{Guess, Guesses};
use crate::config::Config;

const MAX_LINE: usize = 100;

pub(crate) fn to_yaml(config: &Config, guesses: &Guesses) -> String {
    mark_guesses(&fold_short_lists(&config.to_yaml()), guesses)
}

/// Puts a list of plain names on the line of its key.
fn fold_short_lists(yaml: &str) -> String {
    let list = Regex::new(r"(?m)^( {6}(?:members|nonBlocking|after):)\n((?: {8}.*\n)+)");
    let is_plain =
        |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || "/.-".contains(it));
    let fold = |found: &Captures<'_>| {
        let names =
            found[2].lines().map(|line| line.trim_start().trim_start_matches("- ")).collect_vec();
        let line = format!("{} [{}]\n", &found[1], names.join(", "));
        let fits = line.len() <= MAX_LINE && names.iter().copied().all(is_plain);
        if fits { line } else { found[0].to_owned() }
    };
    list.expect("the pattern is valid").replace_all(yaml, fold).into_owned()
}

fn mark_guesses(yaml: &str, guesses: &Guesses) -> String {
    let (mut out, mut field_of_spec) = (String::new(), "");
    for line in yaml.lines() {
        if let Some(field) = line.strip_prefix("  ").filter(|rest| !rest.starts_with(' ')) {
            field_of_spec = field;
        }
        let item = line.trim().strip_prefix("- ").map(|item| item.trim_matches('"'));
        let guess = item.and_then(|item| guesses.get(&item.parse().ok()?));
        let remark = match (field_of_spec, guess) {
            ("provides:", Some(_)) => {
                " # a guess from the name or the chart: delete it if it is wrong"
            }
            ("preinstalled:", Some(Guess::TooLate)) => " # a guess: Flux cannot install it in time",
            ("preinstalled:", Some(Guess::NoProvider)) => {
                " # a guess: if a release installs it, move it to `provides`"
            }
            _ => "",
        };
        out += &format!("{line}{remark}\n");
    }
    out
}

//! The folders that a Flux configuration in Bicep applies. Only the innermost objects are read:
//! each Kustomization is one.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use krm_fn::Source;
use regex::Regex;

use super::launch::{COMPUTED, Launch};
use crate::artifact::Layer;
use crate::site::Site;

static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    [
        r"('[^'\n]*')|//.*|(?s:/\*.*?\*/)",
        r"\$\{[^}]*\}",
        r"([\w-]+)'?\s*:\s*\{((?:[^{}']|'[^']*')*)\}",
        r"\bpath\s*:\s*(?:'([^']*)'|[\w.]*?(\w+)\s*(?:[,\n]|$))",
        r"\bdependsOn\s*:\s*\[([^\]]*)\]",
        r"\bwait\s*:\s*false",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

pub(super) fn read(source: &Arc<Source>) -> Vec<Launch> {
    let [string_or_comment, interpolation, object, ..] = &*PATTERNS;
    let text = string_or_comment.replace_all(source.text(), "$1");
    let text = interpolation.replace_all(&text, regex::NoExpand(COMPUTED));
    let launch = |configuration: &str| {
        let layers =
            object.captures_iter(configuration).filter_map(|own| layer(&own[1], &own[2], &text));
        // The two branches of a condition repeat the same ones.
        let layers = layers.unique_by(|own| own.name.clone()).collect();
        Launch { layers, site: Site::in_file(source.name()), ..Launch::default() }
    };
    // A declaration ends with a brace at the start of a line.
    let lists = text.split("kustomizations:").skip(1).filter_map(|rest| rest.split("\n}").next());
    lists.map(launch).collect()
}

fn layer(name: &str, fields: &str, file: &str) -> Option<Layer> {
    let [.., path, depends_on, no_wait] = &*PATTERNS;
    let path = path.captures(fields)?;
    let path = path.get(1).map(|text| text.as_str()).or_else(|| constant(&path[2], file))?;
    let earlier = depends_on.captures(fields).map_or(String::new(), |list| list[1].to_owned());
    Some(Layer {
        name: name.into(),
        path: path.into(),
        depends_on: earlier.split('\'').skip(1).step_by(2).map_into().collect(),
        skips_wait: no_wait.is_match(fields),
    })
}

/// The text that a variable, a parameter or a field of this name has, if the file sets only one.
fn constant<'a>(name: &str, file: &'a str) -> Option<&'a str> {
    let assignment = Regex::new(&format!(r"\b{name}(?: string)?\s*[:=]\s*'([^']*)'")).ok()?;
    let values = assignment.captures_iter(file).filter_map(|found| found.get(1));
    values.map(|value| value.as_str()).all_equal_value().ok()
}

//! Flux's `postBuild` substitution, with one difference: a variable that has no value stays as
//! written, because its value may be in the cluster.

use std::collections::HashMap;

use indexmap::IndexMap;
use krm_fn::Node;

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";
const MAX_NESTING: usize = 16;

#[derive(Debug, Clone)]
pub(super) struct Substitution {
    values: HashMap<String, String>,
    /// Flux substitutes here, so defaults and `$$` take effect.
    active: bool,
}

impl Substitution {
    /// `given` stands in for `substituteFrom`.
    pub(super) fn new(given: &IndexMap<String, String>, post_build: Option<Node<'_>>) -> Self {
        let field = |name| post_build.and_then(|post_build| post_build.get(name));
        let inline = field("substitute").map(Node::entries).unwrap_or_default();
        let active = !inline.is_empty()
            || field("substituteFrom").is_some_and(|list| list.items().next().is_some())
            || field("substituteStrategy").and_then(Node::text) == Some("Always");
        let inline = inline
            .iter()
            .filter_map(|(key, value)| Some((key.text()?, value.text().unwrap_or_default())));
        let values = given.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain(inline);
        Self {
            values: values.map(|(key, value)| (key.to_owned(), value.replace('\n', ""))).collect(),
            active,
        }
    }

    /// `text` is the source of `item`.
    pub(super) fn apply(&self, item: Node<'_>, text: &str) -> String {
        let is_off = ["labels", "annotations"]
            .iter()
            .any(|field| item.text_at(&["metadata", field, SWITCH]) == Some("disabled"));
        if is_off { text.to_owned() } else { self.expand(text, 0) }
    }

    fn expand(&self, mut text: &str, depth: usize) -> String {
        let mut out = String::with_capacity(text.len());
        while let Some(dollar) = text.find('$') {
            out.push_str(&text[..dollar]);
            text = &text[dollar..];
            let (written, value) = match text.strip_prefix("${").and_then(up_to_closing_brace) {
                Some(inner) => (inner.len() + 3, self.value_of(inner, depth)),
                None if text.starts_with("$$") => (2, self.active.then(|| "$".to_owned())),
                None => (1, None),
            };
            out.push_str(value.as_deref().unwrap_or(&text[..written]));
            text = &text[written..];
        }
        out + text
    }

    fn value_of(&self, expression: &str, depth: usize) -> Option<String> {
        let end = expression
            .find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
            .unwrap_or(expression.len());
        let (name, operation) = expression.split_at(end);
        let value = self.values.get(name);
        // Flux reads all of these as "the default, if it is unset or empty".
        if let Some(default) =
            [":=", ":-", ":?", ":+", "="].iter().find_map(|sign| operation.strip_prefix(sign))
        {
            let default =
                || (self.active && depth < MAX_NESTING).then(|| self.expand(default, depth + 1));
            return value.filter(|value| !value.is_empty()).cloned().or_else(default);
        }
        transform(value?, operation)
    }
}

/// The string functions whose arguments are plain text. The rest stay as written.
fn transform(value: &str, operation: &str) -> Option<String> {
    if operation.contains(['*', '?', '[', '$', '\\']) {
        return None;
    }
    let (sign, argument) = operation
        .split_at(operation.find(|next| !",^#%/:".contains(next)).unwrap_or(operation.len()));
    let replacement = argument.split_once('/').unwrap_or((argument, ""));
    Some(match sign {
        "" if argument.is_empty() => value.to_owned(),
        ",," => value.to_lowercase(),
        "^^" => value.to_uppercase(),
        "#" | "##" => value.strip_prefix(argument).unwrap_or(value).to_owned(),
        "%" | "%%" => value.strip_suffix(argument).unwrap_or(value).to_owned(),
        "/" => value.replacen(replacement.0, replacement.1, 1),
        "//" => value.replace(replacement.0, replacement.1),
        ":" => {
            let (from, length) = argument
                .split_once(':')
                .map_or((argument, Ok(usize::MAX)), |(from, length)| (from, length.parse()));
            value.chars().skip(from.parse().ok()?).take(length.ok()?).collect()
        }
        _ => return None,
    })
}

fn up_to_closing_brace(text: &str) -> Option<&str> {
    let mut open = 0_usize;
    // The bound keeps text full of unclosed `${` from costing its square.
    for (at, byte) in text.bytes().enumerate().take(4096) {
        match byte {
            b'{' if text[..at].ends_with('$') => open += 1,
            b'}' if open == 0 => return Some(&text[..at]),
            b'}' => open -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_as_flux_does_and_keeps_what_it_cannot_know() {
        let values =
            [("A", "Web.1"), ("EMPTY", "")].map(|(key, value)| (key.to_owned(), value.to_owned()));
        let substitution = Substitution { values: values.into(), active: true };
        for (text, expected) in [
            ("${A}-$A", "Web.1-$A"),
            ("$${A}", "${A}"),
            ("${B}", "${B}"),
            ("${B:=x}${EMPTY:-y}${A:=z}", "xyWeb.1"),
            ("${B:=${A}-db}", "Web.1-db"),
            ("${A,,} ${A/./-} ${A:1:2} ${A%.1}", "web.1 Web-1 eb Web"),
            ("${A%.*} ${", "${A%.*} ${"),
        ] {
            assert_eq!(substitution.expand(text, 0), expected);
        }
    }
}

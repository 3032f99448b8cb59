//! Flux's `postBuild` substitution, with one difference: a variable whose value is not known stays
//! as written, because the cluster may have it.

use std::collections::{BTreeMap, BTreeSet};

use crate::glob::Glob;

const MAX_NESTING: usize = 16;
/// In bytes. No object that the API server takes is as large.
const MAX_GROWTH: usize = 4 << 20;

/// An expression that could take more steps stays as it is written.
const MAX_STEPS: usize = 1 << 28;

/// Names of variables.
pub type Names = BTreeSet<String>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Substitution {
    pub(crate) variables: BTreeMap<String, Variable>,
    pub(crate) mode: Mode,
    /// The ConfigMaps and Secrets that were read for it.
    pub(crate) read_from: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Flux leaves the text as it is.
    #[default]
    Off,
    /// The Kustomization is not in the repository, so only values from `--var` are filled in.
    Unknown,
    /// Any variable may have a value in a ConfigMap or a Secret that was not seen.
    Open,
    /// All variables are known.
    Closed,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Variable {
    /// `None` if it comes from a Secret.
    pub(crate) value: Option<String>,
    /// The variables whose defaults went into the value.
    pub(crate) guessed: Names,
    /// Whether it came from `--var`, and may be a Secret's.
    pub(crate) is_secret: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Expansion {
    pub(crate) text: String,
    /// Variables whose default stands in for a value that may be in the cluster.
    pub(crate) guessed: Names,
    /// Variables that certainly have no value and no default.
    pub(crate) unset: Names,
    /// Whether any variable stays as it was written.
    pub(crate) has_unknown: bool,
    /// The parts of the text that came from secret variables.
    pub(crate) secrets: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Unexpandable {
    /// With the start of an expression that Flux cannot parse.
    Malformed(String),
    TooLarge,
}

impl Substitution {
    /// Whether the cluster may have values that are not known here.
    pub(crate) fn may_have_more(&self) -> bool {
        matches!(self.mode, Mode::Open | Mode::Unknown)
            || self.variables.values().any(|one| one.value.is_none() || !one.guessed.is_empty())
    }

    /// A key that is no valid name of a variable. Flux then fails on every object, even if none
    /// uses it.
    pub(crate) fn invalid_name(&self) -> Option<&str> {
        let is_valid = |name: &str| {
            name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
                && name.starts_with(|first: char| !first.is_ascii_digit())
        };
        let runs = matches!(self.mode, Mode::Open | Mode::Closed);
        self.variables.keys().map(String::as_str).find(|name| runs && !is_valid(name))
    }

    pub(crate) fn expand(&self, text: &str) -> Result<Expansion, Unexpandable> {
        let (mut rest, mut out) = (text, Expansion::default());
        while let Some(dollar) = rest.find('$').filter(|_| self.mode != Mode::Off) {
            out.text.push_str(&rest[..dollar]);
            rest = &rest[dollar..];
            let mut parser = Parser { substitution: self, rest, nesting: 0 };
            if parser.eat("$$") {
                out.text.push_str(if self.mode == Mode::Unknown { "$$" } else { "$" });
            } else if let Some(value) = parser.expression() {
                out.append(value);
            } else if rest.starts_with("${") && self.mode != Mode::Unknown {
                let line = rest.lines().next().unwrap_or_default();
                let expression = line.split_inclusive('}').next().unwrap_or_default();
                return Err(Unexpandable::Malformed(expression.chars().take(60).collect()));
            } else {
                out.text.push('$');
                parser.rest = &rest[1..];
            }
            rest = parser.rest;
            if out.text.len() > text.len() + MAX_GROWTH {
                return Err(Unexpandable::TooLarge);
            }
        }
        out.text.push_str(rest);
        Ok(out)
    }
}

/// The variables that are still written out in `text`.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split("${").skip(1).filter_map(|rest| rest.split(ends_a_name).next());
    names.filter(|name| !name.is_empty())
}

fn ends_a_name(next: char) -> bool {
    !next.is_alphanumeric() && next != '_'
}

impl Expansion {
    fn append(&mut self, mut other: Self) {
        self.text.push_str(&other.text);
        self.guessed.append(&mut other.guessed);
        self.unset.append(&mut other.unset);
        self.secrets.append(&mut other.secrets);
        self.has_unknown |= other.has_unknown;
    }
}

/// Each method gives `None` for text that Flux cannot parse.
struct Parser<'a> {
    substitution: &'a Substitution,
    rest: &'a str,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn one_of(&mut self, signs: &'static str) -> Option<&'static str> {
        signs.split(' ').find(|sign| self.eat(sign))
    }

    /// `${...}`, with its value.
    fn expression(&mut self) -> Option<Expansion> {
        let start = self.rest;
        if self.nesting == MAX_NESTING || !self.eat("${") {
            return None;
        }
        self.nesting += 1;
        let is_length = self.eat("#");
        let (name, rest) = self.rest.split_at(self.rest.find(ends_a_name).filter(|end| *end > 0)?);
        self.rest = rest;
        let (sign, arguments) = if is_length { ("length", Vec::new()) } else { self.operation()? };
        self.nesting -= 1;
        self.eat("}").then(|| {
            let written = &start[..start.len() - self.rest.len()];
            self.value(name, sign, arguments, written)
        })
    }

    /// Flux reads every kind of default as "if it is unset or empty", so all have the sign `=`.
    fn operation(&mut self) -> Option<(&'static str, Vec<Expansion>)> {
        let mut arguments = Vec::new();
        if self.one_of(":= :- :? :+ =").is_some() {
            while !self.rest.starts_with('}') {
                arguments.push(self.argument("}", false)?);
            }
            return Some(("=", arguments));
        }
        let sign = self.one_of(": ## # %% % // /# /% / ,, ^^ ,^ ^, , ^").unwrap_or_default();
        if sign == ":" {
            arguments.push(self.argument(":}", false)?);
            if self.skip_all(':') {
                arguments.push(self.argument("}", false)?);
            }
        } else if sign.starts_with('/') {
            arguments.push(self.argument("/", true)?);
            self.skip_all('/').then_some(())?;
            if !self.rest.starts_with('}') {
                arguments.push(self.argument("}", true)?);
            }
        } else if sign.starts_with(['#', '%']) {
            arguments.push(self.argument("}", false)?);
        }
        Some((sign, arguments))
    }

    fn skip_all(&mut self, sign: char) -> bool {
        let before = self.rest.len();
        self.rest = self.rest.trim_start_matches(sign);
        self.rest.len() < before
    }

    /// One expression, or some text up to one of `ends` or the next expression.
    fn argument(&mut self, ends: &str, has_escapes: bool) -> Option<Expansion> {
        if self.rest.starts_with("${") {
            return self.expression();
        }
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|_| !self.rest.starts_with("${")) {
            if has_escapes && let Some(escape) = self.one_of(r"$$ \/ \\") {
                text.push_str(&escape[1..]);
            } else if ends.contains(next) {
                break;
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        (!text.is_empty()).then(|| Expansion { text, ..Expansion::default() })
    }

    fn value(&self, name: &str, sign: &str, arguments: Vec<Expansion>, written: &str) -> Expansion {
        let (variable, mode) = (self.substitution.variables.get(name), self.substitution.mode);
        let value = variable.and_then(|variable| variable.value.as_deref());
        let texts: Vec<_> = arguments.iter().map(|argument| argument.text.clone()).collect();
        let mut out = Expansion::default();
        arguments.into_iter().for_each(|argument| out.append(argument));
        match value {
            Some(value) if sign == "=" && !value.is_empty() => {
                out = Expansion { text: value.to_owned(), ..Expansion::default() };
            }
            _ if sign == "=" && mode == Mode::Unknown => out.text = written.to_owned(),
            None if sign == "=" && (mode == Mode::Open || variable.is_some()) => {
                out.guessed.insert(name.to_owned());
            }
            _ if sign == "=" => {}
            // A parent may have handed on a variable that has no value yet.
            Some(value)
                if sign.is_empty()
                    || !(value.contains("${") || out.text.contains("${"))
                        && is_affordable(sign, value, &out.text) =>
            {
                out.text = apply(sign, value, &texts);
            }
            _ => {
                out.text = written.to_owned();
                out.unset.extend((mode == Mode::Closed && variable.is_none()).then(|| name.into()));
            }
        }
        out.has_unknown |= out.text.contains("${");
        if variable.is_some_and(|variable| variable.is_secret) && !out.text.is_empty() {
            out.secrets.push(out.text.clone());
        }
        out.guessed.extend(variable.into_iter().flat_map(|variable| variable.guessed.clone()));
        out
    }
}

/// A pattern is tried on every prefix of the value, and `//` can insert its text at every byte.
fn is_affordable(sign: &str, value: &str, arguments: &str) -> bool {
    let pairs = value.len().saturating_mul(arguments.len());
    match sign {
        "#" | "##" | "%" | "%%" => pairs.saturating_mul(value.len()) <= MAX_STEPS,
        "//" => pairs <= MAX_STEPS,
        _ => true,
    }
}

/// One of the string functions.
fn apply(sign: &str, value: &str, arguments: &[String]) -> String {
    let first = arguments.first().map_or("", String::as_str);
    let second = arguments.get(1).map(String::as_str);
    let (initial, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let changed = match sign {
        "length" => Some(value.len().to_string()),
        "," => Some(initial.to_lowercase() + tail),
        "^" => Some(initial.to_uppercase() + tail),
        ",," => Some(value.to_lowercase()),
        "^^" => Some(value.to_uppercase()),
        "#" | "##" => without_prefix(value, first, sign == "##"),
        // Flux reverses the pattern too, which spoils a class.
        "%" | "%%" => without_prefix(&reversed(value), &reversed(first), sign == "%%")
            .map(|rest| reversed(&rest)),
        "/" => Some(value.replacen(first, second.unwrap_or_default(), 1)),
        "//" => Some(value.replace(first, second.unwrap_or_default())),
        "/#" => value.strip_prefix(first).zip(second).map(|(rest, new)| format!("{new}{rest}")),
        "/%" => value.strip_suffix(first).zip(second).map(|(rest, new)| format!("{rest}{new}")),
        ":" => substring(value, first, second),
        _ => None,
    };
    changed.unwrap_or_else(|| value.to_owned())
}

fn without_prefix(value: &str, pattern: &str, longest: bool) -> Option<String> {
    let glob = Glob::new(pattern)?;
    let mut ends =
        (1..=value.len()).filter(|end| value.get(..*end).is_some_and(|start| glob.matches(start)));
    let end = if longest { ends.next_back() } else { ends.next() }?;
    Some(value[end..].to_owned())
}

/// In bytes. A negative number counts from the end.
fn substring(value: &str, offset: &str, length: Option<&str>) -> Option<String> {
    let size = value.len() as i64;
    let offset: i64 = offset.parse().ok()?;
    let start = if offset < 0 { size + offset } else { offset }.clamp(0, size);
    let length: i64 = length.map_or(Ok(size), str::parse).ok()?;
    let end = if length < 0 { size + length } else { start.saturating_add(length) };
    let bytes = &value.as_bytes()[start as usize..end.clamp(start, size) as usize];
    Some(String::from_utf8_lossy(bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(mode: Mode, text: &str) -> Result<Expansion, Unexpandable> {
        let values =
            [("A", Some("Api.v2.us")), ("P", Some("a/b")), ("E", Some("")), ("SOPS", None)];
        let variables = values.map(|(name, value)| {
            (name.to_owned(), Variable { value: value.map(Into::into), ..Variable::default() })
        });
        Substitution { variables: variables.into(), mode, read_from: Vec::new() }.expand(text)
    }

    #[test]
    fn every_form_gives_what_flux_gives() {
        for (text, expected) in [
            ("${A}-$A $${A} $", "Api.v2.us-$A ${A} $"),
            ("${B:=x}${E:-y}${P:=z}${B=}", "xya/b"),
            ("${B:=${P}-db}", "a/b-db"),
            ("${#A} ${A,} ${A^^} ${P^}", "9 api.v2.us API.V2.US A/b"),
            ("${A#*.} ${A##*.} ${A%.*} ${A%%.*} ${A#x}", "v2.us us Api.v2 Api Api.v2.us"),
            (r"${A/./-} ${A//./} ${P//\//-} ${A/./${P}}", "Api-v2.us Apiv2us a-b Apia/bv2.us"),
            ("${A/#Api/x} ${A/%us/x} ${A/%us/}", "x.v2.us Api.v2.x Api.v2.us"),
            ("${A:4} ${A:1:2} ${A:1:-3} ${A:99}", "v2.us pi pi.v2 "),
            ("${B} ${B^^} ${SOPS} ${A/./${B}}", "${B} ${B^^} ${SOPS} ${A/./${B}}"),
        ] {
            assert_eq!(expand(Mode::Closed, text).unwrap().text, expected);
        }
    }

    #[test]
    fn a_pattern_on_a_huge_value_stays_as_it_is_written() {
        let huge = Variable { value: Some("a".repeat(1 << 20)), ..Variable::default() };
        let variables = [("A".to_owned(), huge)].into();
        let substitution = Substitution { variables, mode: Mode::Closed, read_from: Vec::new() };
        for text in ["${A##*b}", "${A//a/${A}}"] {
            assert_eq!(substitution.expand(text).unwrap().text, text);
        }
    }

    #[test]
    fn what_flux_cannot_parse_is_named() {
        for text in ["${A-x}", "${A.b}", "${A/x}", "${}", "${A#}", "${A:=x"] {
            let fault = expand(Mode::Open, text).unwrap_err();
            assert!(matches!(fault, Unexpandable::Malformed(start) if start == text));
            assert_eq!(expand(Mode::Off, text).unwrap().text, text);
            assert_eq!(expand(Mode::Unknown, text).unwrap().text, text);
        }
        assert!(expand(Mode::Open, &"${A:=".repeat(100_000)).is_err());
    }

    #[test]
    fn a_default_is_a_guess_while_the_cluster_may_have_a_value() {
        let text = "${B:=x} ${SOPS:=x} ${A:=${C:=x}} ${D} ${SOPS}";
        let names = |names: Names| Vec::from_iter(names).join(" ");
        let [open, closed] = [Mode::Open, Mode::Closed].map(|mode| expand(mode, text).unwrap());
        assert_eq!([open.guessed, open.unset].map(names), ["B SOPS", ""]);
        assert_eq!([closed.guessed, closed.unset].map(names), ["SOPS", "D"]);
    }
}

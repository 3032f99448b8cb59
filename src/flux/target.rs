//! The `target` of a patch or of an `ignore` rule.

use regex::Regex;

#[derive(Debug, Clone)]
pub(crate) struct Target {
    /// For the group, kind, namespace and name. An absent pattern matches anything.
    patterns: [Option<Result<Regex, regex::Error>>; 4],
    pub(crate) label_selector: Option<String>,
    pub(crate) annotation_selector: Option<String>,
}

impl Target {
    pub(super) fn new<'a>(field: impl Fn(&str) -> Option<&'a str>) -> Self {
        let field = |name| field(name).filter(|text| !text.is_empty());
        let pattern = |name| field(name).map(|pattern| Regex::new(&format!("^(?:{pattern})$")));
        Self {
            patterns: ["group", "kind", "namespace", "name"].map(pattern),
            label_selector: field("labelSelector").map(str::to_owned),
            annotation_selector: field("annotationSelector").map(str::to_owned),
        }
    }

    /// Whether it fits an object, its two selectors aside. An unknown namespace fits any.
    pub(crate) fn names(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> bool {
        let values = [Some(group), Some(kind), namespace, Some(name)];
        self.patterns.iter().zip(values).all(|pair| match pair {
            (Some(pattern), Some(value)) => pattern.as_ref().is_ok_and(|it| it.is_match(value)),
            _ => true,
        })
    }
}

//! What a failure's message says is missing. A message of any other form names nothing.

use std::sync::LazyLock;

use regex::Regex;

use super::subject::{API_GROUP, Subject, WEBHOOK};
use crate::model::Requirement;

/// The API server and its clients word these, so both controllers and Helm pass on the same text.
const PATTERN: &str = r#"(?x)
      failed\ calling\ webhook\ "(?<webhook>[^"]+)"
        (?: .*?https://(?<service>[a-z0-9-]+)\.(?<home>[a-z0-9-]+)\.svc )?
    | no\ matches\ for\ kind\ "(?<kind>[^"]+)"\ in\ (?:version|group)\ "(?<group>[^"/]*\.[^"/]*)
    | \bnamespaces\ "(?<namespace>[^"]+)"\ not\ found
    | \b(?<settings>secrets|Secret|configmaps|ConfigMap)\ "(?<name>[^"]+)"\ not\ found$
"#;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Lack {
    /// Failures with the same subject have one cause.
    pub(super) subject: Subject,
    /// For a webhook, this is its Service. One that has a URL in place of that has none.
    pub(super) requirement: Option<Requirement>,
}

impl Lack {
    /// `namespace` is that of the object that failed, where Flux looks for its Secrets.
    pub(super) fn in_message(message: &str, namespace: &str) -> Option<Self> {
        static LACK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(PATTERN).expect("the pattern is valid"));
        // A webhook that answers can say anything.
        let found = LACK.captures(message).filter(|_| !message.contains("denied the request"))?;
        let part = |name| found.name(name).map(|own| own.as_str());
        let lack = |subject, requirement| Some(Self { subject, requirement });

        if let Some(webhook) = part("webhook") {
            return match part("home").zip(part("service")) {
                Some((home, name)) => lack(
                    Subject::new(WEBHOOK, home, name),
                    Some(Requirement::object("Service", home, name)),
                ),
                None => lack(Subject::new(WEBHOOK, "", webhook), None),
            };
        }
        if let Some((group, kind)) = part("group").zip(part("kind")) {
            return lack(Subject::new(API_GROUP, "", group), Some(Requirement::api(group, kind)));
        }
        if let Some(name) = part("namespace") {
            let namespace = Requirement::Namespace(name.into());
            return lack(Subject::new("Namespace", "", name), Some(namespace));
        }
        let is_a_secret =
            part("settings")?.eq_ignore_ascii_case("secret") || part("settings")? == "secrets";
        let (kind, name) = (if is_a_secret { "Secret" } else { "ConfigMap" }, part("name")?);
        lack(Subject::new(kind, namespace, name), Some(Requirement::object(kind, namespace, name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_names_what_is_missing_or_nothing() {
        for (message, expected) in [
            (
                r#"Widget/a/b dry-run failed: no matches for kind "Widget" in version "x.io/v1""#,
                "the API group x.io",
            ),
            (r#"no matches for kind "Deploymnt" in version "apps/v1""#, ""),
            (r#"ConfigMap/web/a not found: namespaces "web" not found"#, "Namespace web"),
            (r#"substitute from 'Secret/a' error: secrets "a" not found"#, "Secret own/a"),
            (r#"with key 'values.yaml': ConfigMap "a" not found"#, "ConfigMap own/a"),
            (
                r#"failed calling webhook "a.x.io": Post "https://hook.ops.svc:443/a": no endpoints"#,
                "the webhook ops/hook",
            ),
            (
                r#"failed calling webhook "a.x.io": Post "https://x.io/a": EOF"#,
                "the webhook a.x.io",
            ),
            (r#"admission webhook "a" denied the request: secrets "a" not found"#, ""),
            ("kustomization path not found", ""),
        ] {
            let lack = Lack::in_message(message, "own").map(|lack| lack.subject.to_string());
            assert_eq!(lack.unwrap_or_default(), expected, "{message}");
        }
    }
}

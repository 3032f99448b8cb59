//! The tag that an OCIRepository picks by `semver`. Helm passes over each tag with a `v`, knows no
//! filter and cannot list tags, so `curl` asks the registry.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use super::versions::{Range, Version};
use super::{Cause, tool};

const MAX_PAGES: usize = 200;

/// The highest version in `range` among the tags that pass `filter`.
pub(super) fn pick<'t>(tags: &'t [String], range: &str, filter: &str) -> Result<&'t str, Cause> {
    let range = Range::parse(range).ok_or("the `semver` of its OCIRepository is no range")?;
    let filter = Regex::new(filter)
        .map_err(|_| "the `semverFilter` of its OCIRepository is no regular expression")?;
    let passing = tags.iter().filter(|tag| filter.is_match(tag));
    let versions = passing.filter_map(|tag| Some((Version::of_tag(tag)?, tag.as_str())));
    let highest = versions.filter(|(version, _)| range.has(version)).max();
    Ok(highest.ok_or("no tag fits the `semver` of its OCIRepository")?.1)
}

/// `None` without `curl`, and for a registry that asks for a login.
pub(super) fn list(url: &str, is_plain_http: bool, folder: &Path) -> Option<Vec<String>> {
    let (host, repository) = url.strip_prefix("oci://")?.split_once('/')?;
    let host = if host == "docker.io" { "registry-1.docker.io" } else { host };
    let origin = format!("{}://{host}", if is_plain_http { "http" } else { "https" });
    let client = Client { folder, protocols: if is_plain_http { "=http,https" } else { "=https" } };
    let (mut page, mut token, mut tags) = (format!("/v2/{repository}/tags/list"), None, Vec::new());
    for _ in 0..MAX_PAGES {
        let bearer = token.iter().map(|token| format!("Authorization: Bearer {token}"));
        let bearer = Vec::from_iter(bearer.flat_map(|header| ["--header".into(), header]));
        let answer = client.get(&format!("{origin}{page}"), &bearer)?;
        if let Some(challenge) = answer.header("www-authenticate").filter(|_| token.is_none()) {
            token = Some(client.anonymous_token(challenge)?);
            continue;
        }
        let listed = answer.body.get("tags")?.as_array()?.iter();
        tags.extend(listed.filter_map(Value::as_str).map(str::to_owned));
        let Some(link) = answer.header("link") else { return Some(tags) };
        let next = link.strip_prefix('<')?.split_once('>')?.0;
        page = Some(next.strip_prefix(&origin).unwrap_or(next))
            .filter(|own| own.starts_with('/'))?
            .into();
    }
    None
}

struct Client<'a> {
    folder: &'a Path,
    protocols: &'a str,
}

struct Answer {
    headers: String,
    body: Value,
}

impl Client<'_> {
    fn get(&self, url: &str, more: &[String]) -> Option<Answer> {
        let fixed =
            ["--disable", "--silent", "--globoff", "--max-time", "30", "--proto", self.protocols];
        let files = ["--dump-header", "headers", "--output", "body", "--url", url];
        let arguments = fixed.into_iter().chain(files).chain(more.iter().map(String::as_str));
        let command = duct::cmd(which::which_global("curl").ok()?, arguments).dir(self.folder);
        tool::run("curl", &command, self.folder).ok()?;
        let read = |name| fs_err::read_to_string(self.folder.join(name)).unwrap_or_default();
        Some(Answer {
            headers: read("headers"),
            body: serde_json::from_str(&read("body")).unwrap_or_default(),
        })
    }

    /// Most registries ask for a token even for a public chart.
    fn anonymous_token(&self, challenge: &str) -> Option<String> {
        let field = |name| Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0);
        let query = ["service", "scope"]
            .into_iter()
            .filter_map(|name| Some(format!("{name}={}", field(name)?)));
        let query = query.flat_map(|pair| ["--get".into(), "--data-urlencode".into(), pair]);
        let body = self.get(field("realm")?, &Vec::from_iter(query))?.body;
        let token = body.get("token").or(body.get("access_token"))?.as_str()?;
        token.chars().all(|next| next.is_ascii_graphic()).then(|| token.into())
    }
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        let mut all = self.headers.lines().filter_map(|line| line.split_once(':'));
        all.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_tag_that_passes_the_filter_is_picked() {
        let tags =
            ["1.0.0", "v1.3.0", "1.4", "1.5.0-rc.1", "1.6.0-nightly", "latest"].map(String::from);
        assert_eq!(pick(&tags, "1.x", ""), Ok("v1.3.0"));
        assert_eq!(pick(&tags, ">=1.0.0-0", "-rc"), Ok("1.5.0-rc.1"));
        assert!(pick(&tags, "2.x", "").is_err() && pick(&tags, "1.x", "(").is_err());
    }
}

//! Keeping the values of Secrets out of a build.
//!
//! kustomize has no use for them, so each is swapped for a numbered stand-in first. Scratch files,
//! errors and the cache then hold only stand-ins. The values return in memory, once the build is over.

mod find;
mod generated_names;
mod restore;
mod splices;
mod vault;

use krm_fn::{Fields, Node, Source, Stream};

use self::find::{Finder, Role, mentions_data};
use self::vault::Vault;
use super::builder::{Builder, Built, Failure, Input};
use super::stage::PLUGIN_FILE;
use crate::path;
use crate::secret::may_hold_secret;

/// What `builder` would answer to `input`, without letting it see the value of a Secret.
///
/// `given` are values in the top kustomization file that came from `--var`, and may be a Secret's.
pub(crate) fn build_with_stand_ins(
    builder: &dyn Builder,
    input: &Input,
    given: &[String],
) -> Result<Vec<Built>, Failure> {
    let mut vault = Vault::for_input(input);
    let objects = builder.build(&with_stand_ins(input, given, &mut vault)?)?;
    Ok(restore::values_in(objects, &vault))
}

fn with_stand_ins(input: &Input, given: &[String], vault: &mut Vault) -> Result<Input, Failure> {
    let top = path::child(&input.folder, "kustomization.yaml");
    let is_config =
        |file: &&String| input.is_kustomization(file) || path::name(file).starts_with(PLUGIN_FILE);
    let (mut staged, mut finder) = (input.clone(), Finder::new(vault));
    // The configs come first, since they tell what the other files are for.
    for file in input.files.keys().filter(is_config) {
        let given = if *file == top { given } else { &[] };
        let text = finder.in_file(file, &input.files[file], Role::Config, given)?;
        // What is left stands where kustomize reads it, as in a name or a selector.
        staged.is_confidential |= given.iter().any(|value| text.contains(value));
        staged.files.insert(file.clone(), text.into_bytes().into());
    }
    for (file, bytes) in input.files.iter().filter(|(file, _)| !is_config(file)) {
        let is_data = input.data_files.contains(file);
        let text = String::from_utf8_lossy(bytes);
        let replaced = if finder.env_files.contains(file) {
            finder.vault.for_env_file(bytes)
        } else if is_data && (finder.value_files.contains(file) || may_hold_secret(&text)) {
            finder.vault.for_bytes(bytes).into_bytes()
        } else if finder.secret_patches.contains(file) && mentions_data(&text) {
            finder.in_file(file, bytes, Role::SecretPatch, &[])?.into_bytes()
        } else if may_hold_secret(&text) {
            finder.in_file(file, bytes, Role::Manifest, &[])?.into_bytes()
        } else {
            continue;
        };
        staged.files.insert(file.clone(), replaced.into());
    }
    Ok(staged)
}

/// Whether a built object is a Secret with a value that is neither a stand-in nor encrypted, as
/// when a replacement fills it from a ConfigMap.
pub(super) fn is_a_plain_secret(object: &Built) -> bool {
    let is_plain = |(_, value): (Node<'_>, Node<'_>)| {
        let is_safe =
            |text: &str| text.is_empty() || text.starts_with("ENC[") || Vault::has_stand_in(text);
        !value.is_null() && !value.text().is_some_and(is_safe)
    };
    let has_a_value = |item: Node<'_>| {
        let fields = ["data", "stringData"].into_iter().filter_map(|field| item.get(field));
        item.text_at(&["kind"]) == Some("Secret") && fields.flat_map(Node::entries).any(is_plain)
    };
    object.text.contains("kind: Secret")
        && Stream::parse(Source::new("", &*object.text), &Fields::all())
            .map_or(true, |stream| stream.documents().any(has_a_value))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use krm_fn::Value;

    use super::*;

    fn input(files: &[(&str, &str)]) -> Input {
        let files = files.iter().map(|(file, text)| (file.to_string(), text.as_bytes().into()));
        Input { files: files.collect(), data_files: ["a.txt".into()].into(), ..Input::default() }
    }

    fn staged(input: &Input, given: &[String]) -> Result<Input, Failure> {
        with_stand_ins(input, given, &mut Vault::for_input(input))
    }

    #[test]
    fn no_value_is_staged_wherever_it_is_written() {
        let generator = "secretGenerator: [{name: a, literals: [a=zebra, zebra], envs: [./a.env], files: [k=./a.txt]}]";
        let patch = |patch: &str| format!("patches: [{{target: {{kind: Secret}}, {patch}}}]");
        for files in [
            &[("a.yaml", "kind: Secret\nstringData:\n  a: |\n    zebra\n  b: &b zebra\n  c: *b\n")]
                [..],
            &[("a.yaml", "kind: A\n---\nkind: Secret\nstringData: {zebra}\nmisplaced: zebra")],
            &[("a.yaml", "{kind: List, items: [{kind: Secret, data: {a: zebra}}]}")],
            &[("a.yaml", "kind: A\npatch: '- {op: add, path: /stringData/a, value: zebra}'")],
            &[
                ("kustomization.yaml", generator),
                ("a.env", "#zebra\nA=zebra\nzebra\nzebra=="),
                ("a.txt", "zebra"),
            ],
            &[("kustomization.yaml", &patch("patch: '{kind: Any, data: {a: zebra}}'"))],
            &[("kustomization.yaml", &patch("patch: 'stringData: {a: [zebra'"))],
            &[("kustomization.yaml", &patch("path: ./p")), ("p", "{kind: Any, data: {a: zebra}}")],
            &[(
                "kustomization.yaml",
                "generators: ['{kind: SecretGenerator, literals: [a=zebra]}']",
            )],
        ] {
            let staged = staged(&input(files), &[]).unwrap();
            let all = staged.texts().map(|(_, text)| text).join("\n");
            assert!(!all.contains("zebra") && !staged.is_confidential, "{all}");
        }
    }

    #[test]
    fn a_broken_secret_fails_with_its_line_and_no_quote() {
        let files = [("a.yaml", "kind: A\n---\nkind: Secret\nstringData:\n  a: *zebra\n")];
        let failure = staged(&input(&files), &[]).unwrap_err();
        let site = failure.site.unwrap();
        assert_eq!(site.describe().unwrap(), "a.yaml:5");
        assert!(site.quote().is_none() && !failure.cause.contains("zebra"));
    }

    #[test]
    fn a_given_value_stays_only_where_kustomize_reads_it() {
        for (overlay, stays) in [
            ("patches: [{patch: '- {op: add, path: /spec/a, value: {b: a-zebra}}'}]", false),
            ("patches: [{patch: '- {op: add, path: /metadata/name, value: zebra}'}]", true),
            ("namespace: zebra", true),
        ] {
            let staged =
                staged(&input(&[("kustomization.yaml", overlay)]), &["zebra".into()]).unwrap();
            let has_it = staged.texts().any(|(_, text)| text.contains("zebra"));
            assert_eq!((has_it, staged.is_confidential), (stays, stays), "{overlay}");
        }
    }

    /// Prints each file as kustomize would print its one manifest.
    struct Reprint;

    fn value_of(text: &str) -> Value {
        let stream = Stream::parse(Source::new("", text), &Fields::all()).unwrap();
        Value::copy_of(stream.documents().next().unwrap()).unwrap()
    }

    impl Builder for Reprint {
        fn version(&self) -> Option<&str> {
            None
        }

        fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
            let texts = input.texts().map(|(_, text)| value_of(text).to_string());
            Ok(texts
                .map(|text| Built { origin: None, position: None, text: text.into() })
                .collect())
        }
    }

    #[test]
    fn every_value_is_back_after_the_build() {
        let secret = r#"{kind: Secret, note: {delimiter: ':'}, stringData: {a: 12, b: "12 :", c: " x\n\n y\n\n", d: "x\ny", e: "\t\u0001\n", f: ["x\ny\n"]}}"#;
        let blocks = "kind: Secret\nstringData:\n  a: |+ # note\n\n    \"x\n\n  b: >-\n    x\n    y\n  c: |2\n     x\nz: 1";
        for secret in [secret, blocks, &blocks.replace('\n', "\r\n")] {
            let built = build_with_stand_ins(&Reprint, &input(&[("a.yaml", secret)]), &[]).unwrap();
            assert_eq!(value_of(&built[0].text).to_flow(), value_of(secret).to_flow());
        }
        let staged = staged(&input(&[("a.yaml", blocks)]), &[]).unwrap();
        assert_eq!(staged.texts().next().unwrap().1.lines().count(), blocks.lines().count());
    }
}

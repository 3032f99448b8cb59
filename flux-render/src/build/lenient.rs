//! Flux reads the kustomization file of a `path` loosely and writes it anew, so it accepts what
//! kustomize would not: unknown fields go, and a number becomes text where text belongs.

use krm_fn::Value;

use super::references::is_field;

/// What a field holds. A list has the shape of its items.
#[derive(Clone, Copy)]
enum Shape {
    Text,
    /// A mapping of any keys to text.
    Texts,
    /// Left as it is.
    Any,
    /// The names of the fields that have each shape.
    Fields(&'static [(&'static str, Shape)]),
}

use Shape::{Any, Fields, Text, Texts};

const SELECTOR: Shape =
    Fields(&[("group version kind name namespace labelSelector annotationSelector", Text)]);
const PATCH: Shape = Fields(&[("path patch", Text), ("target", SELECTOR), ("options", Any)]);
const OPTIONS: Shape =
    Fields(&[("labels annotations", Texts), ("disableNameSuffixHash immutable", Any)]);
const GENERATOR: Shape =
    Fields(&[("name namespace behavior type literals files envs env", Text), ("options", OPTIONS)]);

const KUSTOMIZATION: Shape = Fields(&[
    ("apiVersion kind namePrefix nameSuffix namespace buildMetadata", Text),
    ("resources bases components crds configurations patchesStrategicMerge", Text),
    ("generators transformers validators", Text),
    ("commonLabels commonAnnotations openapi", Texts),
    ("metadata", Fields(&[("name namespace", Text), ("labels annotations", Texts)])),
    ("labels", Fields(&[("pairs", Texts), ("includeSelectors includeTemplates fields", Any)])),
    ("patches patchesJson6902", PATCH),
    ("images imageTags", Fields(&[("name newName newTag tagSuffix digest", Text)])),
    ("replicas", Fields(&[("name", Text), ("count", Any)])),
    ("configMapGenerator secretGenerator", GENERATOR),
    ("generatorOptions", OPTIONS),
    ("replacements vars sortOptions helmGlobals helmCharts helmChartInflationGenerator", Any),
]);

pub(super) fn read_as_flux_does(kustomization: &mut Value) {
    conform(kustomization, &KUSTOMIZATION);
}

fn conform(value: &mut Value, shape: &Shape) {
    match (&mut *value, shape) {
        (Value::List(items), _) => items.iter_mut().for_each(|item| conform(item, shape)),
        (Value::Plain(plain), Text) if plain != "null" => *value = Value::Text(as_text(plain)),
        (Value::Map(entries), Texts) => {
            entries.iter_mut().for_each(|(_, text)| conform(text, &Text))
        }
        (Value::Map(entries), Fields(known)) => entries.retain_mut(|(key, inner)| {
            let named = |(names, shape): &(&'static str, _)| {
                Some((names.split(' ').find(|name| is_field(key, name))?, *shape))
            };
            let Some((name, shape)) = known.iter().find_map(named) else { return false };
            *key = name.to_owned();
            conform(inner, &shape);
            true
        }),
        _ => {}
    }
}

/// A plain scalar as Go prints what YAML 1.1 takes it for.
fn as_text(plain: &str) -> String {
    let is_one_of = |words: &str| words.split(' ').any(|word| word == plain);
    let octal = || i64::from_str_radix(plain.strip_prefix('0')?, 8).ok();
    let is_decimal =
        plain.contains('.') && plain.chars().all(|next| next.is_ascii_digit() || next == '.');
    if is_one_of("y Y yes Yes YES on On ON True TRUE") {
        "true".to_owned()
    } else if is_one_of("n N no No NO off Off OFF False FALSE") {
        "false".to_owned()
    } else if let Some(number) = octal() {
        number.to_string()
    } else if is_decimal && let Ok(number) = plain.parse::<f32>() {
        number.to_string()
    } else {
        plain.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use krm_fn::{Fields, Source, Stream, Value};

    #[test]
    fn unknown_fields_go_and_numbers_become_text() {
        let text = "{owner: me, Namespace: 7, images: [{name: a, newTag: 1.10, note: x}], \
                    commonAnnotations: {a: 010, b: yes}, replicas: [{name: a, count: 2}]}";
        let stream = Stream::parse(Source::new("test", text), &Fields::all()).unwrap();
        let mut value = Value::copy_of(stream.documents().next().unwrap()).unwrap();
        super::read_as_flux_does(&mut value);
        let expected = r#"{namespace: "7", images: [{name: a, newTag: "1.1"}], commonAnnotations: {a: "8", b: "true"}, replicas: [{name: a, count: 2}]}"#;
        assert_eq!(value.to_flow(), expected);
    }
}

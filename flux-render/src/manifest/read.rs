//! Reading a YAML node into a serde type.

use krm_fn::Node;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use crate::site::Site;

/// Reads a struct whose fields all have defaults. Any scalar can be text, and a field that is
/// null or has the wrong shape counts as absent: that is for the API server to reject.
pub fn read<T: DeserializeOwned + Default>(node: Option<Node<'_>>) -> T {
    node.and_then(|node| T::deserialize(Reader(node)).ok()).unwrap_or_default()
}

/// [`read`]s the `spec` of an object.
pub fn spec_of<T: DeserializeOwned + Default>(item: Node<'_>) -> T {
    read(item.get("spec"))
}

/// Declares structs that can be [`read`], with the field names of Flux's API.
macro_rules! specs {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        #[allow(missing_docs, reason = "Flux documents them")]
        $item
    )*};
}
pub(super) use specs;

/// A value, with the place that it was [`read`] from.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Spanned<T> {
    /// The value itself.
    #[serde(rename = "$value")]
    pub value: T,
    #[serde(rename = "$span")]
    span: (usize, usize),
}

impl<T> Spanned<T> {
    /// `item` is the object that it was read from. A field that is absent has no place.
    pub fn site_in(&self, item: Node<'_>) -> Option<Site> {
        let (start, end) = self.span;
        (end > 0).then(|| Site::new(item.stream().source(), start..end))
    }
}

struct Reader<'a>(Node<'a>);

type Outcome<'a, V> = Result<<V as Visitor<'a>>::Value, Error>;

impl<'a> IntoDeserializer<'a> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<'a, V> {
        visitor.visit_borrowed_str(self.0.text().unwrap_or_default())
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Outcome<'a, V> {
        visitor.visit_bool(self.0.is_true())
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<'a, V> {
        visitor.visit_some(self)
    }

    /// Only variants without fields.
    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Outcome<'a, V> {
        visitor.visit_enum(self.0.text().unwrap_or_default().into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Outcome<'a, V> {
        visitor.visit_seq(SeqDeserializer::new(self.0.items().map(Reader)))
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Outcome<'a, V> {
        let entries = self.0.entries().into_iter();
        visitor
            .visit_map(MapDeserializer::new(entries.map(|(key, value)| (Self(key), Self(value)))))
    }

    /// The two fields of [`Spanned`] both stand for the node itself.
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Outcome<'a, V> {
        let field = |key: &&'static str| match key.starts_with('$') {
            true => Some((*key, Self(self.0))),
            false => Some((*key, Self(self.0.get(key).filter(|value| !value.is_null())?))),
        };
        visitor.visit_map(MapDeserializer::new(keys.iter().filter_map(field)))
    }

    /// The only tuple is the span of [`Spanned`].
    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Outcome<'a, V> {
        let span = self.0.span();
        visitor.visit_seq(SeqDeserializer::new([span.start, span.end].into_iter()))
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple_struct identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use krm_fn::{Fields, Source, Stream};

    use crate::manifest::{CommonSpec, KustomizationSpec, spec_of};

    #[test]
    fn a_spec_is_read_as_kubernetes_reads_yaml_and_a_bad_field_spoils_no_other() {
        let text = "x: &x {suspend: yes, timeout: 1m}\nspec:\n  <<: *x\n  timeout: 5m\n  \
                    kubeConfig:\n  healthChecks: none\n  path: 1.10\n  dependsOn:\n  - name: db\n";
        let stream = Stream::parse(Source::new("a.yaml", text), &Fields::all()).unwrap();
        let item = stream.items()[0];
        let (common, own): (CommonSpec, KustomizationSpec) = (spec_of(item), spec_of(item));
        assert!(common.suspend && common.kube_config.is_none() && own.health_checks.is_empty());
        assert_eq!((&*common.timeout, &*own.path.unwrap().value), ("5m", "1.10"));
        let site = common.depends_on[0].value.name.site_in(item).unwrap();
        assert_eq!(site.describe().unwrap(), "a.yaml:9");
    }
}

//! YAML that we write: new fields, and copies of nodes whose scalars keep their meaning.

use crate::node::Node;

/// How much more than its own source a copy may hold, in bytes, once aliases are followed.
const ALIAS_ALLOWANCE: usize = 1 << 16;
const MAX_DEPTH: usize = 256;

/// A YAML value.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value {
    /// A string, quoted wherever YAML 1.1 or 1.2 would read it as something else.
    Text(String),
    /// A scalar written without quotes, such as `3`, `true` or `null`. Empty, it is a key with no value.
    Plain(String),
    /// A sequence.
    List(Vec<Value>),
    /// A mapping, in order.
    Map(Vec<(String, Value)>),
}

/// A node's aliases stand for too much to copy.
#[derive(Debug, thiserror::Error)]
#[error("its aliases expand too far; write the value out")]
#[non_exhaustive]
pub struct TooLarge;

impl Value {
    /// A mapping of the given entries.
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// Copies a node, following aliases as far as a fixed allowance.
    pub fn copy_of(node: Node<'_>) -> Result<Self, TooLarge> {
        copy(node, 0, &mut (4 * node.resolved().span().len() + ALIAS_ALLOWANCE))
    }

    /// The text of a scalar.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Plain(text) => Some(text),
            _ => None,
        }
    }

    /// The value of `key` in a mapping.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let Self::Map(entries) = self else { return None };
        entries.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The value of `key` in a mapping, to change it.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let Self::Map(entries) = self else { return None };
        entries.iter_mut().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Sets `key` in a mapping. Anything else becomes a mapping first.
    pub fn insert(&mut self, key: &str, value: Value) {
        if let Some(old) = self.get_mut(key) {
            *old = value;
        } else if let Self::Map(entries) = self {
            entries.push((key.to_owned(), value));
        } else {
            *self = Self::map([(key, value)]);
        }
    }

    /// Takes `key` out of a mapping.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let Self::Map(entries) = self else { return None };
        entries.extract_if(.., |(name, _)| name == key).last().map(|(_, value)| value)
    }

    /// The items of a sequence. Anything else has none.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }
}

fn copy(node: Node<'_>, depth: usize, budget: &mut usize) -> Result<Value, TooLarge> {
    let cost = 1 + node.scalar().map_or(0, |(text, _)| text.len());
    *budget = budget.checked_sub(cost).filter(|_| depth <= MAX_DEPTH).ok_or(TooLarge)?;
    Ok(match node.scalar() {
        Some(_) if node.is_null() => Value::Plain("null".into()),
        Some((text, true)) => Value::Plain(text.into()),
        Some((text, false)) => Value::Text(text.into()),
        None if node.is_sequence() => Value::List(
            node.items().map(|item| copy(item, depth + 1, budget)).collect::<Result<_, _>>()?,
        ),
        None => {
            let mut entries = Vec::new();
            for (key, value) in node.entries() {
                let key = copy(key, depth + 1, budget)?.text().unwrap_or_default().to_owned();
                entries.push((key, copy(value, depth + 1, budget)?));
            }
            Value::Map(entries)
        }
    })
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        match json {
            serde_json::Value::String(text) => Self::Text(text),
            serde_json::Value::Array(items) => {
                Self::List(items.into_iter().map(Self::from).collect())
            }
            serde_json::Value::Object(map) => {
                Self::map(map.into_iter().map(|(key, value)| (key, value.into())))
            }
            other => Self::Plain(other.to_string()),
        }
    }
}

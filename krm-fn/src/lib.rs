//! Write KRM functions that edit manifests in place.
//!
//! Kubernetes reads YAML 1.1 and Rust's libraries write 1.2, so a round trip
//! through them changes values such as `"1_000"` and `"2024-01-01"`. Here the
//! input stays text: the parser finds the bytes of a field, and an edit
//! replaces those bytes alone.
//!
//! ```
//! use krm_fn::{Editor, Fields, Source, Stream, Value};
//!
//! let text = "kind: Pod\nmetadata:\n  name: web # keep me\n";
//! let stream = Stream::parse(Source::new("pod.yaml", text), &Fields::of_items(&[]))?;
//! let mut editor = Editor::new(&stream);
//! for item in stream.items() {
//!     editor.set(item, &["metadata", "labels"], Value::map([("on", "yes".into())]))?;
//! }
//! assert_eq!(editor.to_string(), format!("{text}  labels:\n    \"on\": \"yes\"\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`run()`] makes a whole program of such edits. A program that reads its own input and prints
//! its own messages needs only [`Stream::answer`].
#![deny(missing_docs)]

mod answer;
mod comment;
mod edit;
mod emit;
mod fields;
mod items;
mod node;
mod parse;
mod pieces;
mod results;
mod run;
mod source;
mod stream;
mod value;

pub use edit::{Commented, EditError, Editor, LineEdit, ListItem};
pub use fields::Fields;
pub use node::{Node, NodeKey};
pub use parse::ParseError;
pub use results::{FileRef, FunctionResult, ResourceRef, Severity};
pub use run::{Outcome, run, run_with};
pub use source::{ReadError, Source};
pub use stream::Stream;
pub use value::{TooLarge, Value};

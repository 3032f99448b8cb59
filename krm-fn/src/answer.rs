//! What a function gives back to its runner.

use crate::edit::{EditError, Editor};
use crate::results::{FunctionResult, Severity};
use crate::stream::Stream;

impl Stream {
    /// The output of a function that got this input. [`run`](crate::run()) is built on it.
    ///
    /// It is the text of `edited`, with the `results` if that is a `ResourceList`. If a result is
    /// an error, no edit is made: a `ResourceList` is given back unchanged to carry the results,
    /// and other input gets no output. `edited` may edit a later version of this input.
    pub fn answer<'a>(
        &'a self,
        edited: Editor<'a>,
        results: &[FunctionResult],
    ) -> Result<Option<Editor<'a>>, EditError> {
        let mut output = match has_failed(results) {
            false => edited,
            true if self.resource_list().is_some() => Editor::new(self),
            true => return Ok(None),
        };
        output.verify()?;
        output.add_results(results)?;
        Ok(Some(output))
    }
}

pub(crate) fn has_failed(results: &[FunctionResult]) -> bool {
    results.iter().any(|result| result.severity == Severity::Error)
}

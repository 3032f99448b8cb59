//! How often the controllers look at an unmet dependency again.

use krm_fn::Stream;

use super::Kind;

const FLAG: &str = "--requeue-dependency=";

/// Seconds between polls, for each kind.
#[derive(Debug, Clone)]
pub(crate) struct Controllers([u64; 2]);

impl Default for Controllers {
    fn default() -> Self {
        Self([30; 2])
    }
}

impl Controllers {
    pub(crate) fn poll_seconds(&self, kind: Kind) -> u64 {
        self.0[kind as usize]
    }

    /// Looks for the flag in a controller's Deployment, or in the patches that an installer
    /// applies to it. Those take many shapes, but each names its controller.
    pub(crate) fn learn_from(&mut self, stream: &Stream) {
        let text = stream.source().text();
        if !text.contains(FLAG) {
            return;
        }
        for text in stream.items().into_iter().map(|item| &text[item.span()]) {
            let value = text.split_once(FLAG).and_then(|(_, rest)| {
                rest.split(|next: char| !next.is_ascii_alphanumeric()).next()
            });
            let Some(interval) = value.and_then(|value| humantime::parse_duration(value).ok())
            else {
                continue;
            };
            for (kind, controller) in
                Kind::ALL.into_iter().zip(["helm-controller", "kustomize-controller"])
            {
                if text.contains(controller) {
                    self.0[kind as usize] = interval.as_secs().min(u32::MAX.into());
                }
            }
        }
    }
}

//! How often the controllers look at an unmet dependency again.

use krm_fn::Node;

use super::Kind;

const FLAG: &str = "--requeue-dependency=";

/// Seconds between polls, for each kind.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Polling([u64; 2]);

impl Default for Polling {
    fn default() -> Self {
        Self([30; 2])
    }
}

impl Polling {
    pub(crate) fn seconds(self, kind: Kind) -> u64 {
        self.0[kind as usize]
    }

    /// Looks for the flag in a controller's Deployment, or in the patches that an installer
    /// applies to it. Those take many shapes, but each names its controller.
    pub(crate) fn learn_from(&mut self, item: Node<'_>) {
        let text = &item.stream().source().text()[item.span()];
        let Some((_, rest)) = text.split_once(FLAG) else { return };
        let value =
            rest.split(|next: char| !next.is_ascii_alphanumeric()).next().unwrap_or_default();
        let Ok(interval) = humantime::parse_duration(value) else { return };
        for (kind, controller) in
            Kind::ALL.into_iter().zip(["helm-controller", "kustomize-controller"])
        {
            if text.contains(controller) {
                self.0[kind as usize] = interval.as_secs().min(u32::MAX.into());
            }
        }
    }
}

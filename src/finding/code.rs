//! The stable name of each kind of finding.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::words::did_you_mean;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "kebab-case", try_from = "String")]
pub(crate) enum Code {
    /// The config cannot be used as it is.
    InvalidConfig,
    /// An object is malformed, or cannot be edited safely.
    InvalidObject,
    /// A wave is not a whole number.
    InvalidWave,
    /// An object is given two waves or two groups.
    ConflictingWave,
    /// A name without a namespace fits several objects.
    AmbiguousMember,
    /// kustomize cannot build a folder.
    BuildFailed,
    /// Objects depend on each other.
    Cycle,
    /// Objects wait for each other through a Kustomization that applies one of them.
    Deadlock,
    /// An object depends on one that does not exist.
    MissingDependency,
    /// An object depends on a name that only the other kind has.
    WrongKind,
    /// A health check names a HelmRelease or Kustomization that it cannot find.
    ImpossibleHealthCheck,
    /// The version of Flux is too old for the gate.
    UnsupportedGate,
    /// A wave waits for an object that a suspended Kustomization holds.
    NeverApplied,
    /// A lock or a generated file is out of date.
    StaleLock,
    /// The plan cannot be written as a lock safely.
    CannotLock,
    /// The config names an object that was not found.
    UnknownMember,
    /// A hand-written dependency is removed, and the waves do not imply it.
    DroppedDependency,
    /// One object is defined more than once.
    DuplicateObject,
    /// Only one side of a dependency has a namespace.
    UnknownNamespace,
    /// Something looks like a wave annotation and is not one.
    MisplacedWave,
    /// Waves order a HelmRelease against a Kustomization, and Flux will not.
    CrossKind,
    /// A dependency turns Ready before its workloads do.
    NotAwaited,
    /// A wave orders the first install but not each commit.
    CrossSource,
    /// Objects depend on a suspended one.
    Suspended,
    /// Objects wait for each other, unless a `readyExpr` lets one go ahead.
    PossibleDeadlock,
    /// Something waits for an object that Flux is told not to create.
    SkippedDependency,
    /// Flux is told not to update a list that the waves change.
    ListNotApplied,
    /// A group has a single wave, which orders nothing.
    LoneWave,
    /// A feature gate of Flux undoes `gate: install`.
    IneffectiveGate,
    /// Under `gate: commit`, upgrades are not ordered.
    UnorderedUpgrade,
    /// A wave makes very long lists.
    WideWave,
    /// A Kustomization may time out before the waves that it waits for are through.
    ShortTimeout,
    /// No order can give an object what it needs.
    UnmetNeed,
    /// Nothing puts the provider of a need first.
    UnorderedNeed,
    /// Nothing is known to provide an API group.
    UnknownProvider,
    /// A line of `provides` or `preinstalled` matches nothing.
    UnmatchedLine,
    /// A health expression is for a kind that its Kustomization never checks.
    UnusedHealthExpression,
    /// A failed health check holds others up until a retry that is far off.
    SlowRetry,
    /// Part of the repository was not read.
    NotRead,
    /// Nothing can give a variable its value.
    UnsetVariable,
    /// A lock would also reach a cluster that was not read.
    UnreadCluster,
    /// An order is lost because clusters share a folder.
    SharedFolder,
}

impl Code {
    /// Whether it is always an error, and so cannot be ignored.
    fn is_always_error(self) -> bool {
        self.is_error()
            && !matches!(
                self,
                Self::MissingDependency | Self::WrongKind | Self::ImpossibleHealthCheck
            )
    }

    pub(super) fn is_error(self) -> bool {
        self <= Self::CannotLock
    }

    pub(crate) fn summary(self) -> String {
        self.to_possible_value()
            .and_then(|value| value.get_help().map(ToString::to_string))
            .unwrap_or_default()
    }

    fn warnings() -> impl Iterator<Item = String> {
        Self::value_variants().iter().filter(|code| !code.is_always_error()).map(Self::to_string)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Users name a code only to ignore it, so this takes the codes of warnings alone.
impl FromStr for Code {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match <Self as ValueEnum>::from_str(text.trim(), true) {
            Ok(code) if code.is_always_error() => {
                Err(format!("`{code}` is an error, and only warnings can be ignored"))
            }
            Ok(code) => Ok(code),
            Err(_) => Err(format!(
                "`{text}` is not the code of a warning; {}",
                did_you_mean(text, Self::warnings())
            )),
        }
    }
}

impl TryFrom<String> for Code {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl schemars::JsonSchema for Code {
    fn schema_name() -> Cow<'static, str> {
        "Warning".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "enum": Self::warnings().collect::<Vec<_>>()})
    }
}

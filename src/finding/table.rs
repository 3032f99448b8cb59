//! Every code, with its policy. The rule behind a code is the file of its name in `rules/`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use serde_with::DeserializeFromStr;

use crate::words::did_you_mean;

/// The severity that a finding has, unless its rule says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    /// It cannot be ignored.
    Error,
    /// An error, or a warning where what it misses may lie in an unread part, or only slows a cluster down.
    Either,
    /// An error that can be ignored like a warning: it may be just what the user means to do.
    Veto,
    Warning,
}

/// Who asks for a rule. Each of the first three also asks for those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    /// The function, which sees one build, and too little to judge more.
    Function,
    /// Every command.
    Cluster,
    /// `check --needs`: what only slows a new cluster down.
    Needs,
    /// `fix`, `lock` and `check`, as they work out what to write.
    Write,
    /// `check --since`, which sees two revisions.
    Change,
}

/// What a finding stops. One that would be there without the waves stops nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stops {
    /// The waves never cause it, or leave the cluster no worse off by it.
    Nothing,
    /// A write, if it is an error.
    AsError,
    /// A write, even as a warning.
    Write,
    /// As an error, every command: it leaves no plan to show.
    Plan,
}

pub(super) struct Row {
    pub(super) level: Level,
    pub(super) scope: Scope,
    pub(super) stops: Stops,
    pub(super) summary: &'static str,
}

macro_rules! codes {
    ($($code:ident $level:ident $scope:ident $stops:ident $summary:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, DeserializeFromStr)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum Code { $($code),* }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$code),*];

            pub(super) fn row(self) -> Row {
                match self {
                    $(Self::$code => Row {
                        level: Level::$level,
                        scope: Scope::$scope,
                        stops: Stops::$stops,
                        summary: $summary,
                    }),*
                }
            }
        }
    };
}

codes! {
    InvalidConfig          Error    Function  Plan     "The config cannot be used as it is"
    InvalidObject          Error    Function  AsError  "An object is malformed, or cannot be edited safely"
    InvalidWave            Error    Function  AsError  "A wave is not a whole number"
    ConflictingWave        Error    Function  AsError  "An object is given two waves or two groups"
    AmbiguousMember        Error    Function  AsError  "A name without a namespace fits several objects"
    BuildFailed            Error    Cluster   AsError  "kustomize cannot build a folder"
    Cycle                  Error    Function  AsError  "Objects depend on each other"
    Deadlock               Error    Cluster   AsError  "Objects wait for each other through a Kustomization that applies one of them"
    MissingDependency      Either   Cluster   Nothing  "An object depends on one that does not exist"
    WrongKind              Either   Cluster   Nothing  "An object depends on a name that only the other kind has"
    ImpossibleHealthCheck  Either   Cluster   Nothing  "A health check names a HelmRelease or Kustomization that it cannot find"
    UnsupportedGate        Error    Cluster   AsError  "The version of Flux is too old for the gate"
    NeverApplied           Error    Cluster   AsError  "A wave waits for an object that a suspended Kustomization holds"
    UnsafeRemoval          Veto     Change    Nothing  "A change makes Flux delete what is meant to stay, or delete in an order that hangs"
    StaleLock              Error    Write     AsError  "A lock or a generated file is out of date"
    CannotLock             Error    Write     AsError  "The plan cannot be written as a lock safely"
    CannotFix              Either   Write     AsError  "A wait cannot be written into its manifest safely"
    UnknownMember          Warning  Function  AsError  "The config names an object that was not found"
    DroppedDependency      Warning  Function  Write    "A hand-written dependency is removed, and the waves do not imply it"
    DuplicateObject        Warning  Function  Nothing  "One object is defined more than once"
    UnknownNamespace       Warning  Function  AsError  "Only one side of a dependency has a namespace"
    MisplacedWave          Warning  Function  AsError  "Something looks like a wave annotation and is not one"
    CrossKind              Warning  Function  AsError  "Waves order a HelmRelease against a Kustomization, and Flux will not"
    NotAwaited             Warning  Function  AsError  "A dependency turns Ready before its workloads do"
    CrossSource            Warning  Function  AsError  "A wave orders the first install but not each commit"
    Suspended              Warning  Function  AsError  "Objects depend on a suspended one"
    PossibleDeadlock       Warning  Function  AsError  "Objects wait for each other, unless a `readyExpr` lets one go ahead"
    SkippedDependency      Warning  Cluster   AsError  "Something waits for an object that Flux is told not to create"
    ListNotApplied         Warning  Cluster   Nothing  "Flux is told not to update a list that the waves change"
    LoneWave               Warning  Cluster   Nothing  "A group has a single wave, which orders nothing"
    IneffectiveGate        Warning  Cluster   AsError  "A feature gate of Flux undoes `gate: install`"
    UnorderedUpgrade       Warning  Function  AsError  "Under `gate: commit`, upgrades are not ordered"
    WideWave               Warning  Function  Plan     "A wave makes very long lists"
    ShortTimeout           Warning  Cluster   AsError  "A Kustomization may time out before the waves that it waits for are through"
    HeldWorkers            Warning  Cluster   Write    "Health checks can hold every worker while what they wait for needs one"
    UnmetNeed              Warning  Cluster   Write    "No order can give an object what it needs"
    UnorderedNeed          Warning  Function  AsError  "Nothing puts the provider of a need first"
    UnknownProvider        Warning  Needs     Nothing  "Nothing is known to provide an API group, or a namespace for Helm's records"
    UnmatchedLine          Warning  Cluster   Nothing  "A line of `provides` or `preinstalled` matches nothing"
    UnusedHealthExpression Warning  Cluster   Nothing  "A health expression is for a kind that its Kustomization never checks"
    SlowRetry              Warning  Needs     Nothing  "A failed health check holds others up until a retry that is far off"
    NotRead                Warning  Cluster   Nothing  "Part of the repository was not read"
    UnsetVariable          Warning  Cluster   Nothing  "Nothing can give a variable its value"
    UnreadCluster          Warning  Write     Write    "A write would also reach a cluster that was not read"
    SharedFolder           Warning  Function  Write    "An order is lost because clusters share a folder"
}

impl Code {
    pub(crate) fn scope(self) -> Scope {
        self.row().scope
    }

    pub(crate) fn summary(self) -> &'static str {
        self.row().summary
    }

    fn warnings() -> impl Iterator<Item = String> {
        Self::ALL.iter().filter(|code| code.row().level != Level::Error).map(Self::to_string)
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
        match Self::ALL.iter().find(|code| code.to_string().eq_ignore_ascii_case(text.trim())) {
            Some(code) if code.row().level == Level::Error => {
                Err(format!("`{code}` is an error, and only warnings can be ignored"))
            }
            Some(code) => Ok(*code),
            None => Err(format!(
                "`{text}` is not the code of a warning; {}",
                did_you_mean(text, Self::warnings())
            )),
        }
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

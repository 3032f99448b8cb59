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

/// When a rule runs. Each of the first three scopes includes those before it.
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

/// What a finding prevents. A finding that the repository has without the waves too prevents nothing.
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

/// Which of a repository's two orders `check` holds a rule against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Judges {
    Applied,
    Wanted,
    Both,
}

/// The two orders of a repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum About {
    /// What Flux gets from the repository as it stands.
    Applied,
    /// The repository without our own lines, and with the dependencies that waves and needs call for.
    Wanted,
}

pub(super) struct Row {
    pub(super) level: Level,
    pub(super) scope: Scope,
    pub(super) stops: Stops,
    pub(super) judges: Judges,
    pub(super) summary: &'static str,
}

macro_rules! codes {
    ($($code:ident $level:ident $scope:ident $stops:ident $judges:ident $summary:literal)*) => {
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
                        judges: Judges::$judges,
                        summary: $summary,
                    }),*
                }
            }
        }
    };
}

codes! {
    InvalidConfig          Error    Function  Plan     Wanted   "The config cannot be used as it is"
    InvalidObject          Error    Function  AsError  Applied  "An object is malformed, or cannot be edited safely"
    InvalidWave            Error    Function  AsError  Wanted   "A wave is not a whole number"
    ConflictingWave        Error    Function  AsError  Wanted   "An object is given two waves or two groups"
    AmbiguousMember        Error    Function  AsError  Wanted   "A name without a namespace fits several objects"
    BuildFailed            Error    Cluster   AsError  Applied  "kustomize cannot build a folder"
    Cycle                  Error    Function  AsError  Both     "Objects depend on each other"
    Deadlock               Error    Cluster   AsError  Both     "Objects wait for each other through a Kustomization that applies one of them"
    MissingDependency      Either   Cluster   Nothing  Applied  "An object depends on one that does not exist"
    WrongKind              Either   Cluster   Nothing  Applied  "An object depends on a name that only the other kind has"
    ImpossibleHealthCheck  Either   Cluster   Nothing  Applied  "A health check names an object that it cannot find"
    NeverReady             Either   Cluster   Nothing  Applied  "Flux can never bring an object to Ready, for a reason in its own manifests"
    UnsupportedGate        Error    Cluster   AsError  Wanted   "The version of Flux is too old for the gate"
    NeverApplied           Error    Cluster   AsError  Wanted   "A wave waits for an object that a suspended Kustomization holds"
    UnsafeRemoval          Veto     Change    Nothing  Applied  "A change makes Flux delete what is meant to stay, or delete in an order that hangs"
    StaleLock              Error    Write     AsError  Wanted   "A lock or a generated file is out of date"
    CannotLock             Error    Write     AsError  Wanted   "The plan cannot be written as a lock safely"
    CannotFix              Either   Write     AsError  Wanted   "A dependency or a health check cannot be written into its manifest safely"
    UnknownMember          Warning  Function  AsError  Wanted   "The config names an object that was not found"
    UnwrittenWave          Warning  Cluster   Nothing  Applied  "Flux does not get the order of the waves"
    DroppedDependency      Warning  Function  Write    Wanted   "A hand-written dependency is removed, and the waves do not imply it"
    DuplicateObject        Warning  Function  Nothing  Applied  "One object is defined more than once"
    UnknownNamespace       Warning  Function  AsError  Wanted   "Only one side of a dependency has a namespace"
    MisplacedWave          Warning  Function  AsError  Wanted   "Something looks like a wave annotation and is not one"
    CrossKind              Warning  Function  AsError  Wanted   "Waves order a HelmRelease against a Kustomization, and Flux will not"
    NotAwaited             Warning  Function  AsError  Both     "A dependency turns Ready before its workloads do"
    CrossSource            Warning  Function  AsError  Wanted   "A wave orders the first install but not each commit"
    Suspended              Warning  Function  AsError  Both     "Objects depend on a suspended one"
    PossibleDeadlock       Warning  Function  AsError  Both     "Objects wait for each other, unless a `readyExpr` lets one go ahead"
    SkippedDependency      Warning  Cluster   AsError  Both     "Something waits for an object that Flux is told not to create"
    ListNotApplied         Warning  Cluster   Nothing  Wanted   "Flux is told not to update an object whose dependencies the waves change"
    LoneWave               Warning  Cluster   Nothing  Wanted   "A group has a single wave, which orders nothing"
    IneffectiveGate        Warning  Cluster   AsError  Wanted   "A feature gate or an old API version undoes `gate: install`"
    UnorderedUpgrade       Warning  Function  AsError  Wanted   "Under `gate: commit`, upgrades are not ordered"
    WideWave               Warning  Function  Plan     Wanted   "A wave gives objects very many dependencies"
    ShortTimeout           Warning  Cluster   AsError  Both     "A Kustomization may time out before the waves that it waits for are through"
    HeldWorkers            Warning  Cluster   Write    Both     "Health checks can hold every worker while what they wait for needs one"
    UnmetNeed              Warning  Cluster   Write    Both     "No order can give an object what it needs"
    UnorderedNeed          Warning  Function  AsError  Applied  "Nothing puts the provider of a need first"
    UnknownProvider        Warning  Needs     Nothing  Applied  "Nothing is known to provide an API group, or a namespace for Helm's records"
    UnmatchedLine          Warning  Cluster   Nothing  Applied  "A line of `provides` or `preinstalled` matches nothing"
    UnusedHealthExpression Warning  Cluster   Nothing  Applied  "A health expression or a health check never runs"
    SlowRetry              Warning  Needs     Nothing  Applied  "A failed health check holds others up until a retry that is far off"
    NeedlessDependency     Warning  Needs     Nothing  Applied  "A hand-written dependency meets no need"
    NotRead                Warning  Cluster   Nothing  Applied  "Part of the repository was not read"
    UnsetVariable          Warning  Cluster   Nothing  Applied  "Nothing can give a variable its value"
    UnreadCluster          Warning  Write     Write    Wanted   "A write would also reach a cluster that was not read"
    SharedFolder           Warning  Write     Write    Wanted   "An order is lost because clusters share a folder"
}

impl Code {
    pub(crate) fn scope(self) -> Scope {
        self.row().scope
    }

    pub(crate) fn judges(self, order: About) -> bool {
        match self.row().judges {
            Judges::Applied => order == About::Applied,
            Judges::Wanted => order == About::Wanted,
            Judges::Both => true,
        }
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

//! One object that Flux applies, with its variables substituted and its place in the source.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::Node;
use rayon::prelude::*;

use super::destination::Destination;
use super::job::Job;
use super::origin::{Origin, Origins};
use super::renderer::Attempt;
use crate::build::{Built, Failure};
use crate::manifest::{Document, Header, Id, Kind, KubeConfig, read};
use crate::secret::may_hold_secret;
use crate::site::Site;
use crate::substitute::{Expansion, Names, Substitution, Unexpandable};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// An object of any kind that Flux applies. It prints as `Kind namespace/name`.
#[derive(Debug)]
pub struct Resource {
    /// What applies it, or `None` if it is in the bootstrap folder and so exists from the start.
    pub applier: Option<Id>,
    /// The cluster that it lands in.
    pub destination: Destination,
    /// Set for a HelmRelease or a Kustomization.
    pub id: Option<Id>,
    /// The same before substitution, which is when patches see it.
    pub raw_id: Option<Id>,
    /// Where its name is written in the file that it came from.
    pub site: Site,
    /// The manifest that it was built from. A generated object has none, nor has one whose manifest
    /// is not certain.
    pub origin: Option<Origin>,
    /// Whether it lets Flux substitute in it, if Flux does in its build.
    pub allows_substitution: bool,
    /// The variables in it that certainly have no value and no default.
    pub unset: Names,
    /// Worked out for a HelmRelease or a Kustomization only.
    pub guessed: GuessedVariables,
    /// Whether a `${NAME}` that is left in it may be a variable with no known value.
    pub(crate) has_open_variables: bool,
    raw: Arc<Document>,
    pub(super) substituted: Arc<Document>,
    /// The values in it that came from `--var`, and may be a Secret's.
    pub(crate) secrets: Vec<String>,
}

/// The variables for which the default was used although the cluster may have a value, by where
/// they stand.
#[derive(Debug, Default)]
pub struct GuessedVariables {
    /// In its name or its namespace.
    pub in_id: Names,
    /// In the fields of a Kustomization that decide which objects it builds, and their names.
    pub(super) in_build: Names,
    /// In each value of its `postBuild.substitute`.
    pub(super) in_variables: BTreeMap<String, Names>,
}

impl Resource {
    /// The object as Flux applies it. It may be a Secret, or [hold a secret](Self::has_secret_variables).
    pub fn item(&self) -> Node<'_> {
        self.substituted.item()
    }

    /// The object before substitution.
    pub fn raw_item(&self) -> Node<'_> {
        self.raw.item()
    }

    /// The text of the object before substitution.
    pub fn raw_text(&self) -> &str {
        self.raw.text()
    }

    /// Its group, kind, namespace and name.
    pub fn header(&self) -> Header<'_> {
        self.substituted.header()
    }

    /// Whether it holds a value from `--var` that may be a Secret's. A message should then quote
    /// nothing of it but names.
    pub fn has_secret_variables(&self) -> bool {
        !self.secrets.is_empty()
    }

    /// The summary of an object that a chart renders. Other objects have none.
    pub fn summary(&self) -> Option<Node<'_>> {
        self.item().get("summary").filter(|_| self.is_of_a_chart())
    }

    /// The cluster that a HelmRelease or a Kustomization applies to.
    pub fn works_on(&self) -> Destination {
        let kube_config: Option<KubeConfig> = read(self.item().at(&["spec", "kubeConfig"]));
        self.destination.through(kube_config.as_ref(), self.header().namespace)
    }

    /// Whether a chart renders it. Its values are then not known.
    pub fn is_of_a_chart(&self) -> bool {
        self.applier.as_ref().is_some_and(|id| id.kind == Kind::HelmRelease)
    }

    /// The summary of an object that the chart of `release` renders.
    pub(crate) fn summary_in_chart(text: &str, release: &Self) -> Option<Arc<Self>> {
        Some(Arc::new(Self { id: None, ..Self::in_chart(text, release)? }))
    }

    /// An object that the chart of `release` renders.
    pub(crate) fn in_chart(text: &str, release: &Self) -> Option<Self> {
        let (applier, destination) = (release.id.clone(), release.works_on());
        Some(Self { applier, destination, ..Self::made_by(release, text)? })
    }

    /// An object that the ResourceSet or the release `maker` makes.
    pub(super) fn made_by(maker: &Self, text: &str) -> Option<Self> {
        Some(Self {
            applier: maker.applier.clone(),
            destination: maker.destination.clone(),
            has_open_variables: maker.has_open_variables,
            secrets: maker.secrets.clone(),
            ..Self::from_outside(text, &maker.site)?
        })
    }

    /// An object that no build gives.
    pub(super) fn from_outside(text: &str, site: &Site) -> Option<Self> {
        let document = Document::parse(text).ok()??;
        let id = Id::of(document.item());
        Some(Self {
            applier: None,
            destination: Destination::default(),
            id,
            raw_id: None,
            site: site.clone(),
            origin: None,
            allows_substitution: false,
            unset: Names::new(),
            guessed: GuessedVariables::default(),
            has_open_variables: false,
            raw: Arc::clone(&document),
            substituted: document,
            secrets: Vec::new(),
        })
    }

    pub(super) fn all_of(job: &Job, attempt: &Attempt) -> Result<Vec<Arc<Self>>, Failure> {
        let (objects, tree) = attempt.result.as_ref().map_err(Failure::clone)?;
        let origins = Origins::of(objects, tree, &job.recipe.folder);
        let outcomes: Vec<_> = objects
            .par_iter()
            .with_min_len(16)
            .map(|built| Self::of(built, job, &origins))
            .collect();
        // Of several failures, it has to be the first in every run.
        outcomes.into_iter().flatten_ok().map_ok(Arc::new).collect()
    }

    /// An empty document makes none.
    fn of(built: &Built, job: &Job, origins: &Origins<'_>) -> Result<Option<Self>, Failure> {
        let Some(raw) = Document::parse(&built.text).map_err(Failure::new)? else {
            return Ok(None);
        };
        let (origin, site) = origins.find(built);
        let allows_substitution = ["labels", "annotations"]
            .iter()
            .all(|field| raw.item().text_at(&["metadata", field, SWITCH]) != Some("disabled"));
        let substitution =
            if allows_substitution { &job.substitution } else { &Substitution::default() };
        let (substituted, expansion) =
            substitute(&raw, substitution).map_err(|failure| failure.at(site.clone()))?;
        let (raw_id, id) = (Id::of(raw.item()), Id::of(substituted.item()));
        let guessed = match (&raw_id, &id) {
            (None, _) => GuessedVariables::default(),
            (Some(_), Some(_)) => GuessedVariables::of(raw.item(), substitution, &job.guessed),
            (Some(raw_id), None) => {
                return Err(Failure::new(format!("substitution leaves {raw_id} without a name")));
            }
        };
        Ok(Some(Self {
            applier: job.applier(),
            destination: job.destination.clone(),
            id: id.filter(|_| raw_id.is_some()),
            raw_id,
            site,
            origin,
            allows_substitution,
            has_open_variables: expansion.has_unknown,
            unset: expansion.unset,
            guessed,
            raw,
            substituted,
            secrets: [expansion.secrets, job.recipe.secrets.clone()].concat(),
        }))
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Header { kind, namespace, name, .. } = self.header();
        let slash = if namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{kind} {namespace}{slash}{name}")
    }
}

fn substitute(
    raw: &Arc<Document>,
    substitution: &Substitution,
) -> Result<(Arc<Document>, Expansion), Failure> {
    if let Some(key) = substitution.invalid_name() {
        return Err(Failure::new(format!(
            "its `postBuild` gets the key `{key}`, and Flux takes only letters, digits and `_` for \
             the name of a variable; rename it, or move it to an object of its own"
        )));
    }
    let Header { kind, name, .. } = raw.header();
    let is_secret = || may_hold_secret(raw.text());
    let mut expansion = substitution.expand(raw.text()).map_err(|fault| {
        let Unexpandable::Malformed(expression) = fault else {
            return Failure::new(format!("substitution adds over the limit of 4 MiB to a {kind}"));
        };
        let expression = if is_secret() { "${...}" } else { &expression };
        Failure::new(format!(
            "Flux cannot parse `{expression}` in {kind} {name}; write `$$` for a plain dollar sign, \
             or annotate the object with `{SWITCH}: disabled`"
        ))
    })?;
    // What only looks like a variable may be part of a password.
    if !expansion.unset.is_empty() && is_secret() {
        let is_usual =
            |name: &String| name.chars().all(|next| next.is_ascii_uppercase() || next == '_');
        let shown = |name: String| if is_usual(&name) { name } else { "...".to_owned() };
        expansion.unset = expansion.unset.into_iter().map(shown).collect();
    }
    if expansion.text == raw.text() {
        return Ok((Arc::clone(raw), expansion));
    }
    match Document::parse(&expansion.text).ok().flatten() {
        Some(document) => Ok((document, expansion)),
        // The cluster may override the default that breaks it. Only releases and Kustomizations
        // have to be exact.
        None if Kind::of_item(raw.item()).is_none() => Ok((Arc::clone(raw), expansion)),
        None => Err(Failure::new(format!(
            "{kind} {name} is not YAML after substitution; put its variables in quotes"
        ))),
    }
}

impl GuessedVariables {
    fn of(raw: Node<'_>, substitution: &Substitution, inherited: &Names) -> Self {
        let in_node = |node: Node<'_>| {
            let texts = node.text().into_iter().chain(node.items().filter_map(Node::text));
            let expansions = texts.filter_map(|text| substitution.expand(text).ok());
            expansions.flat_map(|expansion| expansion.guessed).collect::<Names>()
        };
        let in_fields = |parent: &str, fields: &[&str]| {
            let nodes = fields.iter().filter_map(|field| raw.at(&[parent, field]));
            nodes.flat_map(in_node).chain(inherited.iter().cloned()).collect()
        };
        let variables = raw.at(&["spec", "postBuild", "substitute"]).map(Node::entries);
        let variables = variables.unwrap_or_default().into_iter();
        let naming = ["path", "components", "targetNamespace", "namePrefix", "nameSuffix"];
        Self {
            in_id: in_fields("metadata", &["name", "namespace"]),
            in_build: in_fields("spec", &naming),
            in_variables: variables
                .filter_map(|(name, value)| Some((name.text()?.to_owned(), in_node(value))))
                .collect(),
        }
    }
}

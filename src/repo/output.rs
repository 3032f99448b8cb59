//! What one build applies: every object, with its variables substituted and its place in the source.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream};

use super::Tree;
use super::build::{Built, Failure};
use super::job::Job;
use super::origin::{Origin, Origins, relocate};
use super::substitute::{Expansion, Malformed, Mode, Names, Substitution, hide, variables_in};
use crate::finding::{Code, Finding, Site};
use crate::flux::{self, Id, Object};
use crate::words::some_of;

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Debug, Default)]
pub(crate) struct Output {
    /// The folder of the repository that was built. An artifact can piece one together that has none.
    pub(crate) folder: Option<String>,
    /// Objects of every kind.
    pub(crate) resources: Vec<Arc<Resource>>,
    /// The HelmReleases and Kustomizations among them.
    pub(crate) manifests: Vec<Arc<Manifest>>,
    pub(super) findings: Vec<Finding>,
}

#[derive(Debug)]
pub(crate) struct Resource {
    /// Before substitution, which is when patches see it.
    pub(crate) raw_text: Arc<str>,
    /// After substitution. It may hold the value of a Secret, so no message quotes it.
    stream: Arc<Stream>,
    pub(crate) site: Site,
}

/// A HelmRelease or a Kustomization in a build.
#[derive(Debug)]
pub(crate) struct Manifest {
    pub(crate) resource: Arc<Resource>,
    /// Its id before substitution.
    pub(crate) raw_id: Id,
    pub(crate) object: Object,
    pub(crate) origin: Option<Origin>,
    /// Whether Flux substitutes in it, if it does in its build.
    pub(crate) is_substituted: bool,
    pub(crate) guesses: Guesses,
}

/// The variables whose defaults stand in for values that may be in the cluster, by where they went.
#[derive(Debug, Default)]
pub(crate) struct Guesses {
    pub(crate) in_id: Names,
    /// In the fields of a Kustomization that decide which objects it builds, and their names.
    pub(super) in_build: Names,
    /// In each value of its `postBuild.substitute`.
    pub(super) in_variables: BTreeMap<String, Names>,
}

impl Resource {
    pub(crate) fn item(&self) -> Node<'_> {
        self.stream.documents().next().expect("an empty document makes no resource")
    }
}

impl Output {
    pub(super) fn read(
        objects: &[Built],
        job: &Job,
        tree: &Tree,
        wave_keys: &[String],
    ) -> Result<Self, Failure> {
        let mut output = Self { folder: tree.home_of(&job.target.folder), ..Self::default() };
        let mut origins = Origins::new(tree, &job.target.folder, wave_keys);
        let mut unset = Vec::new();
        for built in objects {
            let raw = parse(&built.text).map_err(Failure::new)?;
            let Some(raw_item) = raw.documents().next() else { continue };
            let (origin, site) = origins.find(built, raw_item);
            let is_substituted = ["labels", "annotations"]
                .iter()
                .all(|field| raw_item.text_at(&["metadata", field, SWITCH]) != Some("disabled"));
            let off = Substitution::default();
            let substitution = if is_substituted { &job.substitution } else { &off };
            let (stream, expansion) =
                substitute(&raw, substitution).map_err(|failure| failure.at(site.clone()))?;
            unset.extend(expansion.unset.into_iter().map(|name| (name, site.clone())));
            let resource = Arc::new(Resource { raw_text: Arc::clone(&built.text), stream, site });
            output.resources.push(Arc::clone(&resource));

            let mut raw_findings = Vec::new();
            let Some(raw_object) = flux::read_object(raw_item, wave_keys, &mut raw_findings) else {
                continue;
            };
            let mut findings = Vec::new();
            let Some(mut object) = flux::read_object(resource.item(), wave_keys, &mut findings)
            else {
                return Err(Failure::new(format!(
                    "substitution leaves {} without a name",
                    raw_object.id
                )));
            };
            // Substitution turns a wave of "${N}" into a bare number, which the API server rejects.
            if object.marks.waves.len() > raw_object.marks.waves.len() {
                findings = raw_findings;
            }
            for finding in &mut findings {
                finding.message = hide(&finding.message, substitution.secrets());
            }
            relocate(origin.as_ref(), &resource.site, &raw_object, &mut object, &mut findings);
            output.findings.append(&mut findings);
            if substitution.mode == Mode::Off {
                output.findings.extend(never_substituted(&object, job));
            }
            output.manifests.push(Arc::new(Manifest {
                resource,
                raw_id: raw_object.id,
                object,
                origin,
                is_substituted,
                guesses: Guesses::of(raw_item, substitution, &job.guessed),
            }));
        }
        output.findings.extend(never_set(&unset, job));
        Ok(output)
    }
}

fn parse(text: &str) -> Result<Arc<Stream>, krm_fn::ParseError> {
    Stream::parse(Source::new("the output of kustomize", text), &Fields::all()).map(Arc::new)
}

fn substitute(
    raw: &Arc<Stream>,
    substitution: &Substitution,
) -> Result<(Arc<Stream>, Expansion), Failure> {
    let item = raw.documents().next();
    let text = |path: &[&str]| item.and_then(|item| item.text_at(path)).unwrap_or_default();
    let (kind, name) = (text(&["kind"]), text(&["metadata", "name"]));
    let expansion = substitution.expand(raw.source().text()).map_err(|Malformed(expression)| {
        let expression = if kind == "Secret" { "${...}" } else { &expression };
        Failure::new(format!(
            "Flux cannot parse `{expression}` in {kind} {name}; write `$$` for a plain dollar sign, \
             or annotate the object with `{SWITCH}: disabled`"
        ))
    })?;
    if expansion.text == raw.source().text() {
        return Ok((Arc::clone(raw), expansion));
    }
    match parse(&expansion.text).ok().filter(|stream| stream.documents().next().is_some()) {
        Some(stream) => Ok((stream, expansion)),
        // The fault may lie in a default that the cluster overrides, and no order rests on it.
        None if item.and_then(flux::kind_of).is_none() => Ok((Arc::clone(raw), expansion)),
        None => Err(Failure::new(format!(
            "{kind} {name} is not YAML after substitution; put its variables in quotes"
        ))),
    }
}

impl Guesses {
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

/// `unset-variable`, for a name or an entry that Flux will take as it is written.
fn never_substituted(object: &Object, job: &Job) -> Option<Finding> {
    let owner = job.owner.as_ref()?;
    let ids = object.depends_on.iter().map(|entry| (&entry.target, &entry.site));
    let (id, site) = ids.chain([(&object.id, &object.site)]).find(|(id, _)| id.is_unresolved())?;
    let message = format!(
        "{} holds the variable {}, and {owner} substitutes nothing in it",
        object.id,
        variables_in(&id.path()).join(", "),
    );
    let help = "give the Kustomization a `postBuild` that sets it, and leave substitution on for the object";
    Some(Finding::new(Code::UnsetVariable, message, help).on(object).at(site).preexisting(true))
}

/// `unset-variable`, once for a build.
fn never_set(unset: &[(String, Site)], job: &Job) -> Option<Finding> {
    let sites = unset.iter().map(|(_, site)| site);
    let site = sites.min_by_key(|site| site.file().is_none())?;
    let message = format!(
        "nothing sets {} for {}\nthat fails the build from kustomize-controller 1.9, and leaves a blank before it",
        some_of(unset.iter().map(|(name, _)| format!("${{{name}}}")).unique()),
        job.owner.as_ref()?,
    );
    let help = "set it in `postBuild`, give it a default, or write `$$` for a plain dollar sign";
    Some(Finding::new(Code::UnsetVariable, message, help).at(site).preexisting(true))
}

//! What a release needs and makes where its chart was not rendered: by the names in its values, and by
//! what is known of the chart.

use flux_render::Values;
use flux_render::manifest::ReleaseSpec;
use krm_fn::{Fields, Source, Stream, Value};

use super::chart_identity::chart_of;
use super::chart_objects::{self, Role};
use super::inventory::{Basis, Demand, Inventory, Moment, Provision};
use super::known_chart::turns_on;
use super::need::Consequence;
use super::pods::texts_at;
use super::surroundings::Surroundings;
use super::values::Named;
use crate::model::{Id, Requirement, Resource};

impl<'a> Inventory<'a> {
    pub(super) fn read_unread_chart(
        &mut self,
        (id, release): (&'a Id, &'a Resource),
        spec: &ReleaseSpec,
        around: &Surroundings<'a>,
    ) {
        let values = Values::of(release, &around.neighbours);
        let (name, namespace) = spec.helm_names(id);
        let demand = |requirement| Demand {
            cluster: release.works_on(),
            is_of_an_unread_chart: true,
            ..Demand::new(release, requirement, Moment::Ready(id))
        };
        let of_a_pod = |object| Demand { consequence: Consequence::Delay, ..demand(object) };

        let (chart, url, _) = chart_of(spec, &id.namespace, &around.neighbours);
        for row in chart_objects::of(&chart, &url)
            .filter(|row| turns_on(&row.switch, &values, release) == Some(true))
        {
            match &row.role {
                Role::Uses(group @ Requirement::Api { .. }) => self.demand(demand(group.clone())),
                Role::Uses(driver) => self.demand(of_a_pod(driver.clone())),
                // Values can hold whole objects, of any kind.
                Role::UsesAtMost(_)
                    if !values.is_complete || values.merged.to_string().contains("apiVersion") => {}
                Role::UsesAtMost(groups) => self.uses_at_most.push((id, groups)),
                Role::HasNoPods => self.without_pods.push(id),
                Role::Makes(object) => {
                    let made =
                        object.made_with(&values).into_iter().filter(Requirement::is_complete);
                    self.provisions
                        .extend(made.map(|own| Provision::once_ready(release, own, Basis::Known)));
                }
            }
        }
        // A project that ships its CRDs as a chart of their own needs them for the rest.
        for crds in around.charts_of_crds_for(&chart) {
            let running = Requirement::Release(crds.id.iter().map(Id::path).collect());
            self.provisions.push(Provision::once_ready(crds, running.clone(), Basis::Known));
            self.demand(demand(running));
        }

        let Named { mut objects, hosts, possible_claims } =
            Named::in_values(&with_patches(values.merged, release), &name, &namespace);
        for claim in possible_claims {
            let pod = Requirement::Consumer(format!("{namespace}/{claim}"));
            self.provisions.push(Provision {
                moment: Moment::Start(id),
                ..Provision::once_ready(release, pod, Basis::Guessed)
            });
        }
        for host in hosts.iter().filter(|_| release.works_on().is_home()) {
            let Some(server) = around.databases().serving(host) else { continue };
            let service = Requirement::object("Service", &host.namespace, &host.name);
            let moment = server.id.as_ref().map_or(Moment::running(server), Moment::Ready);
            self.provisions.push(Provision {
                moment,
                ..Provision::once_ready(server, service.clone(), Basis::Known)
            });
            objects.push(service);
        }

        for object in objects.into_iter().filter(|_| !spec.install.disable_wait) {
            self.demand(of_a_pod(object));
        }
    }
}

/// What a chart has no value for, such as a device for its pods, is patched in after the render.
fn with_patches(values: Value, release: &Resource) -> Value {
    let texts = texts_at(release.item(), "spec.postRenderers.kustomize.patches.patch");
    let patches = texts.into_iter().filter_map(|text| {
        let stream = Stream::parse(Source::new("patch", text), &Fields::all()).ok()?;
        Value::copy_of(stream.documents().next()?).ok()
    });
    Value::List(patches.chain([values]).collect())
}

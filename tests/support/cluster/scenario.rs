//! One Git repository and one namespace in a running cluster, laid out as `flux bootstrap` does.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use serde_json::{Value, json};

use super::manifests::{Manifest, deployment, kustomization, object, write_chart};
use super::{Cluster, Live, RECORDED, Record, Step, kubelet};
use crate::support::daemon::{Daemon, eventually};
use crate::support::{Folder, Run, run};

const SOURCE: &str = "GitRepository/flux-system";

pub(crate) struct Scenario {
    controllers: OnceLock<Vec<Daemon>>,
    cluster: Arc<Cluster>,
    /// Also its namespace. Further namespaces start with this and a hyphen.
    pub(crate) name: String,
    /// The work tree. Flux is bootstrapped from its folder `cluster`.
    pub(crate) folder: Folder,
    url: String,
    remote: PathBuf,
}

impl Cluster {
    /// `name` is a word that no other scenario of the suite uses.
    pub(crate) fn scenario(self: &Arc<Self>, name: &str) -> Scenario {
        assert!(!name.contains('-'), "a hyphen would put {name} inside another scenario");
        let (url, remote) = self.git.create_git(name);
        let folder = Folder::new();
        folder.git("init --initial-branch main");
        let scenario = Scenario {
            controllers: OnceLock::new(),
            cluster: Arc::clone(self),
            name: name.into(),
            folder,
            url,
            remote,
        };
        scenario.add("cluster", [scenario.source(), Scenario::root()]);
        scenario
    }
}

impl Drop for Scenario {
    /// What is stuck would go on retrying, at the cost of the scenarios that share its controllers.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let record = self.watch_for("there is a record", |_| true);
            let stuck = record.objects().filter(|own| own.is_orderable() && !own.is_ready());
            self.patch(stuck, &json!({"spec": {"suspend": true}}));
        }
    }
}

/// Writing the repository.
impl Scenario {
    /// The GitRepository that `cluster` starts with.
    pub(crate) fn source(&self) -> Manifest {
        object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system")
            .spec(&format!("interval: 1h, url: '{}', ref: {{branch: main}}", self.url))
    }

    /// The Kustomization that `cluster` starts with, which applies that folder.
    pub(crate) fn root() -> Manifest {
        kustomization("flux-system").spec("path: ./cluster")
    }

    /// Writes manifests into `folder`, over any of the same kind and name, and lists them in its
    /// kustomization file.
    pub(crate) fn add(&self, folder: &str, manifests: impl IntoIterator<Item = Manifest>) {
        let listing = format!("{folder}/kustomization.yaml");
        for manifest in manifests {
            if !self.folder.path(&listing).exists() {
                self.folder.write(&listing, "resources:\n");
            }
            let file = manifest.file_name();
            let path = format!("{folder}/{file}");
            if !self.folder.path(&path).exists() {
                self.folder.replace(&listing, "resources:\n", &format!("resources:\n  - {file}\n"));
            }
            self.folder.write(&path, manifest.or_in(&self.name).yaml());
        }
    }

    /// Undoes `add`.
    pub(crate) fn remove(&self, folder: &str, manifest: &Manifest) {
        let (listing, file) = (format!("{folder}/kustomization.yaml"), manifest.file_name());
        self.folder.replace(&listing, &format!("  - {file}\n"), "");
        std::fs::remove_file(self.folder.path(&format!("{folder}/{file}"))).unwrap();
    }

    /// Writes `charts/NAME`, for `release_of`.
    pub(crate) fn add_chart(&self, name: &str, templates: &[Manifest]) {
        write_chart(&self.folder, &format!("charts/{name}"), "1.0.0", templates);
    }

    /// Gives a chart a CRD in its folder `crds`, which Helm applies before it renders anything.
    pub(crate) fn add_crd_to_chart(&self, name: &str, crd: &Manifest) {
        self.folder.write(&format!("charts/{name}/crds/all.yaml"), crd.yaml());
    }

    /// Writes the chart that `release` installs.
    pub(crate) fn add_app_chart(&self) {
        self.add_chart("app", &[deployment("{{ .Release.Name }}", "{{ .Values.image }}")]);
    }

    /// Writes `syncwaves.yaml`, with more fields of `spec` in flow style.
    pub(crate) fn configure(&self, fields: &str) {
        self.folder
            .write("syncwaves.yaml", format!("spec: {{clusters: [{{path: cluster}}], {fields}}}"));
    }

    /// Writes the order with `lock` or with `fix`.
    #[track_caller]
    pub(crate) fn order_with(&self, command: &str) {
        if command == "fix" {
            self.folder.rewrite_in_block_style();
        }
        self.run(&format!("syncwaves {command} cluster")).ok();
    }

    /// Runs a command line in the work tree, with this cluster as the only one that it knows.
    pub(crate) fn run(&self, line: &str) -> Run {
        run(self.cluster.api.command(line).current_dir(self.folder.path("")), "")
    }
}

/// Handing it to Flux.
impl Scenario {
    /// Pushes the first commit, and starts Flux on it.
    pub(crate) fn bootstrap(&self) {
        self.bootstrap_source();
        self.controllers.get_or_init(|| self.cluster.start_controllers_in(&self.name));
        self.apply("cluster/flux-system.kustomization.yaml");
    }

    /// Pushes the first commit, and returns the GitRepository once it has an artifact. Nothing is
    /// applied from that.
    pub(crate) fn bootstrap_source(&self) -> Live {
        self.commit_and_push();
        self.cluster.client.create("/api/v1/namespaces", &json!({"metadata": {"name": self.name}}));
        self.apply("cluster/flux-system.gitrepository.yaml");
        self.wait_for_artifact()
    }

    /// Pushes a further commit, and tells Flux as a webhook would.
    pub(crate) fn push(&self) {
        self.commit_and_push();
        let source = self.record().get(SOURCE).expect("bootstrap comes before push").clone();
        self.request_reconciliation(&[&source], &self.commit());
        self.wait_for_artifact();
    }

    /// Lets a Deployment with the image `SLOW` turn ready, once it exists.
    pub(crate) fn finish_rollout(&self, name: &str) {
        let path = format!("/apis/apps/v1/namespaces/{}/deployments/{name}", self.name);
        let client = &self.cluster.client;
        eventually("the Deployment exists", || client.get(&path).is_some());
        kubelet::end_rollout(client, &client.get(&path).unwrap(), true);
    }

    /// Makes an object reconcile now, as its interval would later, and waits until it has.
    #[track_caller]
    pub(crate) fn reconcile(&self, id: &str) -> Record {
        let object = self.record().get(id).expect("the object exists").clone();
        let token = format!("after-{}", object.version());
        self.request_reconciliation(&[&object], &token);
        self.wait_until("the object has reconciled", |record| {
            record.all(&[id], |object| object.text("/status/lastHandledReconcileAt") == token)
        })
    }

    fn commit_and_push(&self) {
        self.folder.git("add --all");
        self.folder.git("commit --allow-empty --message change");
        self.folder.git(&format!("push {} main", self.remote.display()));
    }

    pub(crate) fn commit(&self) -> String {
        self.folder.git("rev-parse HEAD").trim().to_owned()
    }

    /// Applies a file of the work tree by hand.
    pub(crate) fn apply(&self, file: &str) {
        let line =
            "kubectl apply --server-side --field-manager kustomize-controller --validate=false";
        self.run(&format!("{line} --filename {file}")).ok();
    }

    fn request_reconciliation(&self, objects: &[&Live], token: &str) {
        let annotations = json!({"reconcile.fluxcd.io/requestedAt": token});
        self.patch(objects.iter().copied(), &json!({"metadata": {"annotations": annotations}}));
    }

    pub(super) fn patch<'a>(&self, objects: impl IntoIterator<Item = &'a Live>, patch: &Value) {
        objects.into_iter().for_each(|object| self.cluster.client.patch(&object.path(), patch));
    }
}

/// Watching what Flux does.
impl Scenario {
    /// All that has happened up to now.
    pub(crate) fn record(&self) -> Record {
        let known = self.watch_for("there is a record", |_| true);
        let namespaces = known.objects().map(Live::namespace).chain([self.name.as_str()]).unique();
        // The watches lag, each by its own amount. A list says how far they have to get.
        let list = |(namespace, (group, version, plural))| {
            let path = format!("/apis/{group}/{version}/namespaces/{namespace}/{plural}");
            self.cluster.client.list(&path)
        };
        let own = namespaces.cartesian_product(RECORDED).flat_map(list).collect_vec();
        self.watch_for("the watches catch up", |record| {
            own.iter().all(|object| record.has_seen(object))
        })
    }

    /// The image that a Deployment has in the cluster.
    pub(crate) fn image_of(&self, name: &str) -> String {
        let image = "jsonpath={.spec.template.spec.containers[0].image}";
        self.run(&format!("kubectl get deployment/{name} -n {} -o {image}", self.name)).ok()
    }

    /// Returns the record as soon as `holds` is true of it. It has to stay true for a moment.
    #[track_caller]
    pub(crate) fn wait_until(&self, what: &str, holds: impl Fn(&Record) -> bool) -> Record {
        loop {
            self.watch_for(what, &holds);
            let record = self.record();
            if holds(&record) {
                return record;
            }
        }
    }

    /// Waits until every Kustomization has applied the last commit, and every release is Ready.
    #[track_caller]
    pub(crate) fn wait_until_ready(&self) -> Record {
        let commit = self.commit();
        let is_done = |object: &Live| object.is_ready_at(&commit);
        self.wait_until("everything is Ready", |record| {
            record.get("flux-system").is_some()
                && record.objects().filter(|object| object.is_orderable()).all(is_done)
        })
    }

    /// Waits until nothing can get any further, however often Flux retries.
    ///
    /// The proof is a round in which each object that is not Ready reconciles once more, from start
    /// to end, and nothing is created, starts or turns Ready. The next round would then meet the
    /// same cluster. A health check that cannot pass takes its whole `timeout`, so set that to
    /// Flux's minimum of 30s.
    #[track_caller]
    pub(crate) fn settle(&self) -> Record {
        let is_pending =
            |object: &&Live| object.is_orderable() && !object.is_ready() && !object.is_suspended();
        let is_being_fetched = |source: &Live| {
            let is_judged = matches!(source.condition("Ready", "status"), "True" | "False");
            !source.is_orderable() && !source.is_suspended() && !is_judged
        };
        let progress = |record: &Record| {
            record.events.iter().filter(|event| event.step != Step::Failed).count()
        };
        loop {
            let before = self.watch_for("no reconciliation is under way", |record| {
                let mut pending = record.objects().filter(is_pending);
                record.get("flux-system").is_some()
                    && pending.all(|object| object.condition("Ready", "status") == "False")
                    && !record.objects().any(is_being_fetched)
            });
            let asked = before.objects().filter(is_pending).collect_vec();
            let token = format!("round-{}", before.objects().map(Live::version).max().unwrap());
            self.request_reconciliation(&asked, &token);

            let after = self.wait_until("all that is not Ready has tried again", |record| {
                let mut pending = record.objects().filter(is_pending);
                progress(record) > progress(&before)
                    || pending.all(|object| object.text("/status/lastHandledReconcileAt") == token)
            });
            if progress(&after) == progress(&before) {
                return after;
            }
        }
    }

    #[track_caller]
    fn wait_for_artifact(&self) -> Live {
        let commit = self.commit();
        let record = self.watch_for("the source has the commit", |record| {
            record.all(&[SOURCE], |source| {
                source.is_ready() && source.text("/status/artifact/revision").ends_with(&commit)
            })
        });
        record.get(SOURCE).unwrap().clone()
    }

    #[track_caller]
    pub(super) fn watch_for(&self, what: &str, holds: impl Fn(&Record) -> bool) -> Record {
        match self.cluster.recorder.wait(&self.name, holds) {
            Ok(record) => record,
            Err(record) => {
                let errors = self.cluster.logged_errors(&self.name);
                panic!("{}: gave up waiting until {what}\n{record}{errors}", self.name)
            }
        }
    }
}

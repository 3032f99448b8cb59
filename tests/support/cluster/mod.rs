//! Flux's own controllers, running as plain processes on loopback.
//!
//! A test takes a [`Scenario`] from a [`Cluster`], fills its Git repository with [`manifests`],
//! pushes, and asks the [`Record`] what happened.

pub(crate) mod changes;
mod client;
pub(crate) mod kubelet;
pub(crate) mod late_providers;
mod live;
pub(crate) mod manifests;
pub(crate) mod mixed_clusters;
pub(crate) mod never_worse;
mod record;
mod scenario;
mod turns;
mod watch;

use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use client::Client;
pub(crate) use live::Live;
use record::Recorder;
pub(crate) use record::{Record, Step};
pub(crate) use scenario::Scenario;
use watch::Watch;

use super::api_server::ApiServer;
use super::daemon::{Daemon, eventually, free_ports};
use super::documents;
use super::web_server::WebServer;

/// The group, version and plural of each kind whose changes are recorded.
const RECORDED: [(&str, &str, &str); 5] = [
    ("kustomize.toolkit.fluxcd.io", "v1", "kustomizations"),
    ("helm.toolkit.fluxcd.io", "v2", "helmreleases"),
    ("source.toolkit.fluxcd.io", "v1", "gitrepositories"),
    ("source.toolkit.fluxcd.io", "v1", "ocirepositories"),
    ("source.toolkit.fluxcd.io", "v1", "helmcharts"),
];

/// The default of 30 seconds would only make each wave slower.
const POLL_OFTEN: &str = "--requeue-dependency=1s";
const KUSTOMIZE_CONTROLLER: &str = "kustomize-controller --no-remote-bases";

/// Dropping it stops every process, in the order of the fields.
pub(crate) struct Cluster {
    _controllers: Vec<Daemon>,
    _watches: Vec<Watch>,
    /// Each scenario runs these for its own namespace, so that it has Flux's four workers to itself.
    for_each_scenario: &'static [&'static str],
    git: WebServer,
    recorder: Arc<Recorder>,
    client: Arc<Client>,
    pub(crate) api: Arc<ApiServer>,
}

impl Cluster {
    /// A cluster with source-controller and kustomize-controller, for one test alone.
    pub(crate) fn start() -> Arc<Self> {
        Self::with_controllers(&[], &[KUSTOMIZE_CONTROLLER])
    }

    /// The same, shared by all tests that are running. The last of them to end stops it.
    pub(crate) fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Cluster>> = Mutex::new(Weak::new());
        share(&RUNNING, Self::start)
    }

    /// For many scenarios whose health checks are meant never to pass.
    pub(crate) fn start_with_many_workers() -> Arc<Self> {
        Self::with_controllers(&[&format!("{KUSTOMIZE_CONTROLLER} --concurrent=200")], &[])
    }

    /// A cluster that also runs the helm-controller on PATH, for one test alone.
    pub(crate) fn start_with_helm() -> Arc<Self> {
        require_helm_controller();
        Self::with_controllers(&[], &[KUSTOMIZE_CONTROLLER, "helm-controller"])
    }

    /// A cluster in which nothing reconciles until `Scenario::take_turns` lets it.
    fn start_taking_turns(with_helm: bool) -> Arc<Self> {
        let [kustomize, helm] = [KUSTOMIZE_CONTROLLER, "helm-controller"]
            .map(|line| format!("{line} --concurrent=16 --watch-label-selector={}", turns::LABEL));
        if !with_helm {
            return Self::with_controllers(&[&kustomize], &[]);
        }
        require_helm_controller();
        Self::with_controllers(&[&kustomize, &helm], &[])
    }

    pub(crate) fn shared_with_helm() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Cluster>> = Mutex::new(Weak::new());
        share(&RUNNING, Self::start_with_helm)
    }

    fn with_controllers(for_all: &[&str], for_each_scenario: &'static [&str]) -> Arc<Self> {
        let api = Arc::new(ApiServer::start());
        api.install_crds(&(pinned_crds() + &release_crd(&api)));

        let (client, recorder) = (Arc::new(Client::start(&api)), Arc::new(Recorder::default()));
        let mut watches = vec![kubelet::start(&api, Arc::clone(&client))];
        for (group, version, plural) in RECORDED {
            let recorder = Arc::clone(&recorder);
            let path = format!("/apis/{group}/{version}/{plural}");
            watches.push(Watch::start(&api, &path, move |change| recorder.note(change)));
        }

        let [port] = free_ports();
        let storage = format!("127.0.0.1:{port}");
        let sources = format!(
            "source-controller --concurrent=8 --storage-path={} --storage-addr={storage} \
             --storage-adv-addr={storage}",
            scratch_folder(&api, "artifacts").display()
        );
        let lines = for_all.iter().copied().chain([&*sources]);
        let controllers = lines.map(|line| controller(&api, line, "flux-system")).collect();
        eventually("source-controller serves artifacts", || TcpStream::connect(&storage).is_ok());

        let git = WebServer::start(false);
        Arc::new(Self {
            _controllers: controllers,
            _watches: watches,
            for_each_scenario,
            git,
            recorder,
            client,
            api,
        })
    }

    fn start_controllers_in(&self, namespace: &str) -> Vec<Daemon> {
        let start = |line| {
            controller(&self.api, &format!("{line} --watch-all-namespaces=false"), namespace)
        };
        self.for_each_scenario.iter().map(start).collect()
    }

    /// The last errors that the controllers logged about `namespace`.
    fn logged_errors(&self, namespace: &str) -> String {
        let script = format!("grep -h '\"error\".*{namespace}' *-controller.log | tail -n 10");
        self.api.folder.shell(&script).stdout
    }
}

fn require_helm_controller() {
    assert!(which::which("helm-controller").is_ok(), "helm-controller is not on PATH");
}

fn share(running: &Mutex<Weak<Cluster>>, start: fn() -> Arc<Cluster>) -> Arc<Cluster> {
    // A test whose start failed leaves nothing behind, so the next one fails with its own message.
    let mut running = running.lock().unwrap_or_else(PoisonError::into_inner);
    let cluster = running.upgrade().unwrap_or_else(start);
    *running = Arc::downgrade(&cluster);
    cluster
}

/// The CRDs that `scripts/install-tools` took from the controllers' own modules.
fn pinned_crds() -> String {
    let tools = std::env::var("SYNCWAVES_TOOLS").expect("run this through scripts/with-tools");
    let files = std::fs::read_dir(PathBuf::from(tools).join("crds")).expect("the CRDs are missing");
    files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap() + "\n---\n").collect()
}

/// The one of the `flux` program, with a field of helm-controller 1.6 that it lacks.
fn release_crd(api: &ApiServer) -> String {
    let mut crd = documents(&api.exported_crds("helmreleases.")).remove(0);
    let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["upgrade"]["properties"]["chartNameChangeStrategy"]["type"] =
        "string".into();
    serde_yaml::to_string(&crd).unwrap()
}

fn controller(api: &ApiServer, line: &str, namespace: &str) -> Daemon {
    let mut command = api.command(&format!("{line} {POLL_OFTEN} --metrics-addr=0 --health-addr=0"));
    // A killed controller leaves its temporary files, and Helm reads settings from the home folder.
    // One that starts removes those that it finds, so no two share a folder.
    let name = format!("{namespace}-{}", command.get_program().display());
    let home = scratch_folder(api, &name);
    command.env("HOME", &home).env("TMPDIR", &home).env("RUNTIME_NAMESPACE", namespace);
    // Dozens run at once, and idle threads of one would spin on the cores that the others need.
    command.env("GOMAXPROCS", "1");
    Daemon::logging_to(&api.folder.path(&format!("{name}.log")), &mut command)
}

fn scratch_folder(api: &ApiServer, name: &str) -> PathBuf {
    let path = api.folder.path(name);
    std::fs::create_dir_all(&path).unwrap();
    path
}

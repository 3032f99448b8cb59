//! The commands that follow a whole cluster's order, on 500 objects and on 5,000.

use serde_json::json;

use crate::measure::measure;
use crate::repositories::commit_all;
use crate::support::{Folder, kustomization, release};

const SIZES: [usize; 2] = [500, 5000];
const PER_BUILD: usize = 50;

/// Each release needs the Secret of the build before, and a Secret that nothing makes.
fn write_cluster(folder: &Folder, size: usize, name_of: impl Fn(usize) -> String) {
    for build in 0..size / PER_BUILD {
        let (own, before) = (name_of(build), build.saturating_sub(1));
        let after = format!("dependsOn: [{{name: {}}}]", name_of(before));
        let spec = format!("deletionPolicy: Orphan, {}", if build == 0 { "" } else { &after });
        let path = format!("k{build}");
        folder.write(&format!("cluster/{path}.yaml"), kustomization(&own, None, &path, &spec));
        let settings = format!(
            "valuesFrom: [{{kind: Secret, name: s{before}}}, {{kind: Secret, name: outside{build}}}]"
        );
        let one = |number| release(&format!("default/r{build}-{number}"), None, &settings);
        let secret = format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: s{build}, namespace: default}}}}\n"
        );
        let releases: String = (1..PER_BUILD).map(one).collect();
        folder.write(&format!("{path}/all.yaml"), secret + &releases);
    }
}

/// What kubectl prints of Kustomizations that each wait for the one before.
fn waiting_chain(size: usize) -> String {
    let object = |number: usize| {
        let before = format!("k{}", number.wrapping_sub(1));
        json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": format!("k{number}"), "namespace": "apps", "generation": 1},
            "spec": {"dependsOn": [{"name": before}]},
            "status": {"observedGeneration": 1, "conditions": [{
                "type": "Ready",
                "status": "False",
                "reason": "DependencyNotReady",
                "message": format!("dependency 'apps/{before}' is not ready"),
            }]},
        })
    };
    json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter((0..size).map(object))})
        .to_string()
}

pub(crate) fn growth() {
    let commands = [
        ("syncwaves plan --rebuild cluster", ""),
        ("syncwaves check cluster --since HEAD", ""),
        ("syncwaves status", "live.json"),
    ];
    let [small, large] = SIZES.map(|size| {
        let folder = Folder::new();
        write_cluster(&folder, size, |build| format!("k{build}"));
        commit_all(&folder);
        // Every object changes its owner, which `--since` has to follow.
        write_cluster(&folder, size, |build| format!("renamed{build}"));
        folder.write("live.json", waiting_chain(size));
        println!("{size} objects, warm");
        measure(&folder, 7, commands)
    });
    for ((command, _), (small, large)) in commands.iter().zip(small.iter().zip(&large)) {
        let growth = large.seconds / small.seconds;
        println!("  {command}: ten times the objects take {growth:.1} times as long");
    }
}

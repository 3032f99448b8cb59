//! `status --wait` on seeded bootstraps whose delays are known.

use std::time::{Duration, Instant};

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::cluster::kubelet::SLOW;
use crate::support::cluster::manifests::{deployment, kustomization};
use crate::support::cluster::{Cluster, Scenario};
use crate::support::samples;

/// No rollout of the slow chain ends sooner. It spans several polls, even on a busy machine.
const DELAY: Duration = Duration::from_secs(8);

/// Three chains of Kustomizations, by their lengths, and which of them is slow.
fn layout() -> impl Strategy<Value = (Vec<usize>, usize)> {
    (vec![1..=3_usize; 3], 0..3_usize)
}

fn write(shop: &Scenario, lengths: &[usize]) -> Vec<Vec<String>> {
    let chain = |(number, length): (usize, &usize)| {
        (0..*length).map(|step| format!("chain{number}step{step}")).collect_vec()
    };
    let chains = lengths.iter().enumerate().map(chain).collect_vec();
    for chain in &chains {
        for (step, name) in chain.iter().enumerate() {
            let before = chain[..step].last().map(|own| format!("{{name: {own}}}"));
            let spec = format!("wait: true, dependsOn: [{}]", before.unwrap_or_default());
            shop.add("cluster", [kustomization(name).spec(&spec)]);
            shop.add(name, [deployment(name, SLOW)]);
        }
    }
    chains
}

fn assert_names_the_slow_chain(lengths: &[usize], slow: usize) {
    let shop = Cluster::start().scenario("shop");
    let mut chains = write(&shop, lengths);
    let slow = chains.remove(slow);
    let (run, measured) = std::thread::scope(|threads| {
        let waiting = threads.spawn(|| {
            let start = Instant::now();
            (shop.run("syncwaves status --wait 10m --format json"), start.elapsed())
        });
        shop.bootstrap();
        let quick =
            threads.spawn(|| chains.concat().iter().for_each(|own| shop.finish_rollout(own)));
        let mut quick = Some(quick);
        for name in &slow {
            shop.run(&format!("kubectl wait --for create deployment/{name} -n shop --timeout 4m"))
                .ok();
            // The slow chain ends last however long the others take.
            if Some(name) == slow.last() {
                quick.take().unwrap().join().unwrap();
            }
            std::thread::sleep(DELAY);
            shop.finish_rollout(name);
        }
        waiting.join().unwrap()
    });

    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(report["ready"], report["objects"]);
    let steps = report["slowestChain"].as_array().unwrap();
    let name = |step: &serde_json::Value| step["object"]["name"].as_str().unwrap_or("").to_owned();
    let links = steps.iter().filter(|step| name(step).starts_with("chain")).collect_vec();
    assert_eq!(links.iter().copied().map(name).collect_vec(), slow, "{report:#}");
    assert!(
        links.iter().all(|link| link["work"].as_u64() > Some(0) && link["retries"] == 0),
        "{report:#}"
    );
    let parts = steps.iter().flat_map(|step| ["work", "retries", "polling"].map(|own| &step[own]));
    let total: u64 = parts.map(|part| part.as_u64().unwrap()).sum();
    assert!(total >= DELAY.as_secs() * slow.len() as u64, "{report:#}");
    // The last line of progress has the time of the reading that first found all ready.
    let (ended, _) = run.stderr.lines().last().unwrap().split_once(':').unwrap();
    let ended = humantime::parse_duration(ended).unwrap();
    assert!((ended.as_secs()..=measured.as_secs()).contains(&total), "{run:?}");
}

#[test]
fn the_slowest_chain_is_named_and_its_parts_add_up() {
    std::thread::scope(|threads| {
        for (lengths, slow) in samples(3, layout()) {
            threads.spawn(move || assert_names_the_slow_chain(&lengths, slow));
        }
    });
}

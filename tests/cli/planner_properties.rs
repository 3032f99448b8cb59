//! The planner against a naive reading of the rules.

use std::collections::BTreeSet;

use proptest::prelude::*;

use crate::configured;
use crate::support::simulation::{Object, Stage, simulate};
use crate::support::{edges, release, seeded};

#[derive(Debug, Clone)]
struct Member {
    wave: Option<i64>,
    group: usize,
    blocking: bool,
}

fn members() -> impl Strategy<Value = Vec<Member>> {
    let member = (prop::option::weighted(0.9, -1..4i64), 0..3usize, prop::bool::weighted(0.8));
    prop::collection::vec(
        member.prop_map(|(wave, group, blocking)| Member { wave, group, blocking }),
        1..10,
    )
}

/// Group `g` comes after `h` where `h < g` and their bit is set.
fn is_after(bits: u8, group: usize, earlier: usize) -> bool {
    earlier < group && bits >> (group + earlier - 1) & 1 == 1
}

fn last_wave(members: &[Member], group: usize, below: i64) -> Vec<usize> {
    let wave_of = |index: &usize| {
        members[*index].wave.filter(|wave| {
            *wave < below && members[*index].group == group && members[*index].blocking
        })
    };
    let nearest = (0..members.len()).filter_map(|index| wave_of(&index)).max();
    (0..members.len()).filter(|index| nearest.is_some() && wave_of(index) == nearest).collect()
}

fn before(members: &[Member], bits: u8, group: usize, below: i64) -> BTreeSet<usize> {
    match last_wave(members, group, below) {
        own if own.is_empty() => (0..3)
            .filter(|earlier| is_after(bits, group, *earlier))
            .flat_map(|earlier| before(members, bits, earlier, i64::MAX))
            .collect(),
        own => own.into_iter().collect(),
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_order_is_reached_whatever_the_order_of_the_input(
        members in members(),
        bits in 0..8u8,
        max_parallel in prop::option::of(1..3usize),
        shuffle in Just((0..10usize).collect::<Vec<_>>()).prop_shuffle(),
    ) {
        let manifest = |index: usize| {
            let Member { wave, group, blocking } = members[index];
            let marks = format!("annotations:\n    sync-wave-group: g{group}\n    sync-wave-blocking: \"{blocking}\"\n");
            release(&format!("ns/r{index}"), wave, "").replace("annotations:\n", &marks)
        };
        let group = |group| {
            let after: Vec<_> = (0..3).filter(|earlier| is_after(bits, group, *earlier)).map(|earlier| format!("g{earlier}")).collect();
            format!("{{name: g{group}, after: [{}]}}", after.join(", "))
        };
        let throttle = max_parallel.map(|limit| format!("{{wave: 1, maxParallel: {limit}}}")).unwrap_or_default();
        let spec = format!("groups: [{}, {}, {}], waves: [{throttle}]", group(0), group(1), group(2));
        let output = configured("", &spec, &(0..members.len()).map(manifest).collect::<String>()).ok();
        let shuffled: String = shuffle.into_iter().filter(|index| *index < members.len()).map(manifest).collect();
        prop_assert_eq!(edges(&configured("", &spec, &shuffled).ok()), edges(&output));
        prop_assert_eq!(&configured("", &spec, &output).ok(), &output);

        let targets = |names: Vec<String>| names.iter().map(|name| name["ns/r".len()..].parse().unwrap()).collect();
        let objects: Vec<_> = edges(&output).into_values().map(|names| Object { depends_on: targets(names), ..Object::default() }).collect();
        prop_assert!(simulate(&objects, None).iter().all(|stage| *stage == Stage::Ready));
        for (index, member) in members.iter().enumerate() {
            let mut expected = member.wave.map(|wave| before(&members, bits, member.group, wave)).unwrap_or_default();
            if let (Some(limit), Some(1), true) = (max_parallel, member.wave, member.blocking) {
                expected.extend(last_wave(&members, member.group, 2).into_iter().filter(|other| *other < index).rev().nth(limit - 1));
            }
            prop_assert_eq!(objects[index].depends_on.iter().copied().collect::<BTreeSet<_>>(), expected);

            let stages = simulate(&objects, Some(index));
            let follows = |later: &Member| {
                let comes_after = is_after(bits, later.group, member.group) || later.group == 2 && is_after(bits, 2, 1) && is_after(bits, 1, member.group);
                member.blocking && member.wave.is_some() && later.wave.is_some() && (comes_after || later.group == member.group && later.wave > member.wave)
            };
            prop_assert!(members.iter().zip(stages).all(|(later, stage)| !follows(later) || stage < Stage::Started));
        }
    }
}

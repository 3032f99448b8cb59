//! Flux's controllers, one step at a time, written without the graph that syncwaves uses.

#[derive(Debug, Clone, Default)]
pub(crate) struct Object {
    /// Any one of them can apply it. With none, it is there from the start.
    pub(crate) parents: Vec<usize>,
    pub(crate) depends_on: Vec<usize>,
    /// Entries whose `readyExpr` holds for any object that exists.
    pub(crate) depends_on_existence: Vec<usize>,
    pub(crate) wait: bool,
    pub(crate) health_checks: Vec<usize>,
    /// It is created suspended.
    pub(crate) suspended: bool,
    pub(crate) is_release: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Absent,
    Applied,
    Started,
    Ready,
}

/// How far each object gets if `broken` never turns Ready.
pub(crate) fn simulate(objects: &[Object], broken: Option<usize>) -> Vec<Stage> {
    let mut stages = vec![Stage::Absent; objects.len()];
    loop {
        let before = stages.clone();
        for (own, object) in objects.iter().enumerate() {
            let is_ready = |other: &usize| before[*other] == Stage::Ready;
            let exists = |other: &usize| before[*other] >= Stage::Applied;
            // A suspended release has no condition at all, which a health check takes for healthy.
            let is_healthy = |other: &usize| {
                is_ready(other)
                    || exists(other) && objects[*other].suspended && objects[*other].is_release
            };
            let can_start = !object.suspended
                && object.depends_on.iter().all(is_ready)
                && object.depends_on_existence.iter().all(exists);
            let children: Vec<_> =
                (0..objects.len()).filter(|child| objects[*child].parents.contains(&own)).collect();
            let checked = if object.wait { &children } else { &object.health_checks };
            stages[own] = match before[own] {
                Stage::Absent
                    if object.parents.is_empty()
                        || object
                            .parents
                            .iter()
                            .any(|parent| before[*parent] >= Stage::Started) =>
                {
                    Stage::Applied
                }
                Stage::Applied if can_start => Stage::Started,
                Stage::Started
                    if broken != Some(own)
                        && checked.iter().filter(|other| **other != own).all(is_healthy) =>
                {
                    Stage::Ready
                }
                stage => stage,
            };
        }
        if stages == before {
            return stages;
        }
    }
}

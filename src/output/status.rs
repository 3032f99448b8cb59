//! A live cluster: progress by wave, and the objects that hold up the rest.

use std::collections::BTreeMap;
use std::io::{self, Write};

use tabwriter::TabWriter;

use super::terminal::printable;
use crate::live::{Cause, State};
use crate::order::Order;
use crate::words::{count, some_of};

pub(crate) fn write(
    out: &mut dyn Write,
    order: &Order<'_>,
    states: &[State],
    causes: &[Cause],
) -> io::Result<()> {
    let mut rows = BTreeMap::<_, (usize, Vec<_>)>::new();
    for (node, object) in order.objects() {
        let node = &order.nodes[node];
        let place = node.place.as_ref().map(|place| (&place.group, place.wave));
        let (members, pending) =
            rows.entry((!node.root, place.is_none(), place, object.id.kind)).or_default();
        *members += 1;
        pending.extend((!states[node.manifests[0].0].is_ready).then(|| object.id.path()));
    }
    let mut table = TabWriter::new(&mut *out);
    writeln!(table, "GROUP\tWAVE\tKIND\tREADY\tNOT READY")?;
    for ((is_no_root, _, place, kind), (members, pending)) in &rows {
        let unplaced = ("-".to_owned(), if *is_no_root { "-" } else { "root" }.to_owned());
        let (group, wave) =
            place.map_or(unplaced, |(group, wave)| (printable(group), wave.to_string()));
        let names = if pending.is_empty() { "-".into() } else { printable(&some_of(pending)) };
        writeln!(table, "{group}\t{wave}\t{kind}\t{}/{members}\t{names}", members - pending.len())?;
    }
    table.flush()?;

    let (all, pending) = rows.values().fold((0, 0), |(all, waiting), (members, pending)| {
        (all + members, waiting + pending.len())
    });
    writeln!(out, "\nReady: {} of {all}.", all - pending)?;
    for Cause { id, explanation, holds_up } in causes {
        let (id, held_up) = (printable(&id.to_string()), count(*holds_up, "object"));
        writeln!(out, "\nCause: {id}, which holds up {held_up}")?;
        explanation.lines().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
    }
    Ok(())
}

//! A live cluster: progress by wave, what holds up the rest, and where the time of a wait went.

use std::io::{self, Write};

use serde_json::json;
use tabwriter::TabWriter;

use super::json::write_value;
use super::terminal::printable;
use crate::live::{Cause, Reading, Row, Step};
use crate::view::API_VERSION;
use crate::words::{count, duration, some_of};

pub(crate) struct Report {
    pub(crate) reading: Reading,
    /// Why any sources were not read.
    pub(crate) unread: Vec<String>,
    /// After a wait: the chain that took longest.
    pub(crate) chain: Option<Vec<Step>>,
}

/// One line for the log of a wait.
pub(crate) fn progress(reading: &Reading) -> String {
    let (ready, all) = reading.progress();
    let causes = some_of(reading.causes.iter().map(|cause| &cause.subject));
    match causes.is_empty() || reading.is_done {
        true => format!("{ready} of {all} ready"),
        false => printable(&format!("{ready} of {all} ready; waiting for {causes}")),
    }
}

impl Report {
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_rows(out, &self.reading.rows)?;
        let (ready, all) = self.reading.progress();
        writeln!(out, "\nReady: {ready} of {all}.")?;
        for reason in &self.unread {
            writeln!(out, "A failing source could be missed: {}.", printable(reason))?;
        }
        for Cause { subject, explanation, holds_up, .. } in &self.reading.causes {
            let (subject, held_up) =
                (printable(&subject.to_string()), count(holds_up.len(), "object"));
            writeln!(out, "\nCause: {subject}, which holds up {held_up}")?;
            explanation.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        }
        self.chain
            .iter()
            .filter(|chain| !chain.is_empty())
            .try_for_each(|own| write_chain(out, own))
    }

    pub(crate) fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let (ready, objects) = self.reading.progress();
        let report = json!({
            "apiVersion": API_VERSION,
            "kind": "Status",
            "objects": objects,
            "ready": ready,
            "waves": self.reading.rows,
            "causes": self.reading.causes,
            "notRead": self.unread,
            "slowestChain": self.chain,
        });
        write_value(out, &report)
    }
}

fn write_rows(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    let mut table = TabWriter::new(out);
    writeln!(table, "GROUP\tWAVE\tKIND\tREADY\tNOT READY")?;
    for Row { is_root, group, wave, kind, objects, not_ready } in rows {
        let group = group.as_deref().map_or("-".into(), printable);
        let unplaced = if *is_root { "root" } else { "-" };
        let wave = wave.map_or(unplaced.into(), |wave| wave.to_string());
        let names = if not_ready.is_empty() { "-".into() } else { printable(&some_of(not_ready)) };
        writeln!(
            table,
            "{group}\t{wave}\t{kind}\t{}/{objects}\t{names}",
            objects - not_ready.len()
        )?;
    }
    table.flush()
}

fn write_chain(out: &mut dyn Write, chain: &[Step]) -> io::Result<()> {
    let total: u64 = chain.iter().map(|step| step.work + step.retries + step.polling).sum();
    writeln!(out, "\nThe {} went to this chain:", duration(total))?;
    let mut table = TabWriter::new(out);
    writeln!(table, "STEP\tOWN WORK\tRETRIES\tPOLLING")?;
    for Step { object, work, retries, polling } in chain {
        let name =
            object.as_ref().map_or("(nothing seen)".into(), |own| printable(&own.to_string()));
        let [work, retries, polling] =
            [work, retries, polling].map(|own| if *own == 0 { "-".into() } else { duration(*own) });
        writeln!(table, "{name}\t{work}\t{retries}\t{polling}")?;
    }
    table.flush()
}

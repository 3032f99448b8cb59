//! A plan as a Mermaid flowchart.

use std::io::{self, Write};

use itertools::Itertools;

use super::boxes::pictures;
use super::saved::SavedPlan;

pub(crate) fn write(out: &mut dyn Write, plan: &SavedPlan, reverse: bool) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    for (number, picture) in pictures(plan, reverse).iter().enumerate() {
        let frame = picture.cluster.as_ref().filter(|_| plan.clusters.len() > 1);
        if let Some(name) = frame {
            writeln!(out, "  subgraph c{number}[\"{}\"]", text(name))?;
        }
        for (index, node) in picture.boxes.iter().enumerate() {
            writeln!(
                out,
                "  n{number}_{index}[\"{}\"]",
                node.lines.iter().map(|line| text(line)).join("<br>")
            )?;
        }
        for ((first, then), by_hand) in &picture.arrows {
            writeln!(
                out,
                "  n{number}_{first} {} n{number}_{then}",
                if *by_hand { "-.->" } else { "-->" }
            )?;
        }
        if frame.is_some() {
            writeln!(out, "  end")?;
        }
    }
    Ok(())
}

/// A label can hold HTML, Markdown, maths and icons (`fa:fa-x`), so all but plain characters become entities.
fn text(text: &str) -> String {
    let is_plain = |at: usize, next: char| {
        next.is_alphanumeric() || " -./,()".contains(next) || text[at..].starts_with(": ")
    };
    text.char_indices()
        .map(
            |(at, next)| {
                if is_plain(at, next) { next.to_string() } else { format!("#{};", u32::from(next)) }
            },
        )
        .collect()
}

//! A plan as a Mermaid flowchart.

use std::io::{self, Write};

use itertools::Itertools;

use super::boxes::{Arrow, pictures};
use crate::view::PlanView;

pub(crate) fn write(out: &mut dyn Write, plan: &PlanView, reverse: bool) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    for (number, picture) in pictures(plan, reverse).iter().enumerate() {
        let frame = picture.cluster.as_ref().filter(|_| plan.clusters.len() > 1);
        if let Some(name) = frame {
            writeln!(out, "  subgraph c{number}[\"{}\"]", text(name))?;
        }
        for (index, node) in picture.boxes.iter().enumerate() {
            let label = node.lines.iter().map(|line| text(line)).join("<br>");
            writeln!(out, "  n{number}_{index}[\"{label}\"]")?;
        }
        for ((first, then), arrow) in &picture.arrows {
            let arrow = match arrow {
                Arrow::HandWritten => "-.->",
                Arrow::Generated => "-->",
                Arrow::Unwritten => "-->|not written|",
                Arrow::Applies => "--o",
            };
            writeln!(out, "  n{number}_{first} {arrow} n{number}_{then}")?;
        }
        if frame.is_some() {
            writeln!(out, "  end")?;
        }
    }
    Ok(())
}

/// A label can hold HTML, so all but plain characters become entities. Mermaid reads Markdown,
/// `$$maths$$` and `fa:icons` even after that, so their signs become full-width characters.
fn text(text: &str) -> String {
    let signs = ["`", "*", "~", "\\", "$$", ":fa-", "]("];
    let spell = |(at, next): (usize, char)| match next {
        _ if signs.iter().any(|sign| text[at..].starts_with(sign)) => {
            format!("#{};", u32::from(next) + 0xFEE0)
        }
        _ if next.is_alphanumeric() || " -./,()".contains(next) || text[at..].starts_with(": ") => {
            next.to_string()
        }
        _ => format!("#{};", u32::from(next)),
    };
    text.char_indices().map(spell).collect()
}

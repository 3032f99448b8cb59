//! A plan as a Graphviz picture.

use std::io::{self, Write};

use itertools::Itertools;

use super::boxes::{Arrow, pictures};
use super::terminal::printable;
use crate::model::Kind;
use crate::view::PlanView;

const HEAD: &str = r#"digraph syncwaves {
  rankdir=LR; nodesep=0.15; fontname=Helvetica
  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11]
  edge [color=gray35]"#;

pub(crate) fn write(out: &mut dyn Write, plan: &PlanView, reverse: bool) -> io::Result<()> {
    writeln!(out, "{HEAD}")?;
    for (number, picture) in pictures(plan, reverse).iter().enumerate() {
        let name = text(&printable(picture.cluster.as_deref().unwrap_or_default()));
        writeln!(out, "  subgraph cluster_{number} {{\n    color=gray80; label=\"{name}\"")?;
        for (index, node) in picture.boxes.iter().enumerate() {
            let colour = if node.kind == Kind::HelmRelease { "#dcfce7" } else { "#dbeafe" };
            let label = node.lines.iter().map(|line| text(line)).join("\\n");
            writeln!(out, "    n{number}_{index} [label=\"{label}\", fillcolor=\"{colour}\"]")?;
        }
        for ((first, then), arrow) in &picture.arrows {
            let style = match arrow {
                Arrow::HandWritten => " [style=dashed]",
                Arrow::Generated => "",
                Arrow::Unwritten => r#" [label="not written", fontname=Helvetica, fontsize=9]"#,
                Arrow::Applies => " [color=gray70, arrowhead=odiamond]",
            };
            writeln!(out, "    n{number}_{first} -> n{number}_{then}{style}")?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn text(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

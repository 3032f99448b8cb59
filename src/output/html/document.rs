//! Joins the markup, the style, the script and the data into one file.

use std::io::{self, Write};

use itertools::Itertools;

/// Each comes after those that it imports.
const MODULES: [&str; 14] = [
    include_str!("script/data.js"),
    include_str!("script/dom.js"),
    include_str!("script/address.js"),
    include_str!("script/relations.js"),
    include_str!("script/signs.js"),
    include_str!("script/lists.js"),
    include_str!("script/lines.js"),
    include_str!("script/picture.js"),
    include_str!("script/details.js"),
    include_str!("script/reports.js"),
    include_str!("script/search.js"),
    include_str!("script/header.js"),
    include_str!("script/double-click.js"),
    include_str!("script/main.js"),
];

pub(super) fn write(out: &mut dyn Write, json: &str) -> io::Result<()> {
    // Without `<`, no text can end its element.
    let data = json.replace('<', "\\u003c");
    let (head, tail) =
        include_str!("page.html").split_once("</body>").expect("the page has a body");
    let head = head
        .replace("</head>", concat!("<style>\n", include_str!("page.css"), "</style>\n</head>"));
    writeln!(out, "{head}<script id=\"plan\" type=\"application/json\">{data}</script>")?;
    write!(out, "<script type=\"module\">\n{}\n</script>\n</body>{tail}", script())
}

/// The modules share one scope here, so an import takes one line and renames nothing.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    lines.filter(|line| !line.starts_with("import ")).join("\n")
}

//! Findings as workflow commands, which GitHub shows on the lines of a pull request.

use std::io::{self, Write};

use crate::finding::Finding;

pub(crate) fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    for finding in findings {
        write!(out, "::{} ", if finding.is_error() { "error" } else { "warning" })?;
        if let Some(file) = finding.site.file() {
            write!(out, "file={},", data(file).replace(':', "%3A").replace(',', "%2C"))?;
            finding.site.line().map_or(Ok(()), |line| write!(out, "line={line},"))?;
        }
        writeln!(
            out,
            "title={}::{}",
            finding.code,
            data(&format!("{}\nhelp: {}", finding.message, finding.help))
        )?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

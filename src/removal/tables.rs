//! What was read in the source of operators and charts. The header of each table describes its columns.

use crate::needs::rows_of;

pub(super) const NEVER_FINALIZED: Table = Table(include_str!("never-finalized.txt"));
pub(super) const STATELESS_CHARTS: Table = Table(include_str!("stateless-charts.txt"));

#[derive(Clone, Copy)]
pub(super) struct Table(&'static str);

impl Table {
    /// Whether it has a line for `subject`, none of whose exceptions applies.
    pub(super) fn holds_for(self, subject: &str, applies: impl Fn(&str) -> bool) -> bool {
        rows_of(self.0).any(|line| {
            let mut columns = line.split_whitespace();
            columns.next() == Some(subject)
                && columns.next().is_some_and(|all| all == "-" || !all.split(',').any(&applies))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_says_where_and_at_which_version_it_was_read() {
        let form = r"^[a-z0-9.-]+ +(-|[A-Za-z,]+) +[\w.-]+/\S+ +\d+\.\d+\.\d+\S*@[0-9a-f]{10}$";
        let form = regex::Regex::new(form).unwrap();
        for line in rows_of(NEVER_FINALIZED.0).chain(rows_of(STATELESS_CHARTS.0)) {
            assert!(form.is_match(line), "{line}");
        }
    }
}

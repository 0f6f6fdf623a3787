//! Markdown tables.

/// A table with this header and these rows.
pub(crate) fn markdown(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = "|---".repeat(header.len());
    let mut table = format!("| {} |\n{rule}|\n", header.join(" | "));
    for row in rows {
        let escape = |cell: &String| cell.replace('|', r"\|").replace('\n', " ");
        let cells: Vec<String> = row.iter().map(escape).collect();
        table += &format!("| {} |\n", cells.join(" | "));
    }
    table
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cell_cannot_end_its_row() {
        let rows = [vec!["a|b".to_owned(), "c\nd".to_owned()]];
        assert_eq!(
            super::markdown(&["One", "Two"], rows),
            "| One | Two |\n|---|---|\n| a\\|b | c d |\n"
        );
    }
}

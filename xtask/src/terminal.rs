//! Tables for the terminal.

use comfy_table::{Table, presets};

/// Aligned columns in Markdown's syntax, so that they can be pasted into the docs.
pub(crate) fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    table
}

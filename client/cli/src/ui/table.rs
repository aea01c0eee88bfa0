//! Columns that line up.

use comfy_table::{Cell, ContentArrangement, presets};

use super::text::{Ink, Paint};

/// A row's cells. Each is shown as text.
pub type Row = Vec<(Ink, String)>;

/// Renders rows under their headings, or without any if there are none.
pub fn table(paint: Paint, headings: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    let heading =
        (!headings.is_empty()).then(|| headings.iter().map(|heading| (Ink::Faint, (*heading).to_owned())).collect());
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Disabled);
    for row in heading.into_iter().chain(rows) {
        table.add_row(row.iter().map(|(ink, text)| Cell::new(paint.ink(*ink, text))));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// Renders names and their values.
pub fn fields<'a>(paint: Paint, fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    table(paint, &[], fields.into_iter().map(|(name, value)| vec![(Ink::Faint, name.to_owned()), (Ink::Plain, value)]))
}

//! The rows of a CSV file, however a spreadsheet has saved them.

use super::keys;

/// The label of the first row.
pub const HEADER: &str = "Number of processes";

pub struct Table {
    pub header: Row,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub line: u64,
    pub label: String,
    pub cells: Vec<String>,
}

impl Table {
    /// Skips any titles above the header and any empty columns before the labels.
    pub fn parse(text: &str) -> Option<Self> {
        let is_header = |cell: &str| keys::letters(cell).eq(keys::letters(HEADER));
        let header_in = |line: &str| {
            let found = |&delimiter: &u8| {
                let cells: Vec<&str> = line.split(char::from(delimiter)).collect();
                cells
                    .iter()
                    .position(|cell| is_header(cell))
                    .filter(|indent| indent + 1 < cells.len())
                    .map(|indent| (delimiter, indent))
            };
            b";\t,|".iter().find_map(found)
        };
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines = text.lines().zip(1..);
        let (header, (delimiter, indent)) =
            lines.by_ref().take(100).find_map(|line| Some((line, header_in(line.0)?)))?;
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).buffer_capacity(512);
        let row = |(text, line): (&str, u64)| {
            // A spreadsheet that splits at commas pads the lines of a `;` file with them.
            let text = if delimiter == b',' { text } else { text.trim_end_matches([' ', ',']) };
            let record = builder.from_reader(text.trim_start_matches(' ').as_bytes()).into_records().next()?.ok()?;
            let mut cells = record.iter().skip(indent).map(|cell| cell.trim().trim_matches('"').to_owned());
            Some(Row { line, label: cells.next()?, cells: cells.collect() })
        };
        Some(Self { header: row(header)?, rows: lines.filter_map(row).collect() })
    }
}

//! A table with named columns, as its tool wrote it or as a spreadsheet has saved it since.

const DELIMITERS: [u8; 4] = *b";\t,|";
/// How many lines of titles may stand above the header.
const MAX_TITLE_LINES: usize = 20;

pub struct Sheet {
    pub header: Line,
    /// Without empty ones.
    pub rows: Vec<Line>,
}

pub struct Line {
    /// From 1.
    pub line: u64,
    /// Without the spaces around them.
    pub cells: Vec<String>,
}

impl Sheet {
    /// The header and the delimiter are those that show the most of the `expected` columns, and else the first.
    /// `None` if the text is empty.
    pub fn parse(text: &str, expected: &[&str]) -> Option<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut candidates = Vec::new();
        for delimiter in DELIMITERS {
            for header in lines(&text, delimiter).take(MAX_TITLE_LINES) {
                let found = expected.iter().filter(|name| header.position(name).is_some()).count();
                let has_several_cells = header.cells.len() > 1;
                let merit = (found, has_several_cells, std::cmp::Reverse(header.line), header.cells.len());
                candidates.push((merit, delimiter, header));
            }
        }
        let (_, delimiter, header) = candidates.into_iter().max_by_key(|(merit, ..)| *merit)?;
        let rows = lines(&text, delimiter).filter(|row| row.line > header.line).collect();
        Some(Self { header, rows })
    }
}

impl Line {
    /// In a header, the column of this name, whatever its case and spacing.
    pub fn position(&self, name: &str) -> Option<usize> {
        fn plain(text: &str) -> impl Iterator<Item = u8> {
            text.bytes().filter(|byte| !b" _".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        self.cells.iter().position(|cell| plain(cell).eq(plain(name)))
    }

    /// Whether the row has a cell for each named column, and nothing beyond them.
    pub fn check_width(&self, header: &Self) -> Result<(), String> {
        let columns = header.cells.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if self.cells.len() < columns || self.cells[columns..].iter().any(|cell| !cell.is_empty()) {
            return Err(format!("the row has {} cells, but the header has {columns}", self.cells.len()));
        }
        Ok(())
    }
}

fn lines(text: &str, delimiter: u8) -> impl Iterator<Item = Line> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    // Text in memory with rows of any length cannot fail to be read.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    let lines = records.map(move |record| {
        // The position is that of any empty lines before the record.
        let position = record.position().cloned().unwrap_or_else(csv::Position::new);
        let empty_lines = text.as_bytes()[position.byte() as usize..].iter().take_while(|byte| **byte == b'\n').count();
        Line { line: position.line() + empty_lines as u64, cells: record.iter().map(unquoted).collect() }
    });
    lines.filter(|line| line.cells.iter().any(|cell| !cell.is_empty()))
}

/// A space before the opening quote hides it from the parser.
fn unquoted(cell: &str) -> String {
    let trimmed = cell.trim();
    let inner = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|_| cell.starts_with(' '));
    inner.unwrap_or(trimmed).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_delimiters_case_and_empty_rows_change_nothing() {
        let texts = [
            ("Node;Time (s)\na;1,5\n", 2),
            ("Run 1, of Monday\r\n\r\nNODE\ttime(s)\r\n\t\r\n\r\n a \t1,5\r\n", 6),
            ("sep=,\rnode,\"Time (s)\"\r \"a\",\"1,5\"", 3),
        ];
        for (text, line) in texts {
            let sheet = Sheet::parse(text, &["Node", "Time (s)"]).unwrap();
            assert_eq!(sheet.header.position("Time (s)"), Some(1), "{text}");
            let [row] = &sheet.rows[..] else { panic!("{text}") };
            assert_eq!((row.line, &row.cells[..]), (line, &["a".to_owned(), "1,5".to_owned()][..]), "{text}");
        }
    }
}

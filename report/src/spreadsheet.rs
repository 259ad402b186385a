//! CSV that a spreadsheet can open safely.

use std::borrow::Cow;

use crate::number::exact;

/// A CSV text cell that a spreadsheet will not run as a formula: where it might, an apostrophe goes first.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    if text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}

pub enum Field<'a> {
    Text(&'a str),
    Number(Option<f64>),
}

impl<'a> Field<'a> {
    pub fn optional(text: &'a Option<String>) -> Self {
        Self::Text(text.as_deref().unwrap_or_default())
    }

    pub fn number(value: f64) -> Self {
        Self::Number(Some(value))
    }
}

/// A CSV file being written.
pub struct Sheet(csv::Writer<Vec<u8>>);

impl Sheet {
    pub fn new<'a>(header: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sheet = Self(csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()));
        sheet.row(header.into_iter().map(Field::Text));
        sheet
    }

    pub fn row<'a>(&mut self, fields: impl IntoIterator<Item = Field<'a>>) {
        for field in fields {
            match field {
                Field::Text(text) => self.0.write_field(spreadsheet_text(text).as_bytes()),
                Field::Number(value) => self.0.write_field(exact(value)),
            }
            .expect("writing to memory");
        }
        self.0.write_record(None::<&[u8]>).expect("writing to memory");
    }

    pub fn finish(self) -> String {
        String::from_utf8(self.0.into_inner().expect("writing to memory")).expect("every field is UTF-8")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_negative_numbers_stay_numbers() {
        let mut sheet = Sheet::new(["a", "b"]);
        sheet.row([Field::Text("=SUM(A1,A2)"), Field::number(-2.0)]);
        sheet.row([Field::Text(" @cmd"), Field::Text("say \"a-b\"")]);
        assert_eq!(sheet.finish(), "a,b\n\"'=SUM(A1,A2)\",-2\n' @cmd,\"say \"\"a-b\"\"\"\n");
    }
}

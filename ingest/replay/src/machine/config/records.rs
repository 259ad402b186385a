//! Splits a machine file into records: `"name" {field, field, [2] {item, item}};;`.

use super::fault::Fault;

const HEADER: &str = "#DIMEMAS_CONFIGURATION";
const QUOTED_CHARACTERS: usize = 30;

pub struct Record {
    pub line: u64,
    /// In lower case, with single spaces.
    pub name: String,
    /// Without quotes. The items of a list are fields too, and its length is left out.
    pub fields: Vec<String>,
}

/// Reads records one by one.
pub struct Records<'a> {
    rest: &'a str,
    line: u64,
}

impl<'a> Records<'a> {
    /// Whatever stands above the header is a title.
    pub fn new(text: &'a str) -> Self {
        let mut records = Self { rest: text, line: 1 };
        let mut lines = text.split_inclusive('\n');
        let is_header = |line: &str| line.trim().eq_ignore_ascii_case(HEADER);
        if let Some(title_lines) = lines.clone().position(is_header) {
            records.take(lines.by_ref().take(title_lines).map(str::len).sum());
        }
        records
    }

    /// Where reading has got to.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn next_record(&mut self) -> Result<Option<Record>, Fault> {
        while self.accept(';')? {}
        if self.rest.is_empty() {
            return Ok(None);
        }
        if self.rest.starts_with("SDDF") {
            return Err(Fault::not_modelled("files in the SDDF format of Dimemas 4; Dimemas's GUI converts them"));
        }
        let line = self.line;
        self.expect('"', "a record such as \"environment information\" {...};;")?;
        let name = self.rest_of_quote()?.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        self.expect('{', "{ after the record's name")?;
        let mut fields = Vec::new();
        self.read_fields(&mut fields, true)?;
        Ok(Some(Record { line, name, fields }))
    }

    /// Up to and with the closing brace.
    fn read_fields(&mut self, fields: &mut Vec<String>, may_hold_lists: bool) -> Result<(), Fault> {
        loop {
            if may_hold_lists && self.accept('[')? {
                self.word();
                self.expect(']', "] after a list's length")?;
                self.expect('{', "{ after a list's length")?;
                self.read_fields(fields, false)?;
            } else if self.accept('"')? {
                fields.push(self.rest_of_quote()?.trim().to_owned());
            } else {
                fields.push(self.word().trim().to_owned());
            }
            if self.accept('}')? {
                return Ok(());
            }
            self.expect(',', "a comma, or } at the record's end")?;
        }
    }

    fn word(&mut self) -> &'a str {
        let word = self.rest.split([',', '{', '}', ']', ';', '\n']).next().unwrap_or_default();
        let comment = ["//", "/*"].into_iter().filter_map(|opening| word.find(opening)).min();
        self.take(comment.unwrap_or(word.len()))
    }

    fn rest_of_quote(&mut self) -> Result<&'a str, Fault> {
        let text = self.take(self.rest.find(['"', '\n']).unwrap_or(self.rest.len()));
        if !self.rest.starts_with('"') {
            return Err(Fault::Syntax { expected: "a closing quote", found: "the end of the line".to_owned() });
        }
        self.take(1);
        Ok(text)
    }

    fn expect(&mut self, sign: char, expected: &'static str) -> Result<(), Fault> {
        if self.accept(sign)? {
            return Ok(());
        }
        let found = match self.rest.lines().next() {
            Some(line) => format!("{:?}", line.chars().take(QUOTED_CHARACTERS).collect::<String>()),
            None => "the end of the file".to_owned(),
        };
        Err(Fault::Syntax { expected, found })
    }

    /// Takes `sign` if it is next, after any space and comments.
    fn accept(&mut self, sign: char) -> Result<bool, Fault> {
        self.skip_space()?;
        let is_next = self.rest.starts_with(sign);
        if is_next {
            self.take(sign.len_utf8());
        }
        Ok(is_next)
    }

    fn skip_space(&mut self) -> Result<(), Fault> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with("/*") {
                let unclosed = || Fault::Syntax { expected: "*/ to end this comment", found: "none".to_owned() };
                let length = self.rest.find("*/").ok_or_else(unclosed)?;
                self.take(length + "*/".len());
            } else if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.take(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
            } else {
                return Ok(());
            }
        }
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        self.line += taken.matches('\n').count() as u64;
        taken
    }
}

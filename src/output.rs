//! Results go to stdout or to files; everything else goes to stderr.

use std::fmt::Display;
use std::fs::Permissions;
use std::io::{BufWriter, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use poplake_lake::{Store, is_url};
use poplake_report::{File, spreadsheet_text};
use serde_json::{Map, Value};
use tempfile::NamedTempFile;

use crate::cli::TableFormat;
use crate::failure::{Failure, Result, at};

pub fn print(text: impl AsRef<str>) -> Result<()> {
    let (text, mut out) = (text.as_ref(), std::io::stdout().lock());
    out.write_all(text.as_bytes())?;
    if !text.is_empty() && !text.ends_with('\n') {
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}

/// A line on stderr. Names from traces may hold escape sequences, which must not reach the terminal.
pub fn say(line: impl Display) {
    let line: String = line.to_string().chars().map(|c| if c.is_control() && c != '\n' { '?' } else { c }).collect();
    // There is nowhere left to report a failure to.
    writeln!(std::io::stderr(), "{line}").ok();
}

pub fn warn(message: impl Display) {
    say(format!("warning: {message}"));
}

/// Whether to colour stdout, and its width.
pub fn terminal() -> (bool, usize) {
    let is_terminal = std::io::stdout().is_terminal();
    let width = terminal_size::terminal_size().filter(|_| is_terminal).map_or(200, |(width, _)| width.0.into());
    (is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()), width)
}

/// A small table in any format. `cell` spells a value for people; CSV and JSON keep full precision.
pub fn table(
    format: TableFormat,
    columns: &[&str],
    rows: &[Vec<Value>],
    cell: impl Fn(&str, &Value) -> Option<String>,
) -> Result<String> {
    let plain = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    };
    Ok(match format {
        TableFormat::Table => {
            let spell = |row: &Vec<Value>| {
                columns
                    .iter()
                    .zip(row)
                    .map(|(column, value)| cell(column, value).unwrap_or_else(|| plain(value)))
                    .collect()
            };
            poplake_report::table(columns, &rows.iter().map(spell).collect::<Vec<_>>())
        }
        TableFormat::Csv => {
            let field =
                |value: &Value| value.as_str().map_or_else(|| plain(value), |text| spreadsheet_text(text).into_owned());
            let header = columns.iter().map(|column| (*column).to_owned()).collect();
            csv_text(std::iter::once(header).chain(rows.iter().map(|row| row.iter().map(field).collect())))?
        }
        TableFormat::Json => {
            let object = |row: &Vec<Value>| {
                columns.iter().map(|column| (*column).to_owned()).zip(row.iter().cloned()).collect::<Map<_, _>>()
            };
            serde_json::to_string_pretty(&rows.iter().map(object).collect::<Vec<_>>())?
        }
    })
}

pub fn csv_text(records: impl Iterator<Item = Vec<String>>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    records.into_iter().try_for_each(|record| writer.write_record(record)).map_err(Failure::unusable)?;
    Ok(String::from_utf8_lossy(&writer.into_inner().map_err(Failure::unusable)?).into_owned())
}

/// Writes files into a folder or under a bucket prefix. In a folder, none replaces its predecessor until all are whole.
pub async fn publish(location: &str, files: Vec<File>) -> Result<()> {
    if is_url(location) {
        let store = Store::open(location)?;
        store.promptly(store.list("_poplake")).await?;
        for file in files {
            store.put(&file.name, file.bytes).await?;
        }
        return Ok(());
    }
    let draft = |file: &File| {
        let mut draft = Draft::new(&Path::new(location).join(&file.name))?;
        draft.writer.write_all(&file.bytes).and_then(|()| draft.writer.flush()).map_err(at(&draft.path))?;
        Ok(draft)
    };
    files.iter().map(draft).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Draft::finish)
}

/// A file that appears whole or not at all.
pub struct Draft {
    pub writer: BufWriter<NamedTempFile>,
    path: std::path::PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder).map_err(at(folder))?;
        let file =
            tempfile::Builder::new().prefix(".poplake-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, file.map_err(at(path))?), path: path.to_owned() })
    }

    pub fn finish(self) -> Result<()> {
        let file = self.writer.into_inner().map_err(|failed| at(&self.path)(failed.into_error()))?;
        file.persist(&self.path).map(drop).map_err(|failed| at(&self.path)(failed.error))
    }
}

//! Reads the views of a `.sql` file.
//!
//! The comment just above a `CREATE VIEW` documents it. Its tags are `@column name: meaning`,
//! `@metric name | label | group | parent | unit` with indented lines of meaning and `= formula`,
//! `@needs X` (the view is empty for runs without X) and `@stored` (a roll-up computes it once).

use poplake_results::{Definition, Unit};

#[derive(Clone, Debug, Default)]
pub struct View {
    pub name: String,
    pub file: String,
    pub sql: String,
    pub meaning: String,
    /// (name, meaning) pairs.
    pub columns: Vec<(String, String)>,
    pub metrics: Vec<Definition>,
    pub needs: Option<String>,
    pub is_stored: bool,
    pub is_custom: bool,
}

impl View {
    pub fn is_public(&self) -> bool {
        !self.name.starts_with('_')
    }
}

pub fn parse(file: &str, text: &str) -> Result<Vec<View>, String> {
    let mut views: Vec<View> = Vec::new();
    let mut comment = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(remark) = line.strip_prefix("--") {
            comment.push(remark);
            continue;
        }
        let comment = std::mem::take(&mut comment);
        match (opening(line), views.last_mut()) {
            (Some((name, rest)), _) => {
                let documented = document(&comment).map_err(|cause| format!("{file}, above line {number}: {cause}"))?;
                views.push(View {
                    name: name.to_lowercase(),
                    file: file.to_owned(),
                    sql: format!("{rest}\n"),
                    ..documented
                });
            }
            (None, Some(view)) => view.sql.extend([line, "\n"]),
            (None, None) if line.trim().is_empty() => {}
            (None, None) => {
                return Err(format!("{file}, line {number}: expected a line that begins with CREATE VIEW name AS"));
            }
        }
    }
    for view in &mut views {
        view.sql = view.sql.trim().trim_end_matches(';').to_owned();
        let statement = format!("CREATE VIEW {} AS\n{};", view.name, view.sql);
        view.metrics.iter_mut().for_each(|metric| metric.sql = Some(statement.clone()));
    }
    Ok(views)
}

/// The name and the rest of a line `CREATE [OR REPLACE] VIEW name [AS] ...`.
fn opening(line: &str) -> Option<(&str, &str)> {
    fn after<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
        let (word, rest) = text.trim_start().split_once(char::is_whitespace).unwrap_or((text.trim_start(), ""));
        word.eq_ignore_ascii_case(keyword).then_some(rest)
    }
    let rest = after(line, "create")?;
    let rest = after(after(rest, "or").and_then(|rest| after(rest, "replace")).unwrap_or(rest), "view")?.trim_start();
    let (name, rest) = rest.split_once(char::is_whitespace)?;
    Some((name, after(rest, "as")?))
}

/// Reads comment lines, without their dashes.
pub(crate) fn document(comment: &[&str]) -> Result<View, String> {
    let mut view = View::default();
    let extend = |text: &mut String, more: &str| text.extend([if text.is_empty() { "" } else { " " }, more]);
    for line in comment {
        let text = line.trim();
        match (text.split_once(' ').unwrap_or((text, "")), view.metrics.last_mut().filter(|_| line.starts_with("  "))) {
            (("@stored", _), _) => view.is_stored = true,
            (("@needs", need), _) => view.needs = Some(need.to_owned()),
            (("@column", rest), _) => {
                let (name, meaning) = rest.split_once(':').ok_or("expected @column name: meaning")?;
                view.columns.push((name.to_owned(), meaning.trim().to_owned()));
            }
            (("@metric", rest), _) => {
                let &[name, label, group, parent, unit] = rest.split('|').map(str::trim).collect::<Vec<_>>().as_slice()
                else {
                    return Err("expected @metric name | label | group | parent | unit".to_owned());
                };
                let unit: Unit = serde_json::from_value(unit.into()).map_err(|cause| cause.to_string())?;
                let (name, label, group, parent) =
                    (name.into(), label.into(), group.into(), (!parent.is_empty()).then(|| parent.into()));
                view.metrics.push(Definition { name, label, group, parent, unit, ..Definition::default() });
            }
            (("=", formula), Some(metric)) => metric.formula = formula.to_owned(),
            (_, Some(metric)) => extend(&mut metric.meaning, text),
            (_, None) => extend(&mut view.meaning, text),
        }
    }
    Ok(view)
}

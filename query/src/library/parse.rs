//! Reads the views of a `.sql` file.
//!
//! The comment just above a `CREATE VIEW` documents it, with these lines:
//!
//! | Line | Says |
//! |---|---|
//! | `@column name: meaning` | what a column holds |
//! | `@metric name \| label \| group \| parent \| unit \| tags` | that a column is a metric; indented lines give its meaning and `= formula` |
//! | `@tags tags` | the [`Tag`]s that all of its metrics have |
//! | `@needs X` | that it is empty for runs without X, a [`Need`](super::view::Need) |
//! | `@stored` | that a roll-up computes it once |

use std::collections::BTreeSet;

use poplake_results::{Definition, Tag};
use serde::de::{DeserializeOwned, IntoDeserializer};

use super::codes;
use super::view::View;

pub fn views(file: &str, text: &str) -> Result<Vec<View>, String> {
    let mut views: Vec<View> = Vec::new();
    let mut remarks = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(remark) = line.strip_prefix("--") {
            remarks.push(remark);
            continue;
        }
        if let Some((name, query)) = opening(line) {
            let view = comment(&remarks).map_err(|cause| format!("{file}, above line {number}: {cause}"))?;
            views.push(View { name: name.to_lowercase(), file: file.to_owned(), sql: format!("{query}\n"), ..view });
        } else if let Some(view) = views.last_mut() {
            view.sql.extend([line, "\n"]);
        } else if !line.trim().is_empty() {
            return Err(format!("{file}, line {number}: expected a line that begins with CREATE VIEW name AS"));
        }
        remarks.clear();
    }
    views.iter_mut().for_each(finish);
    Ok(views)
}

fn finish(view: &mut View) {
    view.sql = codes::fill_in(view.sql.trim().trim_end_matches(';')).into_owned();
    let statement = format!("CREATE VIEW {} AS\n{};", view.name, view.sql);
    for metric in &mut view.metrics {
        metric.sql = Some(statement.clone());
    }
}

/// The name and the rest of a line `CREATE [OR REPLACE] VIEW name AS ...`.
fn opening(line: &str) -> Option<(&str, &str)> {
    let rest = after_keyword(line, "create")?;
    let rest = after_keyword(rest, "or").and_then(|rest| after_keyword(rest, "replace")).unwrap_or(rest);
    let (name, rest) = first_word(after_keyword(rest, "view")?);
    Some((name, after_keyword(rest, "as")?))
}

fn after_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (word, rest) = first_word(text);
    word.eq_ignore_ascii_case(keyword).then_some(rest)
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

/// Reads comment lines, without their dashes, into a view that has no name or SQL yet.
pub fn comment(lines: &[&str]) -> Result<View, String> {
    let mut view = View::default();
    let mut shared_tags = BTreeSet::new();
    for line in lines {
        let text = line.trim();
        match first_word(text) {
            ("@stored", _) => view.is_stored = true,
            ("@needs", need) => view.needs = Some(variant(need.trim())?),
            ("@tags", words) => shared_tags.extend(tags(words)?),
            ("@column", rest) => view.columns.push(column(rest)?),
            ("@metric", rest) => view.metrics.push(metric(rest)?),
            _ => add_prose(&mut view, text, line.starts_with("  ")),
        }
    }
    for metric in &mut view.metrics {
        metric.tags.extend(&shared_tags);
        if metric.has(Tag::HigherIsBetter) && metric.has(Tag::LowerIsBetter) {
            return Err(format!("{} cannot be better both higher and lower", metric.name));
        }
    }
    Ok(view)
}

/// Indented lines belong to the last metric, and all others to the view.
fn add_prose(view: &mut View, text: &str, is_indented: bool) {
    let meaning = match view.metrics.last_mut().filter(|_| is_indented) {
        None => &mut view.meaning,
        Some(metric) => match text.strip_prefix("= ") {
            None => &mut metric.meaning,
            Some(formula) => return formula.clone_into(&mut metric.formula),
        },
    };
    if !meaning.is_empty() {
        meaning.push(' ');
    }
    meaning.push_str(text);
}

fn column(text: &str) -> Result<(String, String), String> {
    let (name, meaning) = text.split_once(':').ok_or("expected @column name: meaning")?;
    Ok((name.trim().to_owned(), meaning.trim().to_owned()))
}

fn metric(text: &str) -> Result<Definition, String> {
    let mut fields: Vec<&str> = text.split('|').map(str::trim).collect();
    if fields.len() == 5 {
        fields.push("");
    }
    let [name, label, group, parent, unit, words] = fields[..] else {
        return Err("expected @metric name | label | group | parent | unit, and optionally | tags".to_owned());
    };
    Ok(Definition {
        name: name.to_owned(),
        label: label.to_owned(),
        group: group.to_owned(),
        parent: (!parent.is_empty()).then(|| parent.to_owned()),
        unit: variant(unit)?,
        tags: tags(words)?,
        ..Definition::default()
    })
}

fn tags(words: &str) -> Result<BTreeSet<Tag>, String> {
    words.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(variant).collect()
}

/// The error lists the names that there are.
fn variant<T: DeserializeOwned>(name: &str) -> Result<T, String> {
    T::deserialize(name.into_deserializer()).map_err(|cause: serde::de::value::Error| cause.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_comment(comment: &str) -> Result<Vec<View>, String> {
        views("mine.sql", &format!("{comment}\nCREATE VIEW mine AS SELECT 1;"))
    }

    #[test]
    fn a_metric_has_its_own_tags_and_those_of_its_view() {
        let views = with_comment("-- @tags io\n-- @metric hits | Hits | custom | | share | higher_is_better").unwrap();
        let metric = &views[0].metrics[0];
        assert_eq!(metric.tags, [Tag::HigherIsBetter, Tag::Io].into());
        assert!(!metric.is_lower_better());
    }

    #[test]
    fn a_wrong_tag_is_refused_with_its_place() {
        let unknown = with_comment("-- @metric m | M | custom | | ns | facter").unwrap_err();
        assert!(unknown.starts_with("mine.sql, above line 2: unknown variant `facter`, expected one of `factor`"));
        let both = with_comment("-- @metric m | M | custom | | ns | higher_is_better, lower_is_better").unwrap_err();
        assert!(both.ends_with("m cannot be better both higher and lower"));
    }
}

//! What each table, view and column means.

use arrow::datatypes::DataType;
use poplake_query::engine::{Engine, table_docs};
use poplake_query::library::View;

use crate::failure::{Failure, Result};

pub struct Relation {
    pub name: String,
    pub kind: &'static str,
    pub meaning: String,
    /// Name, type and meaning.
    pub columns: Vec<[String; 3]>,
}

/// A view's columns are those of its plan, so one that is not documented shows without a meaning.
pub async fn relations(engine: &Engine) -> Result<Vec<Relation>> {
    let table = |table: &poplake_lake::schema::Table| {
        let schema = table.arrow();
        let column = |(column, field): (poplake_lake::schema::Column, &arrow::datatypes::FieldRef)| {
            [
                column.name.to_owned(),
                type_name(field.data_type()) + if column.nullable { " or NULL" } else { "" },
                column.meaning.to_owned(),
            ]
        };
        Relation {
            name: table.name.to_owned(),
            kind: "table",
            meaning: table.meaning.to_owned(),
            columns: table.columns().zip(schema.fields()).map(column).collect(),
        }
    };
    let mut relations: Vec<_> = table_docs().map(table).collect();
    let session = engine.local_session([])?;
    for view in engine.library.views.iter().filter(|view| view.is_public()) {
        let frame = session.context.table(view.name.as_str()).await?;
        let column = |field: &arrow::datatypes::FieldRef| {
            [field.name().clone(), type_name(field.data_type()), meaning(view, field.name())]
        };
        relations.push(Relation {
            name: view.name.clone(),
            kind: "view",
            meaning: view.meaning.clone(),
            columns: frame.schema().fields().iter().map(column).collect(),
        });
    }
    Ok(relations)
}

/// All relations, or the columns of one.
pub async fn describe(engine: &Engine, name: &str) -> Result<String> {
    let relations = relations(engine).await?;
    if name.is_empty() {
        let first_sentence = |meaning: &str| meaning.split_inclusive(". ").next().unwrap_or_default().trim().to_owned();
        let rows: Vec<_> = relations
            .iter()
            .map(|relation| vec![relation.name.clone(), relation.kind.to_owned(), first_sentence(&relation.meaning)])
            .collect();
        return Ok(poplake_report::table(&["name", "kind", "one row is"], &rows));
    }
    let relation = relations.iter().find(|relation| relation.name.eq_ignore_ascii_case(name));
    let relation =
        relation.ok_or_else(|| Failure::usage(format!("there is no table or view {name}; \\d lists them")))?;
    let rows: Vec<_> = relation.columns.iter().map(|column| column.to_vec()).collect();
    Ok(format!("{}\n{}", relation.meaning, poplake_report::table(&["column", "type", "meaning"], &rows)))
}

fn meaning(view: &View, column: &str) -> String {
    let metric = |name: &str| view.metrics.iter().find(|metric| metric.name == name);
    let documented = view.columns.iter().find(|(name, _)| name == column).map(|(_, meaning)| meaning.clone());
    let conventional = || match column {
        _ if view.metrics.is_empty() => None,
        "run_id" => Some("The run.".to_owned()),
        "part" => Some("As in quantities.".to_owned()),
        "reason" => Some("Why a metric of this row would be NULL.".to_owned()),
        _ if column.strip_suffix("_note").and_then(metric).is_some() => {
            Some("That metric's own reason or caveat.".to_owned())
        }
        _ => column
            .strip_suffix("_applies")
            .and_then(metric)
            .map(|_| "Whether that metric applies to the run.".to_owned()),
    };
    documented.or_else(|| metric(column).map(|metric| metric.meaning.clone())).or_else(conventional).unwrap_or_default()
}

fn type_name(data_type: &DataType) -> String {
    match data_type {
        _ if data_type.is_string() => "text",
        _ if data_type.is_floating() => "double",
        DataType::UInt64 => "unsigned bigint",
        DataType::Int64 => "bigint",
        DataType::Int32 => "int",
        DataType::Timestamp(..) => "timestamp",
        other => return other.to_string().to_lowercase(),
    }
    .to_owned()
}

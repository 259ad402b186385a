//! What each table, view and column means.

use arrow::datatypes::{DataType, Field};
use poplake_lake::schema::Table;
use poplake_query::engine::table_docs;
use poplake_query::library::View;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Lake, Result};

/// A table or a view.
#[derive(Serialize, ToSchema)]
pub struct Relation {
    pub name: String,
    /// `table` or `view`.
    pub kind: &'static str,
    /// It is a view that answers a common question.
    pub is_recipe: bool,
    /// Its first sentence says what one row is.
    pub meaning: String,
    pub columns: Vec<Column>,
}

#[derive(Serialize, ToSchema)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub meaning: String,
}

impl Lake {
    /// A view's columns are those of its plan, so one that is not documented shows without a meaning.
    pub(crate) async fn relations(&self) -> Result<Vec<Relation>> {
        let mut relations: Vec<_> = table_docs().map(stored_table).collect();
        let session = self.engine.local_session([])?;
        for view in self.engine.library.views.iter().filter(|view| view.is_public()) {
            let frame = session.context.table(view.name.as_str()).await?;
            let columns = frame.schema().fields().iter().map(|field| view_column(view, field)).collect();
            let (name, meaning) = (view.name.clone(), view.meaning.clone());
            relations.push(Relation {
                name,
                kind: "view",
                is_recipe: view.file.contains("recipes/"),
                meaning,
                columns,
            });
        }
        Ok(relations)
    }
}

fn stored_table(table: &Table) -> Relation {
    let schema = table.arrow();
    let columns = table.columns().zip(schema.fields()).map(|(column, field)| Column {
        name: column.name.to_owned(),
        type_name: type_name(field.data_type()) + if column.nullable { " or NULL" } else { "" },
        meaning: column.meaning.to_owned(),
    });
    Relation {
        name: table.name.to_owned(),
        kind: "table",
        is_recipe: false,
        meaning: table.meaning.to_owned(),
        columns: columns.collect(),
    }
}

fn view_column(view: &View, field: &Field) -> Column {
    let name = field.name();
    let documented = view.columns.iter().find(|(column, _)| column == name).map(|(_, meaning)| meaning.as_str());
    let meaning = documented.or_else(|| meaning_in_metric_view(view, name)).unwrap_or_default();
    Column { name: name.clone(), type_name: type_name(field.data_type()), meaning: meaning.to_owned() }
}

/// The columns of a view that defines metrics follow one pattern, and are not documented one by one.
fn meaning_in_metric_view<'a>(view: &'a View, column: &str) -> Option<&'a str> {
    let metric = |name: &str| view.metrics.iter().find(|metric| metric.name == name);
    if let Some(metric) = metric(column) {
        return Some(&metric.meaning);
    }
    match column {
        _ if view.metrics.is_empty() => None,
        "run_id" => Some("The run."),
        "part" => Some("As in quantities."),
        "reason" => Some("Why a metric of this row would be NULL."),
        _ if column.strip_suffix("_note").and_then(metric).is_some() => Some("That metric's own reason or caveat."),
        _ if column.strip_suffix("_applies").and_then(metric).is_some() => {
            Some("Whether that metric applies to the run.")
        }
        _ => None,
    }
}

fn type_name(data_type: &DataType) -> String {
    let name = match data_type {
        _ if data_type.is_string() => "text",
        _ if data_type.is_floating() => "double",
        DataType::UInt64 => "unsigned bigint",
        DataType::Int64 => "bigint",
        DataType::Int32 => "int",
        DataType::Timestamp(..) => "timestamp",
        other => return other.to_string().to_lowercase(),
    };
    name.to_owned()
}

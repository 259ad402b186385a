//! The parts of clients' catalog queries that DataFusion cannot plan, and what they come to here.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{Expr, Statement, Value, visit_expressions_mut};

/// `None` if the statement needs no change.
pub fn simplified(statement: &Statement) -> Option<Statement> {
    let mut simple = statement.clone();
    let _: ControlFlow<()> = visit_expressions_mut(&mut simple, |expression| {
        simplify(expression);
        ControlFlow::Continue(())
    });
    (simple != *statement).then_some(simple)
}

fn simplify(expression: &mut Expr) {
    let text = |text: &str| Expr::value(Value::SingleQuotedString(text.to_owned()));
    match expression {
        // psql's `\d+` lists a table's storage options, and there are none.
        Expr::Function(call)
            if call.name.to_string().ends_with("array_to_string") && call.args.to_string().contains("c.reloptions") =>
        {
            *expression = text("");
        }
        // Grafana asks for the schemas on the search path, and the catalog crate has made that an empty text.
        Expr::InList { expr, list, .. } if *list == [text("")] && expr.to_string().contains("table_schema") => {
            *list = vec![text("public")];
        }
        _ => {}
    }
}

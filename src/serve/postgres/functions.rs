//! The functions of PostgreSQL that clients call about the server itself, and that the catalog crate lacks.

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, exec_err};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use datafusion::prelude::SessionContext;

/// The version is that which the protocol's library announces.
const SETTINGS: [(&str, &str); 10] = [
    ("server_version", "16.6"),
    ("server_version_num", "160006"),
    ("search_path", "public"),
    ("standard_conforming_strings", "on"),
    ("server_encoding", "UTF8"),
    ("client_encoding", "UTF8"),
    ("timezone", "UTC"),
    ("transaction_isolation", "read committed"),
    ("transaction_read_only", "on"),
    ("jit", "off"),
];
const VERSION: &str = concat!("PostgreSQL 16.6 on poplake ", env!("CARGO_PKG_VERSION"));
/// There are no locks to release, and no sizes, comments or types of extensions in the catalog.
const WITHOUT_ANSWER: [&str; 7] = [
    "pg_advisory_unlock_all",
    "set_config",
    "obj_description",
    "col_description",
    "pg_table_size",
    "pg_size_pretty",
    "to_regtype",
];

pub fn register(context: &SessionContext) {
    let functions = [("version", Answer::Version), ("current_setting", Answer::Setting)];
    for (name, answer) in functions.into_iter().chain(WITHOUT_ANSWER.map(|name| (name, Answer::Null))) {
        let signature = Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], Volatility::Stable);
        context.register_udf(ScalarUDF::new_from_shared_impl(Arc::new(ServerFunction { name, answer, signature })));
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Answer {
    Version,
    Setting,
    Null,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ServerFunction {
    name: &'static str,
    answer: Answer,
    signature: Signature,
}

impl ScalarUDFImpl for ServerFunction {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Utf8)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let text = match self.answer {
            Answer::Version => Some(VERSION),
            Answer::Setting => setting(&call.args)?,
            Answer::Null => None,
        };
        Ok(ColumnarValue::Scalar(ScalarValue::from(text)))
    }
}

/// A second argument says that an unknown setting is NULL.
fn setting(arguments: &[ColumnarValue]) -> Result<Option<&'static str>> {
    let Some(ColumnarValue::Scalar(name)) = arguments.first() else { return exec_err!("current_setting takes a name") };
    let found = SETTINGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name.to_string()));
    if found.is_none() && arguments.len() == 1 {
        return exec_err!("unrecognized configuration parameter \"{name}\"");
    }
    Ok(found.map(|(_, value)| *value))
}

//! Query parameters, read into the library's option types. They have the names and the help of the flags.

use std::convert::Infallible;
use std::marker::PhantomData;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use clap::{Arg, ArgAction, Args};
use serde::de::DeserializeOwned;
use utoipa::IntoParams;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::{ArrayBuilder, ObjectBuilder, RefOr, Required, Schema, Type};

use super::answer::Refusal;

/// The parameters that no handler has taken yet.
pub struct Parameters(pub Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Parameters {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let query = request.uri.query().unwrap_or_default();
        Ok(Self(url::form_urlencoded::parse(query.as_bytes()).into_owned().collect()))
    }
}

impl Parameters {
    /// Takes those that are flags of `T`.
    pub fn take<T: Args + DeserializeOwned>(&mut self) -> Result<T, Refusal> {
        let mut taken = Vec::new();
        for flag in flags_of::<T>() {
            for (name, value) in self.0.extract_if(.., |(name, _)| flag.get_long() == Some(name)) {
                taken.extend(values(&flag, &value).into_iter().map(|value| (name.clone(), value)));
            }
        }
        deserialize(&taken).map_err(|cause| {
            let is_at_fault = |pair: &&(String, String)| deserialize::<T>(std::slice::from_ref(pair)).is_err();
            match taken.iter().find(is_at_fault).filter(|_| deserialize::<T>(&[]).is_ok()) {
                Some((name, value)) => Refusal::bad_request(format!("invalid value {value:?} for {name}: {cause}")),
                None => Refusal::bad_request(cause),
            }
        })
    }

    /// Refuses any that is left.
    pub fn finish(self) -> Result<(), Refusal> {
        match self.0.first() {
            Some((name, _)) => {
                Err(Refusal::bad_request(format!("unexpected parameter {name:?}; /openapi.json lists them")))
            }
            None => Ok(()),
        }
    }
}

fn flags_of<T: Args>() -> Vec<Arg> {
    T::augment_args(clap::Command::new("")).get_arguments().cloned().collect()
}

fn values(flag: &Arg, text: &str) -> Vec<String> {
    match flag.get_value_delimiter() {
        _ if text.is_empty() && is_switch(flag) => vec!["true".to_owned()],
        Some(delimiter) => text.split(delimiter).map(str::to_owned).collect(),
        None => vec![text.to_owned()],
    }
}

fn is_switch(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::SetTrue)
}

fn deserialize<T: DeserializeOwned>(pairs: &[(String, String)]) -> Result<T, serde_html_form::de::Error> {
    serde_html_form::from_str(&url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}

/// Describes the parameters that [`Parameters::take`] takes for `T`.
pub struct Flags<T>(PhantomData<T>);

impl<T: Args> IntoParams for Flags<T> {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        flags_of::<T>().iter().map(describe).collect()
    }
}

fn describe(flag: &Arg) -> Parameter {
    let choices: Vec<String> = flag.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    let text = ObjectBuilder::new().schema_type(Type::String).enum_values((!choices.is_empty()).then_some(choices));
    let schema: RefOr<Schema> = match flag.get_action() {
        ArgAction::SetTrue => ObjectBuilder::new().schema_type(Type::Boolean).into(),
        ArgAction::Append => ArrayBuilder::new().items(text).into(),
        _ => text.into(),
    };
    ParameterBuilder::new()
        .name(flag.get_long().unwrap_or_default())
        .parameter_in(ParameterIn::Query)
        .required(if flag.is_required_set() { Required::True } else { Required::False })
        .description(flag.get_help().map(ToString::to_string))
        .schema(Some(schema))
        .build()
}

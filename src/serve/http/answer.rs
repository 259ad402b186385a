//! Answers and refusals.

use std::sync::{Arc, Mutex, PoisonError};

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use crate::serve::service::Service;
use crate::{Error, Event, Lake, Listener};

pub const JSON: &str = "application/json";
pub const CSV: &str = "text/csv; charset=utf-8";
pub const TEXT: &str = "text/plain; charset=utf-8";
pub const HTML: &str = "text/html; charset=utf-8";
/// Proxies refuse long headers.
const MAX_WARNING_CHARACTERS: usize = 1000;

pub type Shared = State<Arc<Service>>;
pub type Answer = Result<Response, Refusal>;

pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn bad_request(message: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, message.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(message) => Self::bad_request(message),
            other => Self(StatusCode::UNPROCESSABLE_ENTITY, other.to_string()),
        }
    }
}

pub fn typed(content_type: &'static str, body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

pub fn content_type_of(file_name: &str) -> &'static str {
    match file_name.rsplit('.').next() {
        Some("html") => HTML,
        Some("svg") => "image/svg+xml",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        _ => CSV,
    }
}

/// The lake for one request, whose warnings go to the client with the answer.
pub struct Asking {
    pub lake: Lake,
    warnings: Arc<Mutex<String>>,
}

impl Asking {
    pub fn new(service: &Service) -> Self {
        let warnings: Arc<Mutex<String>> = Arc::default();
        let noted = Arc::clone(&warnings);
        let listener = Listener::new(move |event| {
            if let Event::Warning(message) = event {
                *noted.lock().unwrap_or_else(PoisonError::into_inner) += &format!("{message}\n");
            }
        });
        Self { lake: service.lake.with_listener(listener), warnings }
    }

    pub fn answer(self, content_type: &'static str, body: impl IntoResponse) -> Answer {
        let mut response = typed(content_type, body);
        let warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        let shown: String = warnings.trim_end().chars().take(MAX_WARNING_CHARACTERS).collect();
        let encoded = utf8_percent_encode(&shown, NON_ALPHANUMERIC).to_string();
        if let Some(value) = HeaderValue::from_str(&encoded).ok().filter(|value| !value.is_empty()) {
            response.headers_mut().insert("poplake-warnings", value);
        }
        Ok(response)
    }
}

//! The service's page and the explorer, embedded at build time.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::Response;

use super::answer::{Answer, HTML, Refusal, content_type_of, typed};

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../assets/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = &embedded![
    "app.css",
    "app.js",
    "api.js",
    "dom.js",
    "words.js",
    "runs.js",
    "verdicts.js",
    "upload.js",
    "jobs.js",
    "sql.js",
    "completion.js",
    "theme.js",
    "explorer/explorer.css",
    "explorer/main.js",
    "explorer/view.js",
    "explorer/panel.js",
    "explorer/canvas-pen.js",
    "explorer/colours.js",
    "explorer/axis.js",
    "explorer/gestures.js",
    "explorer/details.js",
    "explorer/findings.js",
    "explorer/units.js"
];

pub async fn index() -> Response {
    typed(HTML, include_str!("../assets/index.html"))
}

pub async fn explorer() -> Response {
    typed(HTML, include_str!("../assets/explorer/index.html"))
}

pub async fn asset(Path(name): Path<String>) -> Answer {
    let shared_with_report = [("theme.css", poplake_report::THEME)].into_iter().chain(poplake_report::TIMELINE);
    match ASSETS.iter().copied().chain(shared_with_report).find(|(known, _)| *known == name) {
        Some((_, text)) => Ok(typed(content_type_of(&name), text)),
        None => Err(Refusal(StatusCode::NOT_FOUND, "there is no such asset".into())),
    }
}

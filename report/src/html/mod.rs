//! The report.

use askama::Template;
use poplake_results::{History, Study};

use crate::{File, Thresholds};

#[derive(Template)]
#[template(source = "<!doctype html><meta charset=utf-8><title>poplake</title><pre>{{ text }}</pre>", ext = "html")]
struct Plain<'a> {
    text: &'a str,
}

pub fn plain(text: &str) -> String {
    Plain { text }.to_string()
}

pub fn html(study: &Study, thresholds: Thresholds) -> String {
    html_with_history(study, &[], thresholds)
}

pub fn html_with_history(study: &Study, histories: &[History], _: Thresholds) -> String {
    plain(
        &(crate::full_tree(study, false, 160) + &crate::histories(histories, &study.definitions, crate::Format::Text)),
    )
}

pub fn files(study: &Study, thresholds: Thresholds) -> Vec<File> {
    files_with_history(study, &[], thresholds)
}

pub fn files_with_history(study: &Study, histories: &[History], thresholds: Thresholds) -> Vec<File> {
    let report = File::new("report.html", html_with_history(study, histories, thresholds));
    vec![report, File::new("metrics.csv", crate::metrics_csv(study))]
}

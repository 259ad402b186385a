//! What users type: values with units, event maps and files of views.
#![no_main]

// Included as files, since their crates would bring DataFusion along.
#[path = "../../../src/cli/units.rs"]
mod units;
#[expect(dead_code, reason = "the views are parsed, not used")]
#[path = "../../../query/src/library/views.rs"]
mod views;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = poplake_paraver::EventMap::parse(text);
    _ = views::parse("t.sql", text);
    for line in text.lines() {
        _ = (units::length(line), units::age(line), units::bytes(line), units::bandwidth(line));
        _ = (units::date(line), units::label(line), units::thresholds(line));
    }
});

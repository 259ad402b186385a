//! What users type: values with units, and event maps.
#![no_main]

// Included as a file, since its crate would bring DataFusion along.
#[expect(dead_code, reason = "the values are parsed, not used")]
#[path = "../../../src/units/mod.rs"]
mod units;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = poplake_paraver::EventMap::parse(text);
    for line in text.lines() {
        _ = (units::length(line), units::age(line), units::bytes(line), units::bandwidth(line));
        _ = (units::date(line), line.parse::<units::Given>(), units::thresholds(line));
    }
});

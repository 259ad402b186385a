//! ClockTalk's two monitor files.

use poplake_results::legacy::{MonitorWindow, Reading};

const WINDOW_COLUMNS: &str =
    "#elapsed-1 max-ideal-2 avg-ideal-3 max-useful-4 avg-useful-5 elapsed-loc-6 ideal-loc-7 min-nevts-8";
const EVENT_COLUMNS: &str = "#elapsed-1 traced-2 ideal-3 max-useful-4 avg-useful-5 \
    cum-load-bal-6 cum-ser-eff-7 cum-xfer-eff-8 loc-load-bal-9 loc-ser-eff-10 loc-xfer-eff-11";
const SECONDS_PER_NS: f64 = 1e-9;

/// `TRACE.wm.dat`, with times in ns.
pub fn window_monitor(windows: &[MonitorWindow]) -> String {
    let row = |window: &MonitorWindow| {
        line(&[
            window.end_ns as f64,
            window.ideal_max_ns,
            window.ideal_avg_ns,
            window.useful_max_ns,
            window.useful_avg_ns,
            window.length_ns as f64,
            window.ideal_ns,
            window.fewest_events as f64,
        ])
    };
    heading(WINDOW_COLUMNS) + &windows.iter().map(row).collect::<String>()
}

/// `TRACE.em.dat`, with times in seconds. Its traced time is the elapsed one.
pub fn event_monitor(readings: &[Reading]) -> String {
    let row = |reading: &Reading| {
        line(&[
            reading.elapsed_ns * SECONDS_PER_NS,
            reading.elapsed_ns * SECONDS_PER_NS,
            reading.ideal_ns * SECONDS_PER_NS,
            reading.useful_max_ns * SECONDS_PER_NS,
            reading.useful_avg_ns * SECONDS_PER_NS,
            reading.load_balance,
            reading.serialization,
            reading.transfer,
            reading.local_load_balance,
            reading.local_serialization,
            reading.local_transfer,
        ])
    };
    heading(EVENT_COLUMNS) + &readings.iter().map(row).collect::<String>()
}

fn heading(columns: &str) -> String {
    columns.split(' ').map(|name| format!("{name:>15}")).collect::<Vec<_>>().join(" ") + "\n"
}

fn line(values: &[f64]) -> String {
    values.iter().copied().map(scientific).collect::<Vec<_>>().join(" ") + "\n"
}

/// As C's `%.9e`, with a sign and two digits in the exponent.
fn scientific(value: f64) -> String {
    let text = format!("{value:.9e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

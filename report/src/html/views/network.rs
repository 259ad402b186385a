//! Runtime against bandwidth and latency, with the measured run and the point past which little is left to gain.

use poplake_results::{NetworkStudy, Sweep, SweepPoint, Unit};

use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Column, Table, row};
use crate::number::{duration, format_value};

const VIEW: &str = "network";

pub fn cards(study: Option<&NetworkStudy>) -> Vec<Card<'static>> {
    let Some(study) = study else { return Vec::new() };
    let bandwidth = Axis {
        title: "Bandwidth",
        file: "runtime_by_bandwidth",
        column: "bandwidth",
        unit: Unit::BytesPerSecond,
        limit: "unlimited bandwidth",
        sweep: &study.by_bandwidth,
        fitted: study.fit.bandwidth,
    };
    let latency = Axis {
        title: "Latency",
        file: "runtime_by_latency",
        column: "latency_ns",
        unit: Unit::Ns,
        limit: "no latency",
        sweep: &study.by_latency,
        fitted: Some(study.fit.latency_ns as f64).filter(|latency_ns| *latency_ns > 0.0),
    };
    vec![bandwidth.card(study), latency.card(study), fit(study)]
}

struct Axis<'a> {
    title: &'static str,
    file: &'static str,
    column: &'static str,
    unit: Unit,
    /// The best there could be, in words.
    limit: &'static str,
    sweep: &'a Sweep,
    /// `None` if the run shows no such cost.
    fitted: Option<f64>,
}

impl Axis<'_> {
    fn card(&self, study: &NetworkStudy) -> Card<'static> {
        let fitted = self.fitted.map(|value| SweepPoint { value, runtime_ns: study.fit.runtime_ns });
        let mut points: Vec<SweepPoint> =
            self.sweep.points.iter().copied().chain(self.sweep.knee).chain(fitted).collect();
        points.sort_by(|one, other| one.value.total_cmp(&other.value));
        points.dedup_by(|next, kept| next.value == kept.value);

        let runtimes = points.iter().map(|point| Some(point.runtime_ns as f64));
        let mark = |name: &str, value: f64, runtime_ns: i64| {
            Curve::new(name, points.iter().map(|point| (point.value == value).then_some(runtime_ns as f64)))
        };
        let measured = Curve::new("Measured runtime", points.iter().map(|_| Some(study.measured_runtime_ns as f64)));
        // Earlier curves are drawn on top.
        let mut series = Vec::new();
        series.extend(self.fitted.map(|value| mark("Measured run", value, study.measured_runtime_ns)));
        series.extend(self.sweep.knee.map(|knee| mark("5 % left to gain", knee.value, knee.runtime_ns)));
        series.extend([Curve::new("Predicted", runtimes), Curve { ideal: true, ..measured }]);
        let chart = Chart::Lines {
            labels: points.iter().map(|point| format_value(point.value, self.unit)).collect(),
            sizes: points.iter().map(|point| point.value).collect(),
            x_title: self.title,
            unit: Unit::Ns,
            log_y: true,
            series,
        };
        let columns = vec![
            Column::number(self.column, self.title, self.unit),
            Column::number("predicted_runtime_ns", "Predicted runtime", Unit::Ns),
        ];
        let rows = points.iter().map(|point| row![point.value, point.runtime_ns]);
        Card::new(VIEW, format!("Runtime against {}", self.title.to_lowercase()))
            .caption(self.verdict())
            .half()
            .chart(chart)
            .table(Table::new(self.file, columns, rows))
    }

    fn verdict(&self) -> String {
        let best = format!("With {} the run would take {}.", self.limit, duration(self.sweep.limit_ns as f64));
        match self.sweep.knee {
            Some(knee) => {
                format!("Past {}, a better network gains under 5 %. {best}", format_value(knee.value, self.unit))
            }
            None => format!("Even the best network shown leaves over 5 % to gain. {best}"),
        }
    }
}

fn fit(study: &NetworkStudy) -> Card<'static> {
    let fit = &study.fit;
    let columns = vec![
        Column::number("latency_ns", "Latency", Unit::Ns),
        Column::number("bandwidth", "Bandwidth", Unit::BytesPerSecond),
        Column::number("runtime_ns", "Measured", Unit::Ns),
        Column::number("predicted_runtime_ns", "Replayed", Unit::Ns),
        Column::number("span_error", "Error, MPI_Init to MPI_Finalize", Unit::Share),
        Column::number("call_error", "Error in the calls", Unit::Share),
    ];
    let values =
        row![fit.latency_ns, fit.bandwidth, study.measured_runtime_ns, fit.runtime_ns, fit.span_error, fit.call_error];
    let mut caption = String::from(
        "Each plot keeps the other figure as fitted. The more of the time in calls the replay gets wrong, \
        the less a prediction is worth: that time has causes other than the network.",
    );
    if let Some(sampled_ns) = study.sampled_ns {
        caption += &format!(
            " All is scaled up from {} in the middle of the run; poplake replay --sweep takes the whole.",
            duration(sampled_ns as f64)
        );
    }
    Card::new(VIEW, "The network that fits the run best").caption(caption).table(Table::new(
        "network_fit",
        columns,
        [values],
    ))
}

//! Picks the model that a question needs.

use std::sync::OnceLock;

use crate::link::graph::Graph;
use crate::machine::hardware::Machine;
use crate::machine::placement::PlacementError;
use crate::machine::settings::Settings;
use crate::pace::Change;
use crate::run::network::Network;
use crate::simulation::script::Script;
use crate::simulation::tasks::simulate;
use crate::timeline::Timeline;

/// Where a program is to run. The default is where it was measured.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scenario<'a> {
    pub machine: Option<&'a Machine>,
    /// They override the machine's.
    pub settings: Settings,
}

enum Model {
    Measured,
    Network(Network),
    Machine(Machine),
}

impl Scenario<'_> {
    /// Whether transfers queue for links and buses.
    pub fn has_queues(&self) -> bool {
        self.machine.is_some() || self.settings.need_machine()
    }

    /// The settings in force, whether they were given, or are the machine's or a default.
    pub fn effective_settings(&self) -> Settings {
        match self.model() {
            Model::Measured => Settings::default(),
            Model::Network(Network { latency_ns, bytes_per_ns, cpu_speed }) => Settings {
                latency_ns: Some(latency_ns),
                bytes_per_ns: Some(bytes_per_ns),
                cpu_speed: Some(cpu_speed),
                ..Settings::default()
            },
            Model::Machine(machine) => machine.settings(),
        }
    }

    /// With this latency and bandwidth between nodes.
    pub(crate) fn with_network(self, latency_ns: i64, bytes_per_ns: f64) -> Self {
        let settings = Settings { latency_ns: Some(latency_ns), bytes_per_ns: Some(bytes_per_ns), ..self.settings };
        Self { settings, ..self }
    }

    fn model(&self) -> Model {
        let Settings { latency_ns, bytes_per_ns, cpu_speed, .. } = self.settings;
        let ideal = Network::default();
        match self.machine {
            Some(machine) => Model::Machine(machine.with(&self.settings)),
            None if self.settings.need_machine() => Model::Machine(Machine::default().with(&self.settings)),
            None if self.settings == Settings::default() => Model::Measured,
            None => Model::Network(Network {
                latency_ns: latency_ns.unwrap_or(ideal.latency_ns),
                bytes_per_ns: bytes_per_ns.unwrap_or(ideal.bytes_per_ns),
                cpu_speed: cpu_speed.unwrap_or(ideal.cpu_speed),
            }),
        }
    }
}

/// Answers any number of questions about one graph, also from several threads at once.
pub struct Predictor<'a> {
    pub graph: &'a Graph,
    script: OnceLock<Script>,
}

impl<'a> Predictor<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, script: OnceLock::new() }
    }

    pub fn timeline(&self, scenario: &Scenario, changes: &[Change]) -> Result<Timeline<'a>, PlacementError> {
        match scenario.model() {
            Model::Measured => Ok(self.graph.as_measured(changes)),
            Model::Network(network) => Ok(self.graph.run(network, changes).into_timeline()),
            Model::Machine(machine) => {
                simulate(self.graph, self.script.get_or_init(|| Script::of(self.graph)), &machine, changes)
            }
        }
    }

    /// `i64::MAX` if the costs overflow it.
    pub fn runtime_ns(&self, scenario: &Scenario, changes: &[Change]) -> Result<i64, PlacementError> {
        match scenario.model() {
            // A trace may go on after its tasks' first threads have ended.
            Model::Measured => Ok(self.graph.measured_runtime_ns().saturating_sub(self.graph.gain_ns(changes))),
            _ => Ok(self.timeline(scenario, changes)?.runtime_ns()),
        }
    }
}

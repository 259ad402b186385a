//! Answers the questions, side by side on one graph.

use std::collections::HashMap;

use poplake_model::{Array, MemoryBudget};
use poplake_query::replay::network_study;
use poplake_replay::{Burst, Change, Fit, Graph, PlacementError, Predictor, Settings, combine};
use poplake_results::NetworkStudy;
use rayon::prelude::*;

use super::questions::{Improvement, Platform, Questions};
use crate::error::{Error, Result};
use crate::run::Run;

/// The bursts of each phase or region that is to be improved, by its name.
pub type Targets = HashMap<String, Array<Burst>>;

pub struct Predictions {
    pub measured_runtime_ns: i64,
    pub what_ifs: Vec<WhatIf>,
    pub network: Option<NetworkStudy>,
    pub stored: Option<Run>,
}

pub struct WhatIf {
    pub(super) platform: Platform,
    pub(super) program: Vec<Improvement>,
    /// `None` if the costs overflow it.
    pub runtime_ns: Option<i64>,
}

impl Predictions {
    pub(super) fn new(graph: &Graph, questions: &Questions, targets: &Targets) -> Result<Self> {
        let predictor = Predictor::new(graph);
        let mut platforms = questions.platforms.clone();
        let mut network = None;
        if let Some(platform) = &questions.fitted {
            let scenario = platform.scenario();
            let fit = predictor.fit(&scenario).map_err(misplaced(platform))?;
            let sweeps = questions.sweeps.then(|| predictor.sweeps(&scenario, &fit));
            let sweeps = sweeps.transpose().map_err(misplaced(platform))?;
            network = Some(network_study(&fit, sweeps.as_ref(), graph.measured_runtime_ns()));
            platforms.iter_mut().for_each(|platform| fall_back_on(&fit, &mut platform.settings));
        }
        let pairs =
            platforms.iter().flat_map(|platform| questions.programs.iter().map(move |program| (platform, program)));
        let pairs: Vec<_> = pairs.take(questions.what_if_count).collect();
        let what_ifs: Vec<Result<WhatIf>> = pairs
            .into_par_iter()
            .map(|(platform, program)| WhatIf::new(&predictor, platform, program, targets))
            .collect();
        Ok(Self {
            measured_runtime_ns: graph.measured_runtime_ns(),
            what_ifs: what_ifs.into_iter().collect::<Result<_>>()?,
            network,
            stored: None,
        })
    }
}

impl WhatIf {
    fn new(predictor: &Predictor, platform: &Platform, program: &[Improvement], targets: &Targets) -> Result<Self> {
        let changes = changes(program, targets, predictor.graph.budget());
        let runtime_ns = predictor.runtime_ns(&platform.scenario(), &changes);
        let runtime_ns = Some(runtime_ns.map_err(misplaced(platform))?).filter(|ns| *ns < i64::MAX);
        Ok(Self { platform: platform.clone(), program: program.to_vec(), runtime_ns })
    }

    /// Those in force. All are `None` on the measured platform.
    pub fn settings(&self) -> Settings {
        self.platform.scenario().effective_settings()
    }

    pub fn has_queues(&self) -> bool {
        self.platform.scenario().has_queues()
    }

    pub fn machine_file(&self) -> Option<&str> {
        self.platform.machine.as_ref().map(|file| file.name.as_str())
    }

    /// In words; `None` for the measured program.
    pub fn change(&self) -> Option<String> {
        let improvements: Vec<String> = self.program.iter().map(Improvement::describe).collect();
        (!improvements.is_empty()).then(|| improvements.join("; "))
    }
}

pub fn changes(program: &[Improvement], targets: &Targets, budget: &MemoryBudget) -> Array<Change> {
    let plan: Vec<_> = program.iter().map(|step| (step.remedy, targets[&step.target].as_slice())).collect();
    combine(&plan, budget)
}

pub fn misplaced(platform: &Platform) -> impl Fn(PlacementError) -> Error + '_ {
    move |cause| match &platform.machine {
        Some(file) => Error::file(&file.name, cause),
        None => Error::usage(cause),
    }
}

fn fall_back_on(fit: &Fit, settings: &mut Settings) {
    settings.latency_ns.get_or_insert(fit.latency_ns);
    settings.bytes_per_ns.get_or_insert(fit.bytes_per_ns);
}

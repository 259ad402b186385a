//! A MAQAO experiment.
#![no_main]

poplake_fuzz::target!(
    poplake_fuzz::profile,
    [
        "shared/run_0/global_metrics.csv",
        "shared/run_0/local_vars.csv",
        "shared/run_0/expert_loops.csv",
        "shared/lprof_npsu_run_0/lprof_categorization.csv",
        "shared/lprof_npsu_run_0/lprof_functions_alpha_99_99.csv",
        "shared/lprof_npsu_run_0/lprof_loops_alpha_99_99.csv"
    ]
);

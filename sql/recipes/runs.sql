-- A run with its main efficiencies, as fractions, in columns. run_metrics says why one is NULL.
-- @column run_id: The run.
-- @column name: Its name.
-- @column app: Its app label; NULL if it has none.
-- @column ranks: Its tasks.
-- @column threads: The host threads of its largest task.
-- @column partial: Its input was cut off.
-- @column runtime_ns: The runtime, in ns; NULL if it is unknown.
-- @column parallel_efficiency: Mean useful time / runtime; NULL without useful time.
-- @column load_balance: Mean / largest useful time; NULL without useful time.
-- @column communication_efficiency: Largest useful time / runtime; NULL without useful time.
-- @column serialization_efficiency: Largest useful time / ideal runtime; NULL without a replay, and for a hybrid run.
-- @column transfer_efficiency: Ideal runtime / runtime; NULL likewise.
-- @column mpi_parallel_efficiency: Mean time outside MPI / runtime; NULL unless the run is hybrid.
-- @column inner_parallel_efficiency: Parallel efficiency / MPI parallel efficiency; NULL likewise.
-- @column ipc: Useful instructions per cycle; NULL without counters.
-- @column frequency_ghz: The clock rate in useful time, in GHz; NULL without counters.
CREATE VIEW efficiency_table AS
SELECT r.run_id, name, app, ranks, threads, partial,
    max(CASE WHEN metric = 'runtime_ns' THEN value END) AS runtime_ns,
    max(CASE WHEN metric = 'parallel_efficiency' THEN value END) AS parallel_efficiency,
    max(CASE WHEN metric = 'load_balance' THEN value END) AS load_balance,
    max(CASE WHEN metric = 'communication_efficiency' THEN value END) AS communication_efficiency,
    max(CASE WHEN metric = 'serialization_efficiency' THEN value END) AS serialization_efficiency,
    max(CASE WHEN metric = 'transfer_efficiency' THEN value END) AS transfer_efficiency,
    max(CASE WHEN metric = 'mpi_parallel_efficiency' THEN value END) AS mpi_parallel_efficiency,
    max(CASE WHEN metric = 'inner_parallel_efficiency' THEN value END) AS inner_parallel_efficiency,
    max(CASE WHEN metric = 'ipc' THEN value END) AS ipc,
    max(CASE WHEN metric = 'frequency_ghz' THEN value END) AS frequency_ghz
FROM runs r LEFT JOIN run_metrics m ON m.run_id = r.run_id
GROUP BY r.run_id, name, app, ranks, threads, partial;

-- A run against the reference run of its app, with ratios in columns. series_metrics says why one is NULL.
-- @column run_id: The run.
-- @column name: Its name.
-- @column app: Its app label; NULL if it has none.
-- @column ranks: Its tasks.
-- @column threads: The host threads of its largest task.
-- @column partial: Its input was cut off.
-- @column scaling: strong or weak; NULL if the runs cannot be scaled against each other.
-- @column speedup: The reference's runtime / its own, times the growth in resources if scaling is weak; NULL for a lone run.
-- @column scaling_efficiency: Speedup / the growth in resources; NULL if scaling is.
-- @column global_efficiency: Parallel efficiency x computation scalability; for a lone run, the former; else NULL if scaling is.
-- @column computation_scalability: The reference's useful time / its own, for equal work; NULL if scaling is.
-- @column ipc_scalability: Its IPC / the reference's; also NULL without counters.
-- @column instruction_scalability: The reference's instructions / its own, for equal work; also NULL without counters.
-- @column frequency_scalability: Its clock rate / the reference's; also NULL without counters.
CREATE VIEW scaling_table AS
SELECT r.run_id, name, app, ranks, threads, partial, max(scaling) AS scaling,
    max(CASE WHEN metric = 'speedup' THEN value END) AS speedup,
    max(CASE WHEN metric = 'scaling_efficiency' THEN value END) AS scaling_efficiency,
    max(CASE WHEN metric = 'global_efficiency' THEN value END) AS global_efficiency,
    max(CASE WHEN metric = 'computation_scalability' THEN value END) AS computation_scalability,
    max(CASE WHEN metric = 'ipc_scalability' THEN value END) AS ipc_scalability,
    max(CASE WHEN metric = 'instruction_scalability' THEN value END) AS instruction_scalability,
    max(CASE WHEN metric = 'frequency_scalability' THEN value END) AS frequency_scalability
FROM runs r LEFT JOIN series_metrics m ON m.run_id = r.run_id
GROUP BY r.run_id, name, app, ranks, threads, partial;

-- A user region of a run with its main efficiencies, as fractions, in columns. region_metrics says why one is NULL.
-- @column run_id: The run.
-- @column region: The region, with all that it encloses.
-- @column runtime_ns: The largest time that one task spends in it, in ns.
-- @column parallel_efficiency: Mean useful time / runtime; NULL without useful time.
-- @column load_balance: Mean / largest useful time; NULL without useful time.
-- @column communication_efficiency: Largest useful time / runtime; NULL without useful time.
-- @column serialization_efficiency: Largest useful time / ideal runtime; NULL without a replay, and for a hybrid run.
-- @column transfer_efficiency: Ideal runtime / runtime; NULL likewise.
-- @column ipc: Useful instructions per cycle; NULL without counters.
-- @column frequency_ghz: The clock rate in useful time, in GHz; NULL without counters.
CREATE VIEW region_efficiency AS
SELECT run_id, region,
    max(CASE WHEN metric = 'runtime_ns' THEN value END) AS runtime_ns,
    max(CASE WHEN metric = 'parallel_efficiency' THEN value END) AS parallel_efficiency,
    max(CASE WHEN metric = 'load_balance' THEN value END) AS load_balance,
    max(CASE WHEN metric = 'communication_efficiency' THEN value END) AS communication_efficiency,
    max(CASE WHEN metric = 'serialization_efficiency' THEN value END) AS serialization_efficiency,
    max(CASE WHEN metric = 'transfer_efficiency' THEN value END) AS transfer_efficiency,
    max(CASE WHEN metric = 'ipc' THEN value END) AS ipc,
    max(CASE WHEN metric = 'frequency_ghz' THEN value END) AS frequency_ghz
FROM region_metrics
GROUP BY run_id, region;

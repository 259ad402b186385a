-- In the views of this folder a metric is a column. If it is NULL, `<metric>_note` or else `reason` says why; if
-- those are NULL too, or `<metric>_applies` is false, the metric does not apply.
-- `@metric` gives its name, label, group, parent, unit and tags, and `@tags` those of all metrics of its view.
-- query/results/src/metric.rs says what each tag means.

-- The POP tree of any run, down to communication efficiency.
-- @metric runtime_ns | Runtime | overview | | ns | over_time cumulative
--   The length of the trace, window or region. An nsys2prv trace with MPI runs from MPI_Init to MPI_Finalize.
--   = the later of the header's end and the last record
-- @metric useful_total_ns | Useful time, total | raw | | ns | over_time cumulative
--   Time in the Running state, over all threads. With MPI and GPUs, over host threads and devices.
--   = sum of useful time
-- @metric useful_avg_ns | Useful time, mean | raw | | ns | over_time cumulative
--   Useful time per thread that ever runs. With GPUs, idle units count too.
--   = useful total / units
-- @metric useful_max_ns | Useful time, largest | raw | | ns | over_time cumulative
--   The useful time of the busiest unit.
--   = largest useful time
-- @metric parallel_efficiency | Parallel efficiency | application | global_efficiency | efficiency | factor
--   The share of the resources' time that goes into useful work.
--   = mean useful time / runtime
-- @metric load_balance | Load balance | application | parallel_efficiency | efficiency | factor
--   How evenly useful work is spread.
--   = mean useful time / largest useful time
-- @metric communication_efficiency | Communication efficiency | application | parallel_efficiency | efficiency | factor
--   The share of the runtime that even the busiest unit works, the rest being communication and waiting.
--   = largest useful time / runtime
-- @metric flushing_share | Flushing | overview | | share
--   The share of all threads' time that the tracer spends writing its buffer.
--   = flush time / (processes x runtime)
CREATE VIEW pop_metrics AS
SELECT run_id, part, reason, runtime_ns, useful_total_ns, useful_avg_ns, useful_max_ns,
    useful_avg_ns / elapsed_ns AS parallel_efficiency,
    useful_avg_ns / nullif(useful_max_ns, 0) AS load_balance,
    useful_max_ns / elapsed_ns AS communication_efficiency,
    flush_ns / (nullif(host_threads + streams, 0) * elapsed_ns) AS flushing_share
FROM _basis;

-- What the replay adds for a run of one runtime.
-- @metric ideal_runtime_ns | Ideal runtime | raw | | ns | over_time cumulative replay
--   The runtime on a network without latency or bandwidth limit, with all dependences kept.
--   = the advance of the furthest ideal clock
-- @metric serialization_efficiency | Serialization efficiency | application | communication_efficiency | efficiency | factor replay
--   What dependences between ranks would cost even on a perfect network.
--   = largest useful time / ideal runtime
-- @metric transfer_efficiency | Transfer efficiency | application | communication_efficiency | efficiency | factor replay
--   What moving data costs.
--   = ideal runtime / runtime
CREATE VIEW replay_metrics AS
SELECT run_id, part, ideal_runtime_ns, ideal_runtime_ns_note,
    CASE WHEN is_flat THEN useful_max_ns / nullif(ideal_runtime_ns, 0) END AS serialization_efficiency,
    CASE WHEN is_flat THEN ideal_runtime_ns / elapsed_ns END AS transfer_efficiency,
    CASE WHEN NOT is_flat THEN NULL
        WHEN useful_max_ns > ideal_runtime_ns THEN 'above 1: the busiest rank is not the one furthest ahead in the replay'
        ELSE ideal_runtime_ns_note END AS serialization_efficiency_note,
    CASE WHEN NOT is_flat THEN NULL
        WHEN ideal_runtime_ns > runtime_ns THEN 'above 1: the replay waits where the real run did not'
        ELSE ideal_runtime_ns_note END AS transfer_efficiency_note,
    CASE WHEN is_flat THEN reason END AS reason
FROM (
    -- Further threads that never work leave a run flat.
    SELECT *, coalesce(no_replay, replay_note) AS ideal_runtime_ns_note,
        NOT is_hybrid OR (NOT uses_openmp AND streams = 0 AND running_threads <= ranks) IS TRUE AS is_flat
    FROM _basis
);

-- Where the runtime goes. With the mean useful time these sum to the runtime.
-- @metric load_balance_lost_ns | Lost to load imbalance | raw | | ns | cumulative
--   How much sooner the run would end with its work spread evenly. For a hybrid run, evenly over ranks.
--   = largest useful time - mean useful time; for a hybrid run, of time outside MPI
-- @metric serialization_lost_ns | Lost to serialization | raw | | ns | cumulative replay
--   What dependences between ranks add to the busiest rank's time.
--   = ideal runtime - largest useful time (or time outside MPI)
-- @metric transfer_lost_ns | Lost to transfer | raw | | ns | cumulative replay
--   What a perfect network would save.
--   = runtime - ideal runtime
-- @metric communication_lost_ns | Lost to communication | raw | | ns | cumulative
--   Serialization and transfer together, for a run without an ideal runtime.
--   = runtime - largest useful time (or time outside MPI)
-- @metric inner_lost_ns | Lost inside ranks | raw | | ns | cumulative
--   What threads or devices lose while their rank is outside MPI.
--   = mean time outside MPI - mean useful time
CREATE VIEW loss_metrics AS
SELECT run_id, part, CAST(NULL AS VARCHAR) AS reason,
    largest_ns - mean_ns AS load_balance_lost_ns,
    ideal_runtime_ns - largest_ns AS serialization_lost_ns,
    runtime_ns - ideal_runtime_ns AS transfer_lost_ns,
    CASE WHEN ideal_runtime_ns IS NULL THEN runtime_ns - largest_ns END AS communication_lost_ns,
    CASE WHEN has_ranks THEN mean_ns - useful_avg_ns END AS inner_lost_ns
FROM (
    SELECT *, CASE WHEN has_ranks THEN outside_mpi_max_ns ELSE useful_max_ns END AS largest_ns,
        CASE WHEN has_ranks THEN outside_mpi_avg_ns ELSE useful_avg_ns END AS mean_ns
    FROM (SELECT *, is_hybrid AND outside_mpi_max_ns IS NOT NULL AS has_ranks FROM _basis)
);

-- Hardware counters in useful time. A reading counts once if its span overlaps useful time.
-- @metric useful_instructions | Useful instructions | raw | | count | over_time cumulative counters
--   Instructions that host threads complete in useful time.
--   = sum of the readings that overlap useful time
-- @metric useful_cycles | Useful cycles | raw | | count | over_time cumulative counters
--   Cycles that host threads spend in useful time.
--   = sum of the readings that overlap useful time
-- @metric ipc | IPC | overview | | ratio | over_time counters
--   Instructions per cycle in useful time. With rotating counter sets, over the sets that have both.
--   = useful instructions / useful cycles
-- @metric frequency_ghz | Frequency | overview | | ghz | counters
--   The mean clock rate in useful time.
--   = useful cycles / the useful time in which cycles were counted
CREATE VIEW counter_metrics AS
SELECT run_id, part, useful_instructions, useful_cycles,
    nullif(paired_instructions, 0) / nullif(paired_cycles, 0) AS ipc,
    CASE WHEN format <> 'dimemas' THEN useful_cycles / nullif(cycles_time_ns, 0) END AS frequency_ghz,
    CASE WHEN format = 'dimemas' THEN 'a simulation keeps the counters but changes the times' END AS frequency_ghz_note,
    CASE WHEN has_intervals AND NOT has_states THEN reason
        WHEN useful_instructions IS NULL AND useful_cycles IS NULL THEN 'the run has no hardware counters'
        WHEN useful_cycles IS NULL THEN 'the run has no cycle counter'
        WHEN useful_instructions IS NULL THEN 'the run has no instruction counter'
        ELSE 'instructions and cycles were never counted together' END AS reason
FROM _basis;

-- Load balance by level. The two multiply to load balance, or for a hybrid run to MPI load balance.
-- @metric internode_load_balance | Load balance between nodes | nodes | | efficiency | factor
--   How evenly work is spread over nodes.
--   = mean useful time (or time outside MPI) / its largest mean over one node
-- @metric intranode_load_balance | Load balance within nodes | nodes | | efficiency | factor
--   How evenly work is spread inside the nodes.
--   = largest mean over one node / largest useful time (or time outside MPI)
-- @needs nodes
CREATE VIEW node_metrics AS
SELECT run_id, part, reason,
    CASE WHEN by_rank THEN outside_mpi_avg_ns / nullif(outside_mpi_node_max_ns, 0)
        ELSE useful_avg_ns / nullif(useful_node_max_ns, 0) END AS internode_load_balance,
    CASE WHEN by_rank THEN outside_mpi_node_max_ns / nullif(outside_mpi_max_ns, 0)
        ELSE useful_node_max_ns / nullif(useful_max_ns, 0) END AS intranode_load_balance
FROM (SELECT *, is_hybrid OR useful_node_max_ns IS NULL AS by_rank FROM _basis)
WHERE nodes > 1 AND outside_mpi_node_max_ns IS NOT NULL;

-- The sums that every formula starts from, in ns unless they are counts. A sum that the run's data cannot give is
-- NULL. Queries see the stored sums of whole runs.
-- @column run_id: The run.
-- @column part: `all` for the whole run, `w<n>` for a time window or `r<name>` for a user region.
-- @column runtime_ns: Its length; for a region, the largest time that one task spends in it.
-- @column ideal_runtime_ns: Its length on the ideal network: the advance of the furthest ideal clock.
-- @column useful_total_ns: Useful time, summed over the units: threads, or with MPI and GPUs, host threads and devices.
-- @column useful_avg_ns: Its mean over the units that ever run; with GPUs, over all.
-- @column useful_max_ns: Its largest value.
-- @column useful_node_max_ns: Its largest mean over one node.
-- @column useful_instructions: Instructions in the useful time of host threads.
-- @column useful_cycles: Cycles in that time.
-- @column paired_instructions: Those instructions that were counted together with cycles.
-- @column paired_cycles: Those cycles that were counted together with instructions.
-- @column cycles_time_ns: The useful time in which cycles were counted.
-- @column instructions_time_share: The fraction of the useful time whose counter set counts instructions.
-- @column instruction_threads: Threads that counted instructions.
-- @column running_threads: Host threads that are useful at some time in the run.
-- @column outside_mpi_total_ns: Time outside MPI, summed over ranks.
-- @column outside_mpi_avg_ns: Its mean over ranks, weighted by their threads unless there are GPUs.
-- @column outside_mpi_max_ns: Its largest value.
-- @column outside_mpi_node_max_ns: Its largest mean over one node.
-- @column outside_mpi_threads_ns: Its sum with each rank counted once per host thread.
-- @column ideal_outside_mpi_ns: The ideal runtime less the least time that a task spends in MPI in the replay.
-- @column omp_work_ns: Useful and MPI time of host threads.
-- @column omp_serial_ns: Time that workers idle while the first thread computes alone or is in MPI.
-- @column omp_imbalance_ns: Time that threads wait for the slowest of each parallel region.
-- @column omp_scheduling_ns: Time in scheduling, fork and join.
-- @column host_useful_ns: Useful time of host threads.
-- @column host_useful_max_ns: Its largest value.
-- @column host_gpu_call_ns: Time that host threads spend in GPU calls.
-- @column device_kernel_ns: Time in kernels, summed over devices.
-- @column device_kernel_max_ns: Its largest value.
-- @column device_active_ns: Time in kernels or transfers, summed over devices.
-- @column device_active_max_ns: Its largest value.
-- @column flush_ns: Time that the tracer spends writing its buffer.
-- @column io_ns: Time in POSIX or MPI file calls. A trace counts their overlap once; imported totals cannot.
-- @column posix_io_ns: Time in POSIX and C I/O calls.
-- @column posix_io_max_ns: Its largest value on one thread.
-- @column mpi_io_ns: Time in MPI file calls.
-- @column mpi_io_max_ns: Its largest value on one thread.
-- @stored
CREATE VIEW quantities AS
SELECT * FROM _measured_quantities
UNION ALL BY NAME
SELECT * FROM _imported_quantities;

-- @needs intervals
CREATE VIEW _measured_quantities AS
WITH threads AS (
    SELECT run_id, part, max(time_ns) AS runtime_ns, sum(useful_ns) AS useful_ns, max(useful_ns) AS useful_max_ns,
        sum(computed_ns) AS computed_ns, max(computed_ns) AS computed_max_ns, count(computed_ns) AS computing_threads,
        sum(flush_ns) AS flush_ns
    FROM _thread_totals
    WHERE role <> 'ignored'
    GROUP BY run_id, part
), hosts AS (
    SELECT run_id, part, sum(useful_ns) AS useful_ns, max(useful_ns) AS useful_max_ns,
        nullif(sum(instructions), 0) AS instructions, nullif(sum(cycles), 0) AS cycles,
        sum(paired_instructions) AS paired_instructions, sum(paired_cycles) AS paired_cycles,
        sum(CASE WHEN cycles > 0 THEN cycles_time_ns END) AS cycles_time_ns,
        1 - coalesce(sum(uncounted_ns), 0) / CAST(nullif(sum(useful_ns), 0) AS DOUBLE) AS instructions_time_share,
        count(CASE WHEN instructions > 0 THEN 1 END) AS instruction_threads,
        sum(free_ns + mpi_io_ns) AS mpi_ns, sum(scheduling_ns) AS scheduling_ns, sum(gpu_call_ns) AS gpu_call_ns,
        sum(io_ns) AS io_ns, sum(posix_io_ns) AS posix_io_ns, max(posix_io_ns) AS posix_io_max_ns,
        sum(mpi_io_ns) AS mpi_io_ns, max(mpi_io_ns) AS mpi_io_max_ns
    FROM _thread_totals
    WHERE role = 'host'
    GROUP BY run_id, part
), nodes AS (
    SELECT run_id, part, max(run_running_threads) AS running_threads,
        max(ideal_before_ns + ideal_ns) AS ideal_after_ns, max(ideal_before_ns) AS ideal_before_ns,
        min(ideal_mpi_ns) AS ideal_mpi_ns, sum(outside_mpi_ns) AS outside_ns, max(outside_mpi_ns) AS outside_max_ns,
        sum(threads * outside_mpi_ns) AS thread_outside_ns,
        sum(weight * outside_mpi_ns) AS weighted_outside_ns, max(run_weight) AS run_weight,
        CAST(sum(weight * outside_mpi_ns) AS DOUBLE) / max(node_weight) AS outside_mean_ns,
        CAST(sum(useful_ns) AS DOUBLE) / nullif(max(node_running_threads), 0) AS useful_mean_ns,
        sum((threads - 1) * alone_ns) AS serial_ns
    FROM _task_totals
    GROUP BY run_id, part, node
), tasks AS (
    SELECT run_id, part, max(running_threads) AS running_threads,
        max(ideal_after_ns) - max(ideal_before_ns) AS ideal_ns, min(ideal_mpi_ns) AS ideal_mpi_ns,
        sum(outside_ns) AS outside_ns, sum(thread_outside_ns) AS thread_outside_ns, max(outside_max_ns) AS outside_max_ns,
        CAST(sum(weighted_outside_ns) AS DOUBLE) / max(run_weight) AS outside_avg_ns,
        max(outside_mean_ns) AS outside_node_max_ns, max(useful_mean_ns) AS useful_node_max_ns, sum(serial_ns) AS serial_ns
    FROM nodes
    GROUP BY run_id, part
), joined AS (
    SELECT a.run_id, a.part, a.runtime_ns,
        CASE WHEN f.no_replay IS NULL THEN t.ideal_ns END AS ideal_runtime_ns,
        CASE WHEN NOT f.has_states THEN NULL
            WHEN f.reports_mpi_time AND a.computing_threads > 0 THEN a.computed_ns
            WHEN f.uses_mpi AND f.devices > 0 THEN coalesce(h.useful_ns, 0) + coalesce(d.kernel_ns, 0)
            ELSE a.useful_ns END AS useful_total_ns,
        CASE WHEN f.reports_mpi_time AND a.computing_threads > 0 THEN a.computing_threads
            WHEN f.uses_mpi AND f.devices > 0 THEN f.host_threads + f.devices
            WHEN f.devices > 0 THEN f.host_threads + f.streams
            ELSE t.running_threads END AS units,
        CASE WHEN NOT f.has_states THEN NULL
            WHEN f.reports_mpi_time AND a.computing_threads > 0 THEN a.computed_max_ns
            WHEN f.uses_mpi AND f.devices > 0 THEN greatest(h.useful_max_ns, d.kernel_max_ns)
            ELSE a.useful_max_ns END AS useful_max_ns,
        CASE WHEN f.has_states AND NOT f.burst_mode THEN t.useful_node_max_ns END AS useful_node_max_ns,
        h.instructions AS useful_instructions, h.cycles AS useful_cycles, h.paired_instructions, h.paired_cycles,
        h.cycles_time_ns, h.instructions_time_share, t.running_threads, nullif(h.instruction_threads, 0) AS instruction_threads,
        CASE WHEN f.has_mpi_calls THEN t.outside_ns END AS outside_mpi_total_ns,
        CASE WHEN f.has_mpi_calls THEN t.outside_avg_ns END AS outside_mpi_avg_ns,
        CASE WHEN f.has_mpi_calls THEN t.outside_max_ns END AS outside_mpi_max_ns,
        CASE WHEN f.has_mpi_calls THEN t.outside_node_max_ns END AS outside_mpi_node_max_ns,
        CASE WHEN f.has_mpi_calls THEN t.thread_outside_ns END AS outside_mpi_threads_ns,
        CASE WHEN f.no_replay IS NULL THEN t.ideal_ns - t.ideal_mpi_ns END AS ideal_outside_mpi_ns,
        CASE WHEN f.has_parallel_functions THEN h.useful_ns + h.mpi_ns END AS omp_work_ns,
        CASE WHEN f.has_parallel_functions THEN t.serial_ns END AS omp_serial_ns,
        CASE WHEN f.has_parallel_functions AND a.part = 'all' THEN coalesce(o.imbalance_ns, 0) END AS omp_imbalance_ns,
        CASE WHEN f.has_parallel_functions THEN h.scheduling_ns END AS omp_scheduling_ns,
        CASE WHEN f.has_states THEN h.useful_ns END AS host_useful_ns,
        CASE WHEN f.has_states THEN h.useful_max_ns END AS host_useful_max_ns,
        h.gpu_call_ns AS host_gpu_call_ns,
        CASE WHEN f.devices > 0 THEN coalesce(d.kernel_ns, 0) END AS device_kernel_ns,
        CASE WHEN f.devices > 0 THEN coalesce(d.kernel_max_ns, 0) END AS device_kernel_max_ns,
        CASE WHEN f.devices > 0 THEN coalesce(d.active_ns, 0) END AS device_active_ns,
        CASE WHEN f.devices > 0 THEN coalesce(d.active_max_ns, 0) END AS device_active_max_ns,
        coalesce(a.flush_ns, 0) AS flush_ns, h.io_ns, h.posix_io_ns, h.posix_io_max_ns, h.mpi_io_ns, h.mpi_io_max_ns
    FROM (
        -- Only MPI by itself: with further threads, the reports say nothing about theirs.
        SELECT *, burst_mode AND NOT uses_openmp AND host_threads + streams = ranks AS reports_mpi_time FROM run_facts
    ) f
    JOIN threads a ON f.run_id = a.run_id
    LEFT JOIN hosts h ON h.run_id = a.run_id AND h.part = a.part
    LEFT JOIN tasks t ON t.run_id = a.run_id AND t.part = a.part
    LEFT JOIN _device_totals d ON d.run_id = a.run_id AND d.part = a.part
    LEFT JOIN _omp_imbalance o ON o.run_id = a.run_id
    WHERE f.has_intervals
)
SELECT * EXCLUDE (units), CAST(useful_total_ns AS DOUBLE) / nullif(units, 0) AS useful_avg_ns FROM joined;

-- When one region is measured, it takes the place of the whole run.
-- @needs imported
CREATE VIEW _imported_quantities AS
SELECT i.* EXCLUDE (region),
    CASE WHEN i.region IS NOT DISTINCT FROM s.region THEN 'all' ELSE 'r' || i.region END AS part,
    useful_instructions AS paired_instructions, useful_cycles AS paired_cycles,
    coalesce(posix_io_ns, 0) + coalesce(mpi_io_ns, 0) AS io_ns
FROM _scopes s JOIN imported_totals i ON s.run_id = i.run_id
WHERE s.region IS NULL OR i.region = s.region;

-- What the formulas read: the sums beside the kind of run, with zero divisors made NULL and the reason for a
-- missing value.
-- @stored
CREATE VIEW _basis AS
SELECT q.*, f.* EXCLUDE (run_id), nullif(runtime_ns, 0) AS elapsed_ns,
    CASE WHEN f.has_intervals AND NOT f.has_states THEN 'the trace has no states'
        WHEN runtime_ns = 0 THEN 'no time passes'
        WHEN coalesce(useful_max_ns, useful_total_ns) = 0 THEN 'there is no useful time'
        WHEN f.has_intervals THEN 'there is no time of the kind that it divides by'
        ELSE 'a ' || f.format || ' result does not hold what it needs' END AS reason
FROM run_facts f JOIN quantities q ON f.run_id = q.run_id;

-- The host and the devices, as two independent trees. A device's streams are flattened, so overlap counts once.
-- @metric host_parallel_efficiency | Host parallel efficiency | host | host_global_efficiency | efficiency | factor
--   The share of the hosts' time that goes into their own useful work.
--   = MPI parallel efficiency x offload efficiency; without MPI, offload efficiency. With MPI and threads, also x host
--   thread efficiency
-- @metric offload_efficiency | Offload efficiency | host | host_parallel_efficiency | efficiency | factor
--   How much of its time outside MPI the host computes, and does not manage or wait for a device.
--   = host useful time / time outside MPI; without MPI, / (host threads x runtime); with MPI and threads, / (host
--   useful time + time in device calls)
-- @metric host_thread_efficiency | Host thread efficiency | host | host_parallel_efficiency | efficiency | factor
--   With MPI, threads and devices: how much of their time outside MPI the host's threads do not idle.
--   = host useful time / time outside MPI / offload efficiency
-- @metric device_parallel_efficiency | Device parallel efficiency | device | device_global_efficiency | efficiency | factor
--   The share of the devices' time that goes into kernels.
--   = kernel time / (devices x runtime)
-- @metric device_load_balance | Device load balance | device | device_parallel_efficiency | efficiency | factor
--   How evenly kernels are spread over devices.
--   = mean / largest kernel time
-- @metric device_communication_efficiency | Device communication efficiency | device | device_parallel_efficiency | efficiency | factor
--   What transfers cost that no kernel hides.
--   = largest kernel time / largest time in kernels or transfers
-- @metric device_orchestration_efficiency | Device orchestration efficiency | device | device_parallel_efficiency | efficiency | factor
--   How well the host keeps the devices busy.
--   = largest time in kernels or transfers / runtime
-- @tags devices
-- @needs gpu
CREATE VIEW gpu_metrics AS
SELECT run_id, part,
    CASE WHEN uses_mpi THEN outside_mpi_avg_ns / elapsed_ns ELSE 1 END * host_share AS host_parallel_efficiency,
    offload AS offload_efficiency,
    host_share / nullif(offload, 0) AS host_thread_efficiency, has_three_levels AS host_thread_efficiency_applies,
    device_kernel_ns / (nullif(devices, 0) * elapsed_ns) AS device_parallel_efficiency,
    device_kernel_ns / nullif(devices * device_kernel_max_ns, 0) AS device_load_balance,
    device_kernel_max_ns / nullif(device_active_max_ns, 0) AS device_communication_efficiency,
    device_active_max_ns / elapsed_ns AS device_orchestration_efficiency,
    CASE WHEN has_intervals AND devices = 0 THEN 'no .row file tells GPU streams from threads'
        WHEN device_kernel_ns = 0 THEN 'no kernel runs' ELSE reason END AS reason
FROM (
    SELECT *, coalesce(CASE WHEN has_three_levels
        THEN not_offloading_ns / nullif(not_offloading_ns + host_gpu_call_ns, 0) END, host_share) AS offload
    FROM (
        SELECT *, CASE WHEN devices > 0 THEN host_useful_ns END
            / nullif(CASE WHEN NOT uses_mpi THEN host_threads * runtime_ns
                WHEN uses_openmp THEN coalesce(outside_mpi_threads_ns, outside_mpi_total_ns)
                ELSE outside_mpi_total_ns END, 0) AS host_share,
            uses_mpi AND devices > 0 AND (uses_openmp OR host_threads > ranks) AS has_three_levels,
            -- TALP counts OpenMP's losses on the host's side.
            host_useful_ns + CASE WHEN has_intervals THEN 0
                ELSE coalesce(omp_serial_ns + omp_imbalance_ns + omp_scheduling_ns, 0) END AS not_offloading_ns
        FROM _basis
        WHERE uses_gpu
    )
);

-- A GPU's sampled counters, each holding until the next sample. J(x) is the time integral of counter x.
-- @metric gpu_active | GPU active | gpu_counters | | share | higher_is_better
--   The share of the time in which the graphics engine has work.
--   = J(GR Active) / (GPUs x runtime)
-- @metric sm_utilization | SM utilization | gpu_counters | | efficiency
--   How often the multiprocessors issue an instruction while the GPU is active.
--   = J(SM Issue) / J(GR Active)
-- @metric sm_coverage | SM coverage | gpu_counters | sm_utilization | efficiency
--   How many multiprocessors have work while the GPU is active.
--   = J(SMs Active) / J(GR Active)
-- @metric sm_issue_efficiency | SM issue efficiency | gpu_counters | sm_utilization | efficiency
--   How often an active multiprocessor issues an instruction.
--   = J(SM Issue) / J(SMs Active)
-- @metric achieved_occupancy | Achieved occupancy | gpu_counters | | share | higher_is_better
--   How many of an active multiprocessor's warp slots are in use.
--   = J(Compute Warps in Flight) / J(SMs Active)
-- @metric tensor_activity | Tensor core activity | gpu_counters | | share | higher_is_better
--   How busy the tensor cores are while the GPU is active.
--   = J(Tensor Active) / J(GR Active)
-- @metric dram_read_share | DRAM read bandwidth | gpu_counters | | share
--   The share of the peak read bandwidth while the GPU is active.
--   = J(DRAM Read x GR Active) / J(GR Active)
-- @metric dram_write_share | DRAM write bandwidth | gpu_counters | | share
--   The share of the peak write bandwidth while the GPU is active.
--   = J(DRAM Write x GR Active) / J(GR Active)
-- @metric gpc_clock_ghz | GPC clock | gpu_counters | | ghz
--   The clock rate while the GPU is active.
--   = J(clock x GR Active) / J(GR Active)
-- @needs devices
CREATE VIEW gpu_counter_metrics AS
SELECT j.run_id, b.part,
    active / 100 / (gpus * b.elapsed_ns) AS gpu_active,
    issue / nullif(active, 0) AS sm_utilization,
    sms / nullif(active, 0) AS sm_coverage,
    issue / nullif(sms, 0) AS sm_issue_efficiency,
    warps / nullif(sms, 0) AS achieved_occupancy,
    tensor / nullif(active, 0) AS tensor_activity,
    reading / nullif(active, 0) / 100 AS dram_read_share,
    writing / nullif(active, 0) / 100 AS dram_write_share,
    -- The clock is recorded in Hz or in MHz.
    clock / nullif(active, 0) / CASE WHEN clock > 1e5 * active THEN 1e9 ELSE 1e3 END AS gpc_clock_ghz,
    CASE WHEN active IS NULL THEN 'one of the nine GPU counters is missing' ELSE 'the GPU is never active' END AS reason
FROM (
    SELECT run_id, count(DISTINCT concat(task, '.', thread)) AS gpus, sum(ns * gr_active) AS active,
        sum(ns * sms_active) AS sms, sum(ns * sm_issue) AS issue, sum(ns * warps_in_flight) AS warps,
        sum(ns * tensor_active) AS tensor, sum(ns * gr_active * dram_read) AS reading,
        sum(ns * gr_active * dram_write) AS writing, sum(ns * gr_active * gpc_clock) AS clock
    FROM (SELECT *, CASE WHEN is_complete THEN end_ns - start_ns END AS ns FROM scoped__gpu_samples)
    GROUP BY run_id
) j
JOIN _basis b ON b.run_id = j.run_id AND b.part = 'all';

-- One row per instant at which a GPU was sampled, with every counter's latest value.
CREATE VIEW _gpu_samples AS
WITH readings AS (
    SELECT e.run_id, e.task, e.thread, time_ns, meaning, e.value / power(10.0, coalesce(l.precision, 0)) AS reading
    FROM (SELECT * FROM threads WHERE role = 'counters') t
    JOIN other_events e ON t.run_id = e.run_id AND t.app = e.app AND t.task = e.task AND t.thread = e.thread
    JOIN event_labels l ON l.run_id = e.run_id AND l.event_type = e.event_type AND l.meaning IS NOT NULL
), instants AS (
    SELECT run_id, task, thread, time_ns,
        max(reading) FILTER (WHERE meaning = 'gr_active') AS read_gr_active,
        max(reading) FILTER (WHERE meaning = 'sms_active') AS read_sms_active,
        max(reading) FILTER (WHERE meaning = 'sm_issue') AS read_sm_issue,
        max(reading) FILTER (WHERE meaning = 'warps_in_flight') AS read_warps_in_flight,
        max(reading) FILTER (WHERE meaning = 'tensor_active') AS read_tensor_active,
        max(reading) FILTER (WHERE meaning = 'dram_read') AS read_dram_read,
        max(reading) FILTER (WHERE meaning = 'dram_write') AS read_dram_write,
        max(reading) FILTER (WHERE meaning = 'gpc_clock') AS read_gpc_clock
    FROM readings
    GROUP BY run_id, task, thread, time_ns
)
SELECT i.run_id, task, thread, time_ns AS start_ns, coalesce(lead(time_ns) OVER w, r.duration_ns) AS end_ns, is_complete,
    last_value(read_gr_active) IGNORE NULLS OVER w AS gr_active,
    last_value(read_sms_active) IGNORE NULLS OVER w AS sms_active,
    last_value(read_sm_issue) IGNORE NULLS OVER w AS sm_issue,
    last_value(read_warps_in_flight) IGNORE NULLS OVER w AS warps_in_flight,
    last_value(read_tensor_active) IGNORE NULLS OVER w AS tensor_active,
    last_value(read_dram_read) IGNORE NULLS OVER w AS dram_read,
    last_value(read_dram_write) IGNORE NULLS OVER w AS dram_write,
    last_value(read_gpc_clock) IGNORE NULLS OVER w AS gpc_clock
FROM instants i
JOIN runs r ON r.run_id = i.run_id
JOIN (SELECT run_id, count(DISTINCT meaning) >= 9 AS is_complete FROM readings GROUP BY run_id) c ON c.run_id = i.run_id
WINDOW w AS (PARTITION BY i.run_id, task, thread ORDER BY time_ns);

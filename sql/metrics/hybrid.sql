-- MPI+X as a product: what MPI loses between ranks, times what the inner runtime loses inside them. A rank is a task,
-- and it is in MPI while any of its threads is. Inner factors exceed 1 where work overlaps MPI.
-- @metric mpi_parallel_efficiency | MPI parallel efficiency | hybrid | | efficiency | factor
--   The share of time that ranks spend outside MPI.
--   = mean time outside MPI / runtime
-- @metric mpi_load_balance | MPI load balance | hybrid | mpi_parallel_efficiency | efficiency | factor
--   How evenly time outside MPI is spread over ranks.
--   = mean / largest time outside MPI
-- @metric mpi_communication_efficiency | MPI communication efficiency | hybrid | mpi_parallel_efficiency | efficiency | factor
--   The share of the runtime that even the busiest rank is outside MPI.
--   = largest time outside MPI / runtime
-- @metric mpi_serialization_efficiency | MPI serialization efficiency | hybrid | mpi_communication_efficiency | efficiency | factor replay
--   What dependences between ranks would cost even on a perfect network.
--   = (ideal runtime - least MPI time of a rank in the replay) / ideal runtime
-- @metric mpi_transfer_efficiency | MPI transfer efficiency | hybrid | mpi_communication_efficiency | efficiency | factor replay
--   What moving data between ranks costs.
--   = MPI communication efficiency / MPI serialization efficiency
-- @metric inner_parallel_efficiency | Inner parallel efficiency | hybrid | | efficiency | factor
--   How well threads or devices use the time that MPI leaves them.
--   = parallel efficiency / MPI parallel efficiency
-- @metric inner_load_balance | Inner load balance | hybrid | inner_parallel_efficiency | efficiency | factor
--   The imbalance that arises inside ranks.
--   = load balance / MPI load balance
-- @metric inner_communication_efficiency | Inner communication efficiency | hybrid | inner_parallel_efficiency | efficiency | factor
--   The synchronisation and runtime overhead inside ranks.
--   = communication efficiency / MPI communication efficiency
-- @metric thread_level_efficiency | Thread level efficiency | hybrid | | efficiency | factor
--   With MPI, threads and GPUs: how much of the time outside MPI host threads compute or drive a GPU.
--   = mean over host threads of (useful time + time in GPU calls) / mean time outside MPI
-- @metric device_level_efficiency | Device level efficiency | hybrid | | efficiency | factor
--   With MPI, threads and GPUs: what hosts and devices together make of that time. MPI parallel efficiency, the
--   thread level and this multiply to parallel efficiency.
--   = mean useful time / mean over host threads of (useful time + time in GPU calls)
-- @needs hybrid
CREATE VIEW hybrid_metrics AS
SELECT run_id, part,
    outside_mpi_avg_ns / elapsed_ns AS mpi_parallel_efficiency,
    outside_mpi_avg_ns / nullif(outside_mpi_max_ns, 0) AS mpi_load_balance,
    outside_mpi_max_ns / elapsed_ns AS mpi_communication_efficiency,
    serialization AS mpi_serialization_efficiency,
    outside_mpi_max_ns / elapsed_ns / nullif(serialization, 0) AS mpi_transfer_efficiency,
    coalesce(no_replay, replay_note) AS mpi_serialization_efficiency_note,
    CASE WHEN outside_mpi_max_ns / elapsed_ns > serialization + 1e-12 THEN 'above 1: the replay waits where the real run did not'
        ELSE coalesce(no_replay, replay_note) END AS mpi_transfer_efficiency_note,
    useful_avg_ns / nullif(outside_mpi_avg_ns, 0) AS inner_parallel_efficiency,
    useful_avg_ns / nullif(useful_max_ns, 0) * outside_mpi_max_ns / nullif(outside_mpi_avg_ns, 0) AS inner_load_balance,
    useful_max_ns / nullif(outside_mpi_max_ns, 0) AS inner_communication_efficiency,
    busy_host_ns / nullif(outside_mpi_avg_ns, 0) AS thread_level_efficiency,
    useful_avg_ns / nullif(busy_host_ns, 0) AS device_level_efficiency,
    has_three_levels AS thread_level_efficiency_applies, has_three_levels AS device_level_efficiency_applies,
    reason
FROM (
    SELECT *, ideal_outside_mpi_ns / nullif(ideal_runtime_ns, 0) AS serialization,
        devices > 0 AND host_threads > ranks AS has_three_levels,
        (host_useful_ns + coalesce(host_gpu_call_ns, 0)) / nullif(host_threads, 0) AS busy_host_ns
    FROM _basis
    WHERE is_hybrid
);

-- OpenMP by itself. Its factors add the three losses to the work N, one after another.
-- @metric omp_parallel_efficiency | OpenMP parallel efficiency | openmp | | efficiency | factor
--   What is left after OpenMP's own losses. N is useful and MPI time of all threads.
--   = N / (N + serial + imbalance + scheduling)
-- @metric omp_serial_efficiency | OpenMP serial efficiency | openmp | omp_parallel_efficiency | efficiency | factor
--   What idle workers lose while the first thread computes alone or is in MPI.
--   = N / (N + serial)
-- @metric omp_load_balance | OpenMP load balance | openmp | omp_parallel_efficiency | efficiency | factor
--   What threads lose to the slowest one, taken per task and parallel region.
--   = (N + serial) / (N + serial + imbalance)
-- @metric omp_scheduling_efficiency | OpenMP scheduling efficiency | openmp | omp_parallel_efficiency | efficiency | factor
--   What scheduling, fork and join cost.
--   = (N + serial + imbalance) / (N + serial + imbalance + scheduling)
-- @metric omp_other_loss_share | Other threading losses | openmp | | share
--   The threads' time that this tree leaves out: waits in barriers and locks beyond the imbalance, threads that are
--   idle or not created while the first neither computes nor is in MPI, and the tracer. The inner efficiencies count
--   it, which is why the two trees differ.
--   = 1 - (N + serial + imbalance + scheduling) / (host threads x runtime)
-- @tags openmp
-- @needs openmp
CREATE VIEW openmp_metrics AS
SELECT run_id, part,
    omp_work_ns / with_scheduling_ns AS omp_parallel_efficiency,
    omp_work_ns / with_serial_ns AS omp_serial_efficiency,
    with_serial_ns / with_imbalance_ns AS omp_load_balance,
    with_imbalance_ns / with_scheduling_ns AS omp_scheduling_efficiency,
    greatest(1 - covered, 0) AS omp_other_loss_share,
    has_intervals AND covered IS NOT NULL AS omp_other_loss_share_applies,
    CASE WHEN covered < 0.95 THEN concat('the OpenMP tree covers only ', CAST(round(100 * covered) AS INT),
        ' % of the threads'' time; parallel efficiency counts the rest too, so the trees differ') END
        AS omp_other_loss_share_note,
    CASE WHEN burst_mode THEN 'a burst-mode trace has no parallel regions'
        WHEN has_states AND NOT has_parallel_functions THEN 'the trace does not mark parallel functions'
        ELSE reason END AS reason
FROM (
    SELECT *, nullif(omp_work_ns + omp_serial_ns, 0) AS with_serial_ns,
        nullif(omp_work_ns + omp_serial_ns + omp_imbalance_ns, 0) AS with_imbalance_ns,
        nullif(omp_work_ns + omp_serial_ns + omp_imbalance_ns + omp_scheduling_ns, 0) AS with_scheduling_ns,
        (omp_work_ns + omp_serial_ns + omp_imbalance_ns + omp_scheduling_ns) / (host_threads * elapsed_ns) AS covered
    FROM _basis
    WHERE uses_openmp AND (part = 'all' OR omp_imbalance_ns IS NOT NULL)
);

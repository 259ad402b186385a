-- The views that read the large tables. For any table or view X, poplake provides
--   scoped_X   its rows clipped to the window or region being measured, with amounts prorated;
--   binned_X   the same, also cut at the edges of time bins, with a `bin` column;
--   earlier_X  its rows clipped to the time before the window;
--   regional_X its columns after `region_path` summed by those before it, and by each region of that path, which
--              is then called `enclosing`.
-- Of a run with over 1,000 regions, regional_X has only the main ones, and binned_X gives all others one name.
-- `_scopes` has a row for each run being measured, and `run_facts` says what kind of run it is.
-- Codes such as $state_useful stand for stored numbers; query/src/library/codes.rs lists them.

-- What moves a task's ideal clock, apart from its time outside MPI. A wait is spent first thing in its call, and
-- whatever exceeds the real call comes at the call's end.
-- @needs replay
CREATE VIEW _ideal_pieces AS
SELECT run_id, task, region_path, start_ns,
    CASE WHEN ideal_ns < 0 THEN end_ns ELSE least(end_ns, start_ns + ideal_ns) END AS end_ns,
    least(ideal_ns, end_ns - start_ns) AS amount
FROM replay_steps
WHERE ideal_ns <> 0
UNION ALL
SELECT run_id, task, region_path, greatest(end_ns - 1, 0), greatest(end_ns, 1), ideal_ns - (end_ns - start_ns)
FROM replay_steps
WHERE ideal_ns > end_ns - start_ns;

-- @needs replay
CREATE VIEW _nested_ideal_pieces AS
SELECT run_id, task, region_path, sum(amount) AS ideal_step_ns, sum(greatest(amount, 0)) AS ideal_wait_ns
FROM scoped__ideal_pieces
GROUP BY run_id, task, region_path;

-- Each task's ideal clock at the start of the window.
-- @needs window
CREATE VIEW _earlier_clocks AS
SELECT run_id, task, sum(ns) AS clock_ns
FROM (
    SELECT run_id, task, end_ns - start_ns AS ns
    FROM earlier_intervals
    WHERE app = 1 AND thread = 1 AND (call_kind IS NULL OR call_kind <> 'mpi')
    UNION ALL
    SELECT run_id, task, amount FROM earlier__ideal_pieces
)
GROUP BY run_id, task;

-- Burst mode reports the time in MPI since its previous report. The rest of that span is computation.
-- The first report covers earlier time, and is left out.
-- @needs burst
CREATE VIEW _burst_spans AS
SELECT run_id, task, thread, coalesce(previous_ns, time_ns) AS start_ns, time_ns AS end_ns,
    coalesce(time_ns - previous_ns - TRY_CAST(value AS BIGINT), 0) AS amount
FROM (
    SELECT e.run_id, task, thread, time_ns, e.value,
        lag(time_ns) OVER (PARTITION BY e.run_id, task, thread ORDER BY time_ns, sequence) AS previous_ns
    FROM event_labels l JOIN other_events e ON l.run_id = e.run_id AND l.event_type = e.event_type
    WHERE l.meaning = 'mpi_time' AND app = 1
);

-- The time that OpenMP threads lose to the slowest thread of each parallel region.
-- @needs openmp
CREATE VIEW _omp_imbalance AS
SELECT r.run_id, sum(s.threads * longest_ns - total_ns) AS imbalance_ns
FROM _task_shapes s
JOIN (
    SELECT run_id, task, parallel_region, max(ns) AS longest_ns, sum(ns) AS total_ns
    FROM (
        SELECT run_id, task, parallel_region, thread, sum(end_ns - start_ns) AS ns
        FROM scoped_intervals
        WHERE app = 1 AND state_id = $state_useful AND parallel_region IS NOT NULL AND parallel_region <> 0
        GROUP BY run_id, task, parallel_region, thread
    )
    GROUP BY run_id, task, parallel_region
) r ON s.run_id = r.run_id AND s.task = r.task
WHERE (parallel_region > 0) = s.forks
GROUP BY r.run_id;

-- Each device's time in kernels, and in kernels or transfers. A sweep over the sorted end points of all its
-- streams counts overlap once.
-- @needs devices
CREATE VIEW _device_totals AS
WITH busy AS (
    SELECT i.run_id, device, start_ns, end_ns, state_id,
        unnest(string_to_array(concat(
            'all', chr(10), 'w', bin / s.bins_per_window, replace(chr(10) || region_path, chr(10), chr(10) || 'r')
        ), chr(10))) AS part
    FROM _scopes s JOIN binned_intervals i ON s.run_id = i.run_id
    WHERE app = 1 AND device IS NOT NULL AND state_id IN ($state_useful, $state_transfer)
), swept AS (
    SELECT *,
        max(end_ns) OVER earlier AS active_until,
        max(CASE WHEN state_id = $state_useful THEN end_ns END) OVER earlier AS kernel_until
    FROM busy
    WINDOW earlier AS (
        PARTITION BY run_id, part, device ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
), per_device AS (
    SELECT run_id, part, device,
        sum(CASE WHEN state_id = $state_useful THEN greatest(end_ns - greatest(start_ns, kernel_until), 0) ELSE 0 END) AS kernel_ns,
        sum(greatest(end_ns - greatest(start_ns, active_until), 0)) AS active_ns
    FROM swept
    GROUP BY run_id, part, device
)
SELECT run_id, part, sum(kernel_ns) AS kernel_ns, max(kernel_ns) AS kernel_max_ns,
    sum(active_ns) AS active_ns, max(active_ns) AS active_max_ns
FROM per_device
GROUP BY run_id, part;

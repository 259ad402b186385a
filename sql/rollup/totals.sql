-- From the scan down to totals per thread and per task. Each is taken for every part of a run at once: `all` for
-- the whole scope, `w<n>` for a time window and `r<name>` for a user region.

-- @stored
CREATE VIEW _threads AS
SELECT * FROM threads WHERE app = 1;

-- What each task is made of, whatever it does in a part.
-- @stored
CREATE VIEW _task_shapes AS
SELECT *, sum(running_threads) OVER node AS node_running_threads, sum(weight) OVER node AS node_weight,
    sum(weight) OVER run AS run_weight, sum(running_threads) OVER run AS run_running_threads
FROM (
    SELECT t.run_id, task, min(node) AS node, bool_or(forks) AS forks, count(*) AS threads,
        count(*) FILTER (WHERE ever_runs) AS running_threads,
        CASE WHEN max(f.devices) > 0 THEN 1 ELSE count(*) END AS weight
    FROM run_facts f JOIN _threads t ON f.run_id = t.run_id
    WHERE role = 'host'
    GROUP BY t.run_id, task
)
WINDOW node AS (PARTITION BY run_id, node), run AS (PARTITION BY run_id);

-- A rotating counter set counts some counters only. Set 0 is the time before any was announced, and has all.
-- @stored
CREATE VIEW _counter_sets AS
SELECT run_id, counter_set, sum(CASE WHEN state_id = $state_useful THEN cycles END) > 0 AS has_cycles,
    sum(CASE WHEN state_id = $state_useful THEN instructions END) > 0 AS has_instructions
FROM _activity
WHERE counter_set <> 0
GROUP BY run_id, counter_set;

-- The activity by bin, and then by enclosing region, with what of its useful time and counters can be divided
-- by each other.
CREATE VIEW _paired_activity AS
SELECT *,
    CASE WHEN state_id = $state_useful AND has_cycles THEN instructions END AS paired_instructions,
    CASE WHEN state_id = $state_useful AND has_instructions THEN cycles END AS paired_cycles,
    CASE WHEN state_id = $state_useful AND has_cycles THEN ns END AS cycles_time_ns,
    CASE WHEN state_id = $state_useful AND has_instructions IS NOT TRUE THEN ns END AS uncounted_ns
FROM (
    SELECT a.*, a.counter_set = 0 OR has_cycles AS has_cycles, a.counter_set = 0 OR has_instructions AS has_instructions
    FROM _counter_sets c
    RIGHT JOIN (SELECT * FROM _activity UNION ALL BY NAME SELECT * FROM regional__nested_activity) a
        ON c.run_id = a.run_id AND c.counter_set = a.counter_set
);

-- @stored
CREATE VIEW _sums AS
WITH binned AS (
    SELECT run_id, task, thread, bin, enclosing, ns AS time_ns, paired_instructions, paired_cycles, cycles_time_ns,
        uncounted_ns,
        CASE WHEN state_id = $state_useful THEN ns END AS useful_ns,
        CASE WHEN state_id = $state_useful THEN instructions END AS instructions,
        CASE WHEN state_id = $state_useful THEN cycles END AS cycles,
        CASE WHEN state_id = $state_useful AND NOT in_parallel THEN ns END AS serial_ns,
        CASE WHEN state_id = $state_fork_join THEN ns END AS scheduling_ns,
        CASE WHEN call_kind = 'mpi' THEN ns END AS free_ns,
        CASE WHEN call_kind = 'mpi_io' THEN ns END AS mpi_io_ns,
        CASE WHEN call_kind = 'gpu_api' AND state_id <> $state_useful THEN ns END AS gpu_call_ns,
        CASE WHEN task_in_mpi THEN ns END AS task_mpi_ns,
        CASE WHEN in_posix_io THEN ns END AS posix_io_ns,
        CASE WHEN in_posix_io OR call_kind = 'mpi_io' THEN ns END AS io_ns,
        CASE WHEN flushing THEN ns END AS flush_ns
    FROM _paired_activity
    UNION ALL BY NAME
    SELECT run_id, task, CAST(1 AS INT) AS thread, bin, sum(amount) AS ideal_step_ns,
        sum(greatest(amount, 0)) AS ideal_wait_ns
    FROM binned__ideal_pieces
    GROUP BY run_id, task, bin
    UNION ALL BY NAME
    SELECT *, CAST(1 AS INT) AS thread FROM regional__nested_ideal_pieces
    UNION ALL BY NAME
    SELECT run_id, task, thread, bin, amount AS computed_ns FROM binned__burst_spans
    UNION ALL BY NAME
    -- Every thread is present, even in a run of no length.
    SELECT run_id, task, thread, CAST(0 AS INT) AS bin, 0 AS time_ns FROM _threads
)
SELECT run_id, task, thread,
    CASE WHEN enclosing IS NULL THEN concat('w', window_number) ELSE concat('r', enclosing) END AS part,
    sum(time_ns) AS time_ns, coalesce(sum(useful_ns), 0) AS useful_ns, sum(paired_instructions) AS paired_instructions,
    sum(paired_cycles) AS paired_cycles, sum(cycles_time_ns) AS cycles_time_ns, sum(uncounted_ns) AS uncounted_ns,
    sum(instructions) AS instructions, sum(cycles) AS cycles, coalesce(sum(serial_ns), 0) AS serial_ns,
    coalesce(sum(scheduling_ns), 0) AS scheduling_ns, coalesce(sum(free_ns), 0) AS free_ns,
    coalesce(sum(mpi_io_ns), 0) AS mpi_io_ns, sum(gpu_call_ns) AS gpu_call_ns, sum(task_mpi_ns) AS task_mpi_ns,
    sum(posix_io_ns) AS posix_io_ns, sum(io_ns) AS io_ns, sum(flush_ns) AS flush_ns,
    sum(ideal_step_ns) AS ideal_step_ns, sum(ideal_wait_ns) AS ideal_wait_ns, sum(computed_ns) AS computed_ns
FROM (SELECT b.*, bin / s.bins_per_window AS window_number FROM _scopes s JOIN binned b ON s.run_id = b.run_id)
GROUP BY run_id, task, thread, window_number, enclosing;

-- The whole is the sum of the windows.
-- @stored
CREATE VIEW _thread_totals AS
WITH parts AS (
    SELECT * FROM _sums
    UNION ALL
    SELECT run_id, task, thread, 'all', sum(time_ns), sum(useful_ns), sum(paired_instructions), sum(paired_cycles),
        sum(cycles_time_ns), sum(uncounted_ns), sum(instructions), sum(cycles), sum(serial_ns), sum(scheduling_ns),
        sum(free_ns), sum(mpi_io_ns), sum(gpu_call_ns), sum(task_mpi_ns), sum(posix_io_ns), sum(io_ns), sum(flush_ns),
        sum(ideal_step_ns), sum(ideal_wait_ns), sum(computed_ns)
    FROM _sums
    WHERE starts_with(part, 'w')
    GROUP BY run_id, task, thread
)
SELECT x.*, t.role, t.ever_runs
FROM _threads t JOIN parts x ON t.run_id = x.run_id AND t.task = x.task AND t.thread = x.thread;

-- A task's time in a part is that of its thread that stays longest. Its ideal time is how far its ideal clock moves.
-- @stored
CREATE VIEW _task_totals AS
WITH tasks AS (
    SELECT run_id, part, task, max(time_ns) AS time_ns,
        max(time_ns) - coalesce(sum(task_mpi_ns), 0) AS outside_mpi_ns,
        max(time_ns) + coalesce(sum(CASE WHEN thread = 1 THEN coalesce(ideal_step_ns, 0) - free_ns END), 0) AS ideal_ns,
        sum(CASE WHEN thread = 1 THEN coalesce(ideal_wait_ns, 0) + mpi_io_ns END) AS ideal_mpi_ns,
        sum(CASE WHEN thread = 1 THEN serial_ns + free_ns + mpi_io_ns END) AS alone_ns,
        sum(CASE WHEN role = 'host' THEN useful_ns END) AS useful_ns
    FROM _thread_totals
    GROUP BY run_id, part, task
)
SELECT t.*, s.node, s.threads, s.weight, s.node_weight, s.node_running_threads, s.run_weight, s.run_running_threads,
    -- A region is no one stretch of time, so it has no clock to start from.
    CASE WHEN starts_with(part, 'r') THEN 0 ELSE coalesce(e.clock_ns, 0) + sum(window_ideal_ns) OVER (
        PARTITION BY t.run_id, t.task ORDER BY TRY_CAST(substr(part, 2) AS INT) NULLS FIRST ROWS UNBOUNDED PRECEDING
    ) - window_ideal_ns END AS ideal_before_ns
FROM _task_shapes s
JOIN (SELECT *, CASE WHEN starts_with(part, 'w') THEN ideal_ns ELSE 0 END AS window_ideal_ns FROM tasks) t
    ON s.run_id = t.run_id AND s.task = t.task
LEFT JOIN _earlier_clocks e ON e.run_id = t.run_id AND e.task = t.task;

-- The stored table thread_times. Another tool's result has rows only if it tells the threads apart.
CREATE VIEW _thread_times AS
SELECT t.run_id, task, thread, useful_ns, free_ns + mpi_io_ns AS mpi_ns, instructions, cycles
FROM run_facts f JOIN _thread_totals t ON f.run_id = t.run_id
WHERE f.has_intervals AND part = 'all' AND role IN ('host', 'stream')
UNION ALL
SELECT i.run_id, task, thread, useful_ns, mpi_ns, instructions, cycles
FROM _scopes s JOIN imported_threads i ON s.run_id = i.run_id
WHERE s.region IS NULL;

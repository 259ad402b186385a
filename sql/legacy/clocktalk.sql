-- One run as ClockTalk sees it: ranks only, and of each its first thread.

-- What is asked for. The `clocktalk` command puts its own row in this one's place.
--   is_hybrid            a rank's useful time is its time outside MPI
--   start_ns, length_ns  the window monitor's slots
--   task, look_back      whom the event monitor follows, and over how many readings its local factors go
CREATE VIEW _clocktalk_request AS
SELECT false AS is_hybrid, 0 AS start_ns, 1000000000 AS length_ns, 1 AS task, 1 AS look_back;

-- The events that ClockTalk follows: MPI calls, the tracer's start-up, flushes and tracing switched on or off.
CREATE VIEW _clocktalk_events AS
SELECT task, time_ns
FROM _marks
WHERE app = 1 AND thread = 1
    AND ($is_mpi_call OR event_type IN (40000002, 40000003, 40000012));

-- Each rank's totals in each part of the run.
CREATE VIEW _clocktalk_totals AS
SELECT part, t.task, time_ns, ideal_ns, outside_mpi_ns,
    coalesce(CASE WHEN r.is_hybrid THEN outside_mpi_ns ELSE useful_ns END, 0) AS useful_ns
FROM _clocktalk_request r CROSS JOIN _task_totals t;

CREATE VIEW _clocktalk_ranks AS
WITH overheads AS (
    SELECT task, sum(ns) FILTER (WHERE flushing) AS flush_ns,
        sum(ns) FILTER (WHERE state_id = $state_untraced) AS untraced_ns
    FROM _activity
    WHERE thread = 1
    GROUP BY task
)
SELECT t.task, outside_mpi_ns, time_ns - outside_mpi_ns AS mpi_ns, useful_ns,
    coalesce(flush_ns, 0) AS flush_ns, coalesce(untraced_ns, 0) AS untraced_ns,
    coalesce(first_record_ns, 0) AS start_ns, coalesce(last_record_ns, 0) AS end_ns
FROM _clocktalk_totals t
JOIN _threads f ON f.task = t.task AND f.thread = 1
LEFT JOIN overheads o ON o.task = t.task
WHERE part = 'all';

CREATE VIEW _clocktalk_counts AS
SELECT task, count(*) FILTER (WHERE kind = 'event') AS events, count(*) FILTER (WHERE kind = 'send') AS sends,
    count(*) FILTER (WHERE kind = 'receive') AS receives, count(*) FILTER (WHERE kind = 'collective') AS collectives
FROM (
    SELECT task, 'rank' AS kind FROM threads WHERE app = 1 AND thread = 1
    UNION ALL SELECT task, 'event' FROM _clocktalk_events
    UNION ALL SELECT sender_task, 'send' FROM messages WHERE sender_app = 1
    UNION ALL SELECT receiver_task, 'receive' FROM messages WHERE receiver_app = 1
    UNION ALL SELECT task, 'collective' FROM calls WHERE app = 1 AND thread = 1 AND event_type = 50000002
)
GROUP BY task;

-- Each rank's events in each slot of the window monitor. Slots count from 1, and include their end.
CREATE VIEW _clocktalk_slots AS
SELECT e.task, greatest(time_ns - r.start_ns - 1, 0) / r.length_ns + 1 AS slot, count(*) AS events
FROM _clocktalk_request r CROSS JOIN _clocktalk_events e
GROUP BY 1, 2;

-- Each rank's totals in each time window of the measurement.
CREATE VIEW _clocktalk_steps AS
SELECT TRY_CAST(substr(part, 2) AS INT) AS step, task, time_ns, ideal_ns, useful_ns
FROM _clocktalk_totals
WHERE starts_with(part, 'w');

-- ClockTalk keeps a window's ideal length between its largest useful time and its real length.
CREATE VIEW _clocktalk_windows AS
SELECT step, CAST(max(ideal_ns) AS DOUBLE) AS ideal_max_ns, avg(ideal_ns) AS ideal_avg_ns,
    CAST(max(useful_ns) AS DOUBLE) AS useful_max_ns, avg(useful_ns) AS useful_avg_ns,
    CAST(least(greatest(max(ideal_ns), max(useful_ns)), max(time_ns)) AS DOUBLE) AS ideal_ns
FROM _clocktalk_steps
GROUP BY step;

-- The run's clocks at its start, and whenever the followed rank returns to useful work, which ends a window.
-- Neither the run's end nor the rank's late start is such a return.
-- @stored
CREATE VIEW _clocktalk_clocks AS
WITH so_far AS (
    SELECT step, task, sum(time_ns) OVER earlier AS time_ns, sum(ideal_ns) OVER earlier AS ideal_ns,
        sum(useful_ns) OVER earlier AS useful_ns
    FROM _clocktalk_steps
    WINDOW earlier AS (PARTITION BY task ORDER BY step ROWS UNBOUNDED PRECEDING)
), followed AS (
    SELECT r.task, coalesce(first_record_ns, 0) AS start_ns
    FROM _clocktalk_request r JOIN _threads t ON t.task = r.task AND t.thread = 1
), clocks AS (
    SELECT step, max(step) OVER () AS last_step, max(f.start_ns) AS start_ns, max(time_ns) AS elapsed_ns,
        max(CASE WHEN s.task = f.task THEN ideal_ns END) AS ideal_ns, max(useful_ns) AS max_ns, avg(useful_ns) AS avg_ns
    FROM followed f CROSS JOIN so_far s
    GROUP BY step
)
SELECT CAST(row_number() OVER (ORDER BY step) AS BIGINT) AS reading, elapsed_ns, ideal_ns, max_ns, avg_ns
FROM clocks
WHERE step < last_step AND elapsed_ns > start_ns
UNION ALL
SELECT 0, 0, 0, 0, 0.0;

-- For each reading, the stretch since the run's start and the local one since an earlier reading.
-- @stored
CREATE VIEW _clocktalk_stretches AS
SELECT CAST(reading AS VARCHAR) AS stretch, elapsed_ns AS length_ns, ideal_ns, max_ns, avg_ns
FROM _clocktalk_clocks
UNION ALL
SELECT 'local ' || c.reading, c.elapsed_ns - e.elapsed_ns, c.ideal_ns - e.ideal_ns, c.max_ns - e.max_ns,
    c.avg_ns - e.avg_ns
FROM (SELECT k.*, greatest(reading - look_back, 0) AS earlier FROM _clocktalk_request CROSS JOIN _clocktalk_clocks k) c
JOIN _clocktalk_clocks e ON e.reading = c.earlier;

-- The stretches as parts of a run of plain ranks. In the place of _basis, it lets the POP formulas judge them.
CREATE VIEW _clocktalk_basis AS
SELECT b.* REPLACE (
    stretch AS part, false AS is_hybrid, CAST(length_ns AS DOUBLE) AS runtime_ns,
    CAST(nullif(length_ns, 0) AS DOUBLE) AS elapsed_ns, CAST(ideal_ns AS DOUBLE) AS ideal_runtime_ns,
    CAST(max_ns AS DOUBLE) AS useful_max_ns, avg_ns AS useful_avg_ns
)
FROM _basis b CROSS JOIN _clocktalk_stretches;

-- The event monitor's rows. ClockTalk gives 1 for a factor that is above 1 or undefined.
CREATE VIEW _clocktalk_readings AS
WITH factors AS (
    SELECT p.part, runtime_ns AS elapsed_ns, ideal_runtime_ns AS ideal_ns, useful_max_ns, useful_avg_ns,
        least(load_balance, 1.0) AS load_balance, least(serialization_efficiency, 1.0) AS serialization,
        least(transfer_efficiency, 1.0) AS transfer
    FROM pop_metrics p JOIN replay_metrics r ON p.part = r.part
)
SELECT TRY_CAST(f.part AS BIGINT) AS reading, f.*, l.load_balance AS local_load_balance,
    l.serialization AS local_serialization, l.transfer AS local_transfer
FROM factors f JOIN factors l ON l.part = 'local ' || f.part;

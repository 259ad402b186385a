-- The report's tables, binned so that none grows with the trace. `_detail_X` fills the field X of a run's detail.

-- The activity of the threads that have a lane in the timeline, and that of all threads summed by their usage bars.
CREATE VIEW _shown_activity AS
SELECT a.run_id, lane, bin, state_id, state, call, call_kind, region, in_posix_io, flushing, ns
FROM _lanes l JOIN _activity a ON l.run_id = a.run_id AND l.task = a.task AND l.thread = a.thread
UNION ALL BY NAME
SELECT a.run_id, bar, state_id, call_kind, in_posix_io, flushing, sum(ns) AS ns
FROM _usage_bars b JOIN _activity a ON b.run_id = a.run_id AND b.task = a.task AND b.thread = a.thread
GROUP BY a.run_id, bar, state_id, call_kind, in_posix_io, flushing;

-- Takes the place of `_shown_activity` for an exact timeline. Each interval is a bin, with its start as the number.
CREATE VIEW _activity_by_interval AS
SELECT i.run_id, lane, NULL AS bar, start_ns AS bin, state_id, state, call, call_kind, region, in_posix_io, flushing,
    end_ns - start_ns AS ns
FROM _lanes l JOIN scoped_intervals i ON l.run_id = i.run_id AND l.task = i.task AND l.thread = i.thread
WHERE app = 1;

-- @needs intervals
-- @stored
CREATE VIEW _named_activity AS
SELECT run_id, lane, bar, bin, state, call, call_kind, region, ns,
    CASE WHEN state_id = $state_useful THEN 'Useful' WHEN flushing THEN 'Flush' WHEN call_kind = 'mpi' THEN 'MPI'
        WHEN call_kind = 'mpi_io' OR in_posix_io OR state_id = $state_io THEN 'I/O'
        WHEN call_kind = 'gpu_api' THEN 'GPU calls' WHEN state_id = $state_transfer THEN 'Transfer'
        WHEN state_id IN ($state_idle, $state_not_created) THEN 'Idle'
        WHEN call_kind IN ('openmp', 'pthread', 'ompss') OR state_id IN ($state_synchronization, $state_fork_join) THEN 'Threading'
        ELSE 'Other' END AS activity
FROM _shown_activity;

-- What the timeline is drawn from.
-- @needs intervals
CREATE VIEW _lane_activity AS
SELECT run_id, lane, bin, state, activity, call, call_kind, region, ns FROM _named_activity WHERE lane IS NOT NULL;

-- Each thread's bar in the usage plots. Above 128 threads, neighbours share one.
-- @stored
CREATE VIEW _usage_bars AS
SELECT run_id, task, thread, name,
    (CAST(row_number() OVER (PARTITION BY run_id ORDER BY task, thread) AS BIGINT) - 1)
        / ((count(*) OVER (PARTITION BY run_id) + 127) / 128) AS bar
FROM _threads
WHERE role IN ('host', 'stream');

-- Each bar's name and size.
-- @stored
CREATE VIEW _usage_bar_names AS
SELECT run_id, bar, size, CASE WHEN size = 1 THEN first_name ELSE concat(first_name, ' to ', last_name) END AS threads
FROM (
    SELECT run_id, bar, count(*) AS size, first_value(name ORDER BY task, thread) AS first_name,
        last_value(name ORDER BY task, thread) AS last_name
    FROM _usage_bars
    GROUP BY run_id, bar
);

-- @needs intervals
CREATE VIEW _detail_usage AS
SELECT n.run_id, threads, activity, CAST(ns AS DOUBLE) / size AS time_ns
FROM _usage_bar_names n
JOIN (SELECT run_id, bar, activity, sum(ns) AS ns FROM _named_activity GROUP BY run_id, bar, activity) s
    ON n.run_id = s.run_id AND n.bar = s.bar
ORDER BY n.bar, activity;

-- The thirty costliest calls of each kind.
-- @needs intervals
CREATE VIEW _detail_calls AS
SELECT run_id, kind, name, calls, total_ns, CAST(total_ns AS DOUBLE) / calls AS mean_ns, max_ns
FROM (
    SELECT *, row_number() OVER (PARTITION BY run_id, kind ORDER BY total_ns DESC, name) AS place
    FROM _call_totals
)
WHERE place <= 30
ORDER BY total_ns DESC, name;

-- @needs messages
CREATE VIEW _detail_matrix AS
SELECT m.run_id, (sender_task - 1) / block * block + 1 AS sender, (receiver_task - 1) / block * block + 1 AS receiver, block,
    sum(messages) AS messages, sum(bytes) AS bytes
FROM (SELECT run_id, (greatest(ranks, 1) + 63) / 64 AS block FROM run_facts) f
JOIN _traffic m ON f.run_id = m.run_id
GROUP BY 1, 2, 3, 4
ORDER BY 2, 3;

-- @needs replay
-- @stored
CREATE VIEW _wait_totals AS
SELECT run_id, task, call, region, observed_cause, ideal_cause, sum(observed_ns) AS observed_ns, sum(ideal_ns) AS ideal_ns
FROM scoped_waits
GROUP BY 1, 2, 3, 4, 5, 6;

-- @needs replay
CREATE VIEW _detail_waits AS
SELECT * EXCLUDE (place)
FROM (
    SELECT run_id, cause, call, region, sum(observed_ns) AS observed_ns, sum(ideal_ns) AS ideal_ns,
        row_number() OVER (PARTITION BY run_id ORDER BY sum(observed_ns) DESC, cause, call, region) AS place
    FROM (
        SELECT run_id, observed_cause AS cause, call, region, observed_ns, 0 AS ideal_ns FROM _wait_totals
        UNION ALL
        SELECT run_id, ideal_cause, call, region, 0, ideal_ns FROM _wait_totals
    )
    WHERE cause IS NOT NULL
    GROUP BY run_id, cause, call, region
)
WHERE place <= 100
ORDER BY observed_ns DESC, cause, call, region;

-- @needs replay
CREATE VIEW _detail_blame AS
SELECT * EXCLUDE (place)
FROM (
    SELECT run_id, task, sum(waited) AS waited_ns, sum(caused) AS caused_ns, sum(ideal_waited) AS ideal_waited_ns,
        sum(ideal_caused) AS ideal_caused_ns, row_number() OVER (PARTITION BY run_id ORDER BY sum(caused) DESC, task) AS place
    FROM (
        SELECT run_id, task, observed_ns AS waited, 0 AS caused, ideal_ns AS ideal_waited, 0 AS ideal_caused FROM _wait_totals
        UNION ALL
        -- Totals by waiting and by blamed task at once would be nearly as many as the waits.
        SELECT run_id, observed_blamed_task, 0, sum(observed_ns), 0, 0 FROM scoped_waits GROUP BY 1, 2
        UNION ALL
        SELECT run_id, ideal_blamed_task, 0, 0, 0, sum(ideal_ns) FROM scoped_waits GROUP BY 1, 2
    )
    WHERE task IS NOT NULL
    GROUP BY run_id, task
)
WHERE place <= 64
ORDER BY caused_ns DESC, task;

-- @needs replay
CREATE VIEW _path_pieces AS
SELECT run_id, task, start_ns, end_ns, ideal_end_ns - ideal_start_ns AS amount FROM critical_path;

-- @needs replay
CREATE VIEW _detail_critical_path AS
SELECT run_id, CASE WHEN place <= 64 THEN task END AS task, sum(pieces) AS pieces, sum(ns) AS ideal_ns,
    coalesce(sum(ns) / CAST(nullif(max(total_ns), 0) AS DOUBLE), 0) AS share
FROM (
    SELECT run_id, task, count(*) AS pieces, sum(amount) AS ns, sum(sum(amount)) OVER (PARTITION BY run_id) AS total_ns,
        row_number() OVER (PARTITION BY run_id ORDER BY sum(amount) DESC, task) AS place
    FROM scoped__path_pieces
    GROUP BY run_id, task
)
GROUP BY 1, 2
ORDER BY ideal_ns DESC, task;

-- @needs intervals
CREATE VIEW _detail_bursts AS
SELECT run_id, CAST(power(2.0, exponent) AS BIGINT) AS min_ns, bursts, total_ns
FROM _burst_totals
ORDER BY min_ns;

-- @needs io_calls
CREATE VIEW _detail_io_operations AS
SELECT run_id, api, operation, count(*) AS calls, sum(end_ns - start_ns) AS time_ns, sum(CAST(bytes AS DOUBLE)) AS bytes,
    1e9 * sum(CAST(bytes AS DOUBLE)) / nullif(sum(end_ns - start_ns), 0) AS bytes_per_second
FROM _io
GROUP BY run_id, api, operation
ORDER BY time_ns DESC;

-- A split collective is one request, with the size of its first half and the time of both.
-- @needs io_calls
CREATE VIEW _detail_io_sizes AS
SELECT run_id, api, operation, CAST(power(2.0, least(floor(log2(CAST(bytes AS DOUBLE))), 31)) AS BIGINT) AS min_bytes,
    count(*) AS requests, sum(end_ns - start_ns + coalesce(rest_ns, 0)) AS time_ns, sum(CAST(bytes AS DOUBLE)) AS bytes
FROM (
    SELECT *, lead(CASE WHEN continues THEN end_ns - start_ns END) OVER (PARTITION BY run_id, task, thread, api ORDER BY start_ns) AS rest_ns
    FROM _io
)
WHERE bytes IS NOT NULL
GROUP BY 1, 2, 3, 4
ORDER BY 2, 3, 4;

-- @needs io_calls
CREATE VIEW _detail_io_files AS
SELECT * EXCLUDE (place)
FROM (SELECT *, row_number() OVER (PARTITION BY run_id ORDER BY time_ns DESC, file) AS place FROM _io_by_file)
WHERE place <= 100
ORDER BY time_ns DESC, file;

-- @needs io_calls
CREATE VIEW _detail_io_patterns AS
SELECT run_id, operation, pattern, count(*) AS requests, sum(bytes) AS bytes, sum(ns) AS time_ns
FROM _io_requests
GROUP BY run_id, operation, pattern
ORDER BY operation, pattern;

-- One MPI function, file calls included, over all tasks.
-- @column run_id: The run.
-- @column call: The function.
-- @column calls: How often it was called.
-- @column total_ns: The time in it, summed over threads, in ns.
-- @column mean_ns: The mean length of a call, in ns.
-- @column max_ns: The longest call, in ns.
-- @column share: Its fraction of the run's MPI time; NULL if that is 0.
CREATE VIEW mpi_profile AS
SELECT run_id, call, count(*) AS calls, sum(ns) AS total_ns, avg(ns) AS mean_ns, max(ns) AS max_ns,
    CAST(sum(ns) AS DOUBLE) / nullif(sum(sum(ns)) OVER (PARTITION BY run_id), 0) AS share
FROM _mpi_calls
GROUP BY run_id, call;

-- One MPI function on one task.
-- @column run_id: The run.
-- @column task: The task, from 1.
-- @column call: The function.
-- @column calls: How often the task called it.
-- @column total_ns: The time in it, summed over the task's threads, in ns.
-- @column max_ns: The longest call, in ns.
CREATE VIEW mpi_by_task AS
SELECT run_id, task, call, count(*) AS calls, sum(ns) AS total_ns, max(ns) AS max_ns
FROM _mpi_calls
GROUP BY run_id, task, call;

-- One MPI function inside one user function or other user region.
-- @column run_id: The run.
-- @column region: The innermost user region around the calls; NULL outside all.
-- @column call: The function.
-- @column calls: How often it was called there.
-- @column total_ns: The time in those calls, summed over threads, in ns.
-- @column share: Their fraction of the run's MPI time; NULL if that is 0.
CREATE VIEW mpi_by_region AS
SELECT run_id, region, call, count(*) AS calls, sum(ns) AS total_ns,
    CAST(sum(ns) AS DOUBLE) / nullif(sum(sum(ns)) OVER (PARTITION BY run_id), 0) AS share
FROM _mpi_calls
GROUP BY run_id, region, call;

-- One MPI function as called by one function of the program, where the trace records callers.
-- @column run_id: The run.
-- @column caller: The calling function; NULL if the trace does not record it.
-- @column call: The MPI function.
-- @column calls: How often it was called from there.
-- @column total_ns: The time in those calls, summed over threads, in ns.
CREATE VIEW mpi_by_caller AS
WITH callers AS (
    -- Of the calls that begin at one instant only the last takes time.
    SELECT run_id, task, thread, time_ns, last_value(value ORDER BY sequence) AS value
    FROM other_events
    WHERE app = 1 AND $is_mpi_caller AND value > 0
    GROUP BY run_id, task, thread, time_ns
), totals AS (
    SELECT c.run_id, e.value, call, count(*) AS calls, sum(ns) AS ns
    FROM _mpi_calls c
    LEFT JOIN callers e ON e.run_id = c.run_id AND e.task = c.task AND e.thread = c.thread AND e.time_ns = c.start_ns
    GROUP BY c.run_id, e.value, call
)
SELECT t.run_id, coalesce(l.label, 'function ' || CAST(t.value AS VARCHAR)) AS caller, call, sum(calls) AS calls,
    sum(ns) AS total_ns
FROM totals t
LEFT JOIN (SELECT * FROM event_labels WHERE $is_mpi_caller) l ON l.run_id = t.run_id AND l.value = t.value
GROUP BY 1, 2, 3;

-- The point-to-point traffic from one task to another.
-- @column run_id: The run.
-- @column sender_task: The sender, from 1.
-- @column receiver_task: The receiver, from 1.
-- @column messages: The number of messages.
-- @column bytes: Their volume, in bytes, without sizes that overflowed in the tracer; NULL if all did.
-- @column mean_bytes: The mean of those sizes, in bytes; NULL likewise.
CREATE VIEW communication_matrix AS
SELECT run_id, sender_task, receiver_task, count(*) AS messages, sum(CAST(bytes AS DOUBLE)) AS bytes,
    avg(bytes) AS mean_bytes
FROM _mpi_messages
GROUP BY run_id, sender_task, receiver_task;

-- The point-to-point messages whose size lies between two powers of two.
-- @column run_id: The run.
-- @column min_bytes: The bin holds sizes from this to just below twice this; 0 for empty messages, NULL for sizes that overflowed in the tracer.
-- @column messages: The number of messages.
-- @column bytes: Their volume, in bytes; NULL with min_bytes.
-- @column mean_ns: The mean time from the call of the send to the end of the receive, in ns.
CREATE VIEW message_sizes AS
SELECT run_id,
    CASE WHEN bytes = 0 THEN 0
        WHEN bytes > 0 THEN CAST(power(2.0, least(floor(log2(CAST(bytes AS DOUBLE))), 62)) AS BIGINT) END AS min_bytes,
    count(*) AS messages, sum(CAST(bytes AS DOUBLE)) AS bytes, avg(ns) AS mean_ns
FROM _mpi_messages
GROUP BY 1, 2;

-- The receives of one task, in one function and region, that waited for one sender to begin.
-- @column run_id: The run.
-- @column receiver_task: The task that waited.
-- @column sender_task: The task that was late.
-- @column call: The function that waited.
-- @column region: The innermost user region around it; NULL outside all.
-- @column waits: How many calls waited in the real run.
-- @column observed_ns: How long they waited in the real run, in ns.
-- @column ideal_ns: How long such calls wait on the ideal network, in ns.
CREATE VIEW late_senders AS
SELECT run_id, task AS receiver_task, blamed_task AS sender_task, call, region, waits, observed_ns, ideal_ns
FROM _waits_by_cause
WHERE cause = 'late sender';

-- The large sends of one task, in one function and region, that waited for one receiver to post.
-- @column run_id: The run.
-- @column sender_task: The task that waited.
-- @column receiver_task: The task that was late.
-- @column call: The function that waited.
-- @column region: The innermost user region around it; NULL outside all.
-- @column waits: How many calls waited in the real run.
-- @column observed_ns: How long they waited in the real run, in ns.
-- @column ideal_ns: How long such calls wait on the ideal network, in ns.
CREATE VIEW late_receivers AS
SELECT run_id, task AS sender_task, blamed_task AS receiver_task, call, region, waits, observed_ns, ideal_ns
FROM _waits_by_cause
WHERE cause = 'late receiver';

-- The waiting that one task causes by arriving last at one collective function in one region.
-- @column run_id: The run.
-- @column last_task: The task that arrived last.
-- @column call: The function in which the others waited.
-- @column region: The innermost user region around it; NULL outside all.
-- @column waits: How many calls of the others waited in the real run.
-- @column observed_ns: How long they waited in the real run, summed over tasks, in ns.
-- @column ideal_ns: The same on the ideal network, in ns.
CREATE VIEW collective_waits AS
SELECT run_id, blamed_task AS last_task, call, region, sum(waits) AS waits, sum(observed_ns) AS observed_ns,
    sum(ideal_ns) AS ideal_ns
FROM _waits_by_cause
WHERE cause = 'wait at collective'
GROUP BY run_id, blamed_task, call, region;

-- The part of the replay's critical path that lies in one user region. The parts sum to the ideal runtime.
-- @column run_id: The run.
-- @column region: The innermost user region; NULL outside all.
-- @column ideal_ns: The path's length in it, in ns.
-- @column share: Its fraction of the path.
CREATE VIEW critical_path_by_region AS
WITH stretches AS (
    SELECT run_id, task, start_ns, end_ns, 1 AS sign FROM critical_path
    UNION ALL
    -- The replay skips the call in which a cut trace begins.
    SELECT s.run_id, s.task, s.start_ns, s.end_ns, -1
    FROM replay_steps s JOIN critical_path p ON p.run_id = s.run_id AND p.task = s.task
    WHERE s.ideal_cause = 'cut call' AND p.start_ns = 0
), points AS (
    SELECT run_id, task, start_ns AS time_ns, sign AS step FROM stretches
    UNION ALL BY NAME
    SELECT run_id, task, end_ns AS time_ns, -sign AS step FROM stretches
    UNION ALL BY NAME
    SELECT run_id, task, end_ns AS time_ns, 0 AS step, region, call_kind FROM intervals WHERE app = 1 AND thread = 1
), swept AS (
    -- The real time that the task has spent on the path so far. Intervals tile, so differences are their overlaps.
    SELECT *, time_ns * sum(step) OVER so_far - sum(step * time_ns) OVER so_far AS on_path_ns
    FROM points
    WINDOW so_far AS (PARTITION BY run_id, task ORDER BY time_ns ROWS UNBOUNDED PRECEDING)
), shared AS (
    SELECT run_id, region, call_kind,
        on_path_ns - lag(on_path_ns, 1, 0) OVER (PARTITION BY run_id, task ORDER BY time_ns) AS ns
    FROM swept
    WHERE step = 0
)
SELECT run_id, region, sum(ns) AS ideal_ns, CAST(sum(ns) AS DOUBLE) / sum(sum(ns)) OVER (PARTITION BY run_id) AS share
FROM shared
WHERE ns > 0 AND (call_kind IS NULL OR call_kind <> 'mpi')
GROUP BY run_id, region;

CREATE VIEW _mpi_calls AS
SELECT run_id, task, thread, name AS call, region, start_ns, end_ns - start_ns AS ns
FROM calls
WHERE app = 1 AND kind IN ('mpi', 'mpi_io');

-- Links between the threads of a task, such as kernel launches, are no traffic. Extrae's sizes wrap at 2 GiB.
CREATE VIEW _mpi_messages AS
SELECT run_id, sender_task, receiver_task, CASE WHEN bytes >= 0 THEN bytes END AS bytes, receive_ns - send_ns AS ns
FROM messages
WHERE sender_app = 1 AND receiver_app = 1 AND (sender_task <> receiver_task OR sender_thread = receiver_thread);

-- A call may wait for one cause and task in the real run, and for another on the ideal network.
CREATE VIEW _waits_by_cause AS
SELECT run_id, cause, task, blamed_task, call, region, count(nullif(observed_ns, 0)) AS waits,
    sum(observed_ns) AS observed_ns, sum(ideal_ns) AS ideal_ns
FROM (
    SELECT run_id, observed_cause AS cause, task, observed_blamed_task AS blamed_task, call, region, observed_ns,
        0 AS ideal_ns
    FROM waits
    UNION ALL
    SELECT run_id, ideal_cause, task, ideal_blamed_task, call, region, 0 AS observed_ns, ideal_ns FROM waits
)
GROUP BY run_id, cause, task, blamed_task, call, region;

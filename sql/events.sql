-- Every event of the trace, whichever table stores it.
-- @column run_id: The run.
-- @column app: The application, from 1.
-- @column task: The task, from 1.
-- @column thread: The thread inside its task, from 1.
-- @column time_ns: When it happens, in ns.
-- @column event_type: Its type.
-- @column value: Its value's 64 bits, as written.
-- @column type_name: The type's label; NULL if it has none.
-- @column name: The value's label; NULL if it has none.
CREATE VIEW events AS
SELECT e.run_id, e.app, e.task, e.thread, e.time_ns, e.event_type, e.value, t.label AS type_name, v.label AS name
FROM (
    SELECT run_id, app, task, thread, time_ns, event_type, value FROM _marks
    UNION ALL
    SELECT i.run_id, app, task, thread, end_ns, l.event_type, CAST(instructions AS BIGINT UNSIGNED)
    FROM event_labels l JOIN intervals i ON l.run_id = i.run_id
    WHERE l.meaning = 'instructions' AND instructions IS NOT NULL AND prorated % 2 = 0
    UNION ALL
    SELECT i.run_id, app, task, thread, end_ns, l.event_type, CAST(cycles AS BIGINT UNSIGNED)
    FROM event_labels l JOIN intervals i ON l.run_id = i.run_id
    WHERE l.meaning = 'cycles' AND cycles IS NOT NULL AND prorated < 2
) e
LEFT JOIN (SELECT * FROM event_labels WHERE value IS NULL) t ON t.run_id = e.run_id AND t.event_type = e.event_type
LEFT JOIN event_labels v ON v.run_id = e.run_id AND v.event_type = e.event_type AND v.value = e.value;

-- How long each non-zero value of each event type holds: a call until its exit, any other until the type's next event.
-- @column run_id: The run.
-- @column app: The application, from 1.
-- @column task: The task, from 1.
-- @column thread: The thread inside its task, from 1.
-- @column start_ns: When the value is set, in ns.
-- @column end_ns: When it ends, in ns; the end of the trace if nothing follows.
-- @column event_type: The type.
-- @column value: The value.
-- @column name: The value's label; NULL if it has none.
CREATE VIEW event_spans AS
SELECT run_id, app, task, thread, start_ns, end_ns, event_type, value, name FROM calls
UNION ALL
SELECT s.run_id, s.app, task, thread, time_ns, coalesce(next_ns, r.duration_ns), s.event_type, s.value, label
FROM (SELECT run_id, duration_ns FROM runs) r
JOIN (
    -- A join with one run is estimated at one row, so a later join would hold all its rows in memory.
    SELECT m.*, l.label
    FROM event_labels l
    RIGHT JOIN (
        SELECT *, lead(time_ns) OVER (
            PARTITION BY run_id, app, task, thread, event_type ORDER BY time_ns, sequence NULLS FIRST
        ) AS next_ns
        FROM _marks
    ) m ON l.run_id = m.run_id AND l.event_type = m.event_type AND l.value = m.value
) s ON r.run_id = s.run_id
WHERE s.sequence IS NOT NULL AND s.value > 0;

-- All events but the counter readings that intervals hold. Only those of other_events have a sequence.
CREATE VIEW _marks AS
SELECT run_id, app, task, thread, time_ns, event_type, value, sequence FROM other_events
UNION ALL
SELECT run_id, app, task, thread, start_ns, event_type, value, CAST(NULL AS BIGINT) FROM calls
UNION ALL
SELECT run_id, app, task, thread, end_ns, event_type, CAST(0 AS BIGINT UNSIGNED), CAST(NULL AS BIGINT)
FROM calls WHERE ending = 'exit';

-- An uninterrupted stretch of useful time on one thread.
-- @column run_id: The run.
-- @column app: The application, from 1.
-- @column task: The task, from 1.
-- @column thread: The thread inside its task, from 1.
-- @column start_ns: When it begins, in ns.
-- @column end_ns: When it ends, in ns.
-- @column region: The innermost user region at its end; NULL outside all.
-- @column instructions: Instructions completed; NULL without counters.
-- @column cycles: Processor cycles; NULL without counters.
-- @column site: Where it lies in the code: its region, the calls around it or its function, and source lines.
-- @column phase: Its name in phases; NULL outside the main loop, and for what is too little to be a phase.
CREATE VIEW bursts AS
SELECT * FROM _labelled_bursts;

CREATE VIEW _bursts AS
SELECT run_id, app, task, thread, coalesce(end_ns - burst_ns, start_ns) AS start_ns, end_ns, region
FROM intervals
WHERE state_id = $state_useful AND (burst_ns IS NULL OR burst_ns > 0);

-- An MPI call that waited for another task, in the real run or on the ideal network.
-- @column run_id: The run.
-- @column task: The task that waited.
-- @column start_ns: When the call began, in ns.
-- @column end_ns: When it ended, in ns.
-- @column call: The call.
-- @column region: The innermost user region around it; NULL outside all.
-- @column observed_cause: late sender, late receiver or wait at collective; NULL if it did not wait in the real run.
-- @column observed_blamed_task: The task that it waited for in the real run.
-- @column observed_ns: How long it waited in the real run, in ns.
-- @column ideal_cause: The cause on the ideal network; NULL if it does not wait there.
-- @column ideal_blamed_task: The task that it waits for on the ideal network.
-- @column ideal_ns: How long it waits on the ideal network, in ns.
CREATE VIEW waits AS
SELECT run_id, task, start_ns, end_ns, call, region, observed_cause, observed_blamed_task, observed_ns,
    ideal_cause, ideal_blamed_task, ideal_ns
FROM replay_steps
WHERE ideal_ns >= 0;

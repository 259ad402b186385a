-- One run as the records of a Paraver trace. Each `_paraver_*` view gives one sort of record, and the export unites
-- those that it needs by their column names.
--
-- In a replay many calls share one ideal instant, so only the real order keeps entries and exits apart. `place` orders
-- the records of one real instant: counters, exits, entries (each after its attributes, and a call of no length with
-- its exit), other events, messages, and then the state.

CREATE VIEW _paraver_states AS
SELECT task, thread, start_ns AS time_ns, 3000000000000 AS place, end_ns, state_id
FROM scoped_intervals
WHERE app = 1 AND state_id <> $state_idle;

CREATE VIEW _paraver_messages AS
SELECT sender_task AS task, sender_thread AS thread, send_ns AS time_ns, 2000000000000 AS place,
    sent_ns, receiver_task, receiver_thread, post_ns, receive_ns, bytes, tag
FROM scoped_messages
WHERE sender_app = 1 AND receiver_app = 1;

-- `exit_value` is what the call's type holds after it.
CREATE VIEW _source_calls AS
SELECT *, CAST(0 AS BIGINT UNSIGNED) AS exit_value FROM calls WHERE app = 1;

-- `entry_ns` and `exit_ns` stay as they are in a cut.
CREATE VIEW _unnumbered_calls AS
SELECT *, start_ns AS entry_ns, end_ns AS exit_ns, kind IN ('mpi', 'mpi_io') AS is_mpi FROM _source_calls;

CREATE VIEW _exported_calls AS
SELECT *, CAST(NULL AS BIGINT) AS mpi_call FROM _unnumbered_calls;

-- Takes its place for a replay, and numbers a task's calls as that does.
CREATE VIEW _replayed_calls AS
SELECT *,
    CASE WHEN thread = 1 AND is_mpi THEN
        CAST(row_number() OVER (PARTITION BY task, thread, is_mpi ORDER BY sequence) AS BIGINT) - 1
    END AS mpi_call
FROM _unnumbered_calls;

-- An MPI call that a cut splits keeps only the end that lies inside, as with Paraver's cutter. Otherwise it would pass
-- for a whole call whose partners are missing.
CREATE VIEW _paraver_calls AS
SELECT task, thread, start_ns AS time_ns, 3 * sequence + 1 AS place, event_type, value, mpi_call,
    false AS is_exit
FROM scoped__exported_calls
WHERE start_ns = entry_ns OR NOT is_mpi
UNION ALL
SELECT task, thread, end_ns, CASE WHEN end_ns = start_ns THEN 3 * sequence + 2 ELSE -1 END, event_type,
    exit_value, mpi_call, true
FROM scoped__exported_calls
WHERE CASE WHEN end_ns = exit_ns THEN ending = 'exit' ELSE NOT is_mpi END;

-- Events with the two ends that a cut looks at.
CREATE VIEW _exported_events AS
SELECT run_id, task, thread, time_ns AS start_ns, time_ns AS end_ns, event_type, value, sequence
FROM other_events
WHERE app = 1;

CREATE VIEW _paraver_events AS
SELECT task, thread, start_ns AS time_ns, 1000000000000 + sequence AS place, event_type, value
FROM scoped__exported_events;

CREATE VIEW _counter_types AS
SELECT run_id, event_type, meaning FROM event_labels WHERE meaning IN ('instructions', 'cycles');

-- Each interval's instructions and cycles, as readings at its end. A share is part of a reading that spans several
-- intervals, and is itself among the events.
CREATE VIEW _exported_counters AS
SELECT task, thread, end_ns, event_type,
    CAST(CASE meaning WHEN 'cycles' THEN cycles ELSE instructions END AS BIGINT UNSIGNED) AS value,
    CASE meaning WHEN 'cycles' THEN prorated >= 2 ELSE prorated % 2 = 1 END AS is_share
FROM _counter_types l JOIN scoped_intervals i ON l.run_id = i.run_id
WHERE app = 1 AND (meaning = 'instructions' AND instructions IS NOT NULL OR meaning = 'cycles' AND cycles IS NOT NULL);

CREATE VIEW _paraver_readings AS
SELECT task, thread, end_ns AS time_ns, -2 AS place, event_type, value
FROM _exported_counters
WHERE NOT is_share;

-- A cut may split a reading, so it gets every interval's share, and not the readings among the events.
CREATE VIEW _paraver_cut_counters AS
SELECT task, thread, end_ns AS time_ns, -2 AS place, event_type, value
FROM _exported_counters;

CREATE VIEW _paraver_cut_events AS
SELECT e.*
FROM (SELECT event_type FROM event_labels WHERE meaning IN ('instructions', 'cycles')) c
RIGHT JOIN _paraver_events e ON c.event_type = e.event_type
WHERE c.event_type IS NULL;

-- What was set before a cut and still holds in it: the counter set, the application's running, whether tracing is on,
-- and its mode.
CREATE VIEW _paraver_cut_settings AS
SELECT task, thread, 0 AS time_ns, -3 AS place, event_type,
    last_value(value ORDER BY sequence) AS value
FROM earlier__exported_events
WHERE event_type IN (41999999, 40000001, 40000012, 40000018)
GROUP BY task, thread, event_type;

CREATE VIEW _paraver_threads AS
SELECT task, thread, name, node FROM _threads;

CREATE VIEW _paraver_state_names AS
SELECT DISTINCT state_id, state FROM intervals;

-- A label that only repeats its meaning was not in the trace.
CREATE VIEW _paraver_event_names AS
SELECT event_type, value, label, "precision" FROM event_labels WHERE label <> coalesce(meaning, '');

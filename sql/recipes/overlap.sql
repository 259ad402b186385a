-- What another task was doing while one task was in one MPI function. Filter on `task` or `call`: the work grows with
-- the square of the tasks.
-- @column run_id: The run.
-- @column task: The task in the function, from 1.
-- @column call: The function.
-- @column other_task: The other task.
-- @column other_state: A state of the other task's threads.
-- @column overlap_ns: The time that they spent in it meanwhile, summed over threads, in ns.
CREATE VIEW meanwhile AS
SELECT c.run_id, c.task, c.name AS call, i.task AS other_task, i.state AS other_state,
    sum(least(c.end_ns, i.end_ns) - greatest(c.start_ns, i.start_ns)) AS overlap_ns
FROM calls c
JOIN intervals i ON i.run_id = c.run_id AND i.end_ns > c.start_ns AND c.end_ns > i.start_ns AND i.task <> c.task
WHERE c.app = 1 AND i.app = 1 AND c.kind IN ('mpi', 'mpi_io')
GROUP BY c.run_id, c.task, c.name, i.task, i.state;

-- What a late task was doing while others waited for it, in the real run.
-- @column run_id: The run.
-- @column late_task: The task that was waited for, from 1.
-- @column state: A state of its first thread.
-- @column call: The runtime call that it was in; NULL outside all.
-- @column region: The innermost user region that it was in; NULL outside all.
-- @column caused_ns: The time that other tasks waited for it meanwhile, summed over them, in ns.
CREATE VIEW late_task_activity AS
SELECT w.run_id, i.task AS late_task, i.state, i.call, i.region,
    sum(least(w.start_ns + w.observed_ns, i.end_ns) - greatest(w.start_ns, i.start_ns)) AS caused_ns
FROM waits w
JOIN intervals i ON i.run_id = w.run_id AND i.task = w.observed_blamed_task
    AND i.end_ns > w.start_ns AND w.start_ns + w.observed_ns > i.start_ns
WHERE i.app = 1 AND i.thread = 1 AND w.observed_ns > 0
GROUP BY w.run_id, i.task, i.state, i.call, i.region;

-- The messages that are sent from one user region.
-- @column run_id: The run.
-- @column region: The innermost user region around the send; NULL outside all.
-- @column messages: How many are sent there.
-- @column bytes: Their total size.
CREATE VIEW messages_by_region AS
SELECT m.run_id, i.region, count(*) AS messages, sum(greatest(m.bytes, 0)) AS bytes
FROM messages m
LEFT JOIN intervals i ON i.run_id = m.run_id AND i.app = 1 AND i.task = m.sender_task AND i.thread = m.sender_thread
    AND i.start_ns <= m.send_ns AND m.send_ns < i.end_ns
WHERE m.sender_app = 1 AND (m.sender_task <> m.receiver_task OR m.sender_thread = m.receiver_thread)
GROUP BY m.run_id, i.region;

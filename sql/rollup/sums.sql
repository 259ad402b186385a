-- The sums that every roll-up starts from. For a whole run that has just been read, the reader's tallies stand in
-- for five of these views (ingest/model/src/tally.rs), so change both together. A test compares them.

-- @stored
CREATE VIEW _activity AS
SELECT run_id, task, thread, bin, state_id, state, call, call_kind, region, counter_set, in_posix_io, flushing,
    task_in_mpi, in_parallel, sum(ns) AS ns, sum(instructions) AS instructions, sum(cycles) AS cycles
FROM _unsummed_activity
GROUP BY run_id, task, thread, bin, state_id, state, call, call_kind, region, counter_set, in_posix_io, flushing,
    task_in_mpi, in_parallel;

-- It takes the place of `_activity` for a run of very many threads, whose sums would fill the memory.
CREATE VIEW _unsummed_activity AS
SELECT run_id, task, thread, bin, state_id, state, call, call_kind, region, counter_set, in_posix_io, flushing,
    task_in_mpi, parallel_region IS NOT NULL AS in_parallel, end_ns - start_ns AS ns, instructions, cycles
FROM binned_intervals
WHERE app = 1;

-- The same without bins, for the totals of regions.
CREATE VIEW _nested_activity AS
SELECT run_id, task, thread, state_id, call_kind, counter_set, in_posix_io, flushing, task_in_mpi,
    parallel_region IS NOT NULL AS in_parallel, region_path, end_ns - start_ns AS ns, instructions, cycles
FROM scoped_intervals
WHERE app = 1;

CREATE VIEW _call_totals AS
SELECT run_id, kind, name, count(*) AS calls, sum(end_ns - start_ns) AS total_ns, max(end_ns - start_ns) AS max_ns
FROM scoped_calls
WHERE app = 1 AND kind <> 'region'
GROUP BY run_id, kind, name;

CREATE VIEW _burst_totals AS
SELECT run_id, CAST(log2(CAST(end_ns - start_ns AS DOUBLE)) AS INT) AS exponent, count(*) AS bursts,
    sum(end_ns - start_ns) AS total_ns
FROM scoped__bursts
WHERE app = 1
GROUP BY 1, 2;

-- Links inside a task, such as kernel launches, are no traffic between ranks.
CREATE VIEW _traffic AS
SELECT run_id, sender_task, receiver_task, count(*) AS messages, sum(CAST(greatest(bytes, 0) AS DOUBLE)) AS bytes
FROM scoped_messages
WHERE sender_app = 1 AND receiver_app = 1 AND (sender_task <> receiver_task OR sender_thread = receiver_thread)
GROUP BY run_id, sender_task, receiver_task;

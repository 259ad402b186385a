-- One state on one thread or stream.
-- @column run_id: The run.
-- @column task: The task, from 1.
-- @column thread: The thread inside its task, from 1.
-- @column state: The state.
-- @column total_ns: The time in it, in ns.
-- @column share: Its fraction of the trace's length.
CREATE VIEW state_profile AS
SELECT run_id, task, thread, state, sum(end_ns - start_ns) AS total_ns,
    CAST(sum(end_ns - start_ns) AS DOUBLE) / sum(sum(end_ns - start_ns)) OVER (PARTITION BY run_id, task, thread) AS share
FROM intervals
WHERE app = 1
GROUP BY run_id, task, thread, state;

-- One user region on the host threads. A worker's active time counts towards the regions of its task's first thread.
-- @column run_id: The run.
-- @column region: The region.
-- @column calls: How often it was entered.
-- @column inclusive_ns: The time in it and in the regions inside it, summed over threads, in ns. Recursion counts once.
-- @column exclusive_ns: The time in which it is the innermost region, in ns.
-- @column useful_ns: The useful part of the inclusive time, in ns.
-- @column mpi_ns: The part of the inclusive time in MPI calls, in ns.
CREATE VIEW region_profile AS
WITH paths AS (
    SELECT i.run_id, i.region AS innermost, region_path, sum(end_ns - start_ns) AS ns,
        sum(CASE WHEN state_id = $state_useful THEN end_ns - start_ns ELSE 0 END) AS useful_ns,
        sum(CASE WHEN call_kind IN ('mpi', 'mpi_io') THEN end_ns - start_ns ELSE 0 END) AS mpi_ns
    FROM _hosts h JOIN intervals i ON h.run_id = i.run_id AND h.task = i.task AND h.thread = i.thread
    WHERE app = 1 AND region_path IS NOT NULL
    GROUP BY i.run_id, i.region, region_path
), parts AS (
    SELECT run_id, region, ns, CASE WHEN region = innermost THEN ns END AS exclusive_ns, useful_ns, mpi_ns
    FROM (SELECT *, unnest(string_to_array(region_path, chr(10))) AS region FROM paths)
    UNION ALL BY NAME
    SELECT c.run_id, c.name AS region, count(*) AS calls
    FROM _hosts h JOIN calls c ON h.run_id = c.run_id AND h.task = c.task AND h.thread = c.thread
    WHERE app = 1 AND kind = 'region'
    GROUP BY c.run_id, c.name
)
SELECT run_id, region, coalesce(sum(calls), 0) AS calls, coalesce(sum(ns), 0) AS inclusive_ns,
    coalesce(sum(exclusive_ns), 0) AS exclusive_ns, coalesce(sum(useful_ns), 0) AS useful_ns,
    coalesce(sum(mpi_ns), 0) AS mpi_ns
FROM parts
GROUP BY run_id, region;

-- One runtime function of any kind: MPI, OpenMP, pthreads, GPU, I/O or the tracer's own.
-- @column run_id: The run.
-- @column kind: As in calls.
-- @column call: The function, kernel or copy.
-- @column calls: How often it was called.
-- @column total_ns: The time from its entries to its exits, summed over threads, in ns. Nested calls each count.
-- @column mean_ns: The mean length of a call, in ns.
-- @column max_ns: The longest call, in ns.
CREATE VIEW call_profile AS
SELECT run_id, kind, name AS call, count(*) AS calls, sum(end_ns - start_ns) AS total_ns,
    avg(end_ns - start_ns) AS mean_ns, max(end_ns - start_ns) AS max_ns
FROM calls
WHERE app = 1 AND kind <> 'region'
GROUP BY run_id, kind, name;

-- One of a run's hundred longest useful bursts on host threads.
-- @column run_id: The run.
-- @column place: 1 for the longest.
-- @column task: The task, from 1.
-- @column thread: The thread inside its task, from 1.
-- @column start_ns: When it begins, in ns.
-- @column length_ns: Its length, in ns.
-- @column region: The innermost user region at its end; NULL outside all.
CREATE VIEW longest_bursts AS
SELECT run_id, CAST(place AS BIGINT) AS place, task, thread, start_ns, length_ns, region
FROM (
    SELECT *, row_number() OVER (PARTITION BY run_id ORDER BY length_ns DESC, start_ns, task, thread) AS place
    FROM _host_bursts
)
WHERE place <= 100;

-- The useful bursts of host threads whose length lies between two powers of two.
-- @column run_id: The run.
-- @column min_ns: The bin holds lengths from this to just below twice this, in ns.
-- @column bursts: The number of bursts.
-- @column total_ns: Their time, in ns.
-- @column share: Their fraction of the hosts' useful time.
CREATE VIEW burst_histogram AS
SELECT run_id, CAST(power(2.0, exponent) AS BIGINT) AS min_ns, count(*) AS bursts, sum(length_ns) AS total_ns,
    CAST(sum(length_ns) AS DOUBLE) / sum(sum(length_ns)) OVER (PARTITION BY run_id) AS share
FROM (SELECT run_id, length_ns, CAST(log2(CAST(length_ns AS DOUBLE)) AS INT) AS exponent FROM _host_bursts)
GROUP BY run_id, exponent;

-- The useful work of host threads in one user region, without the regions inside it.
-- @column run_id: The run.
-- @column region: The innermost user region; NULL outside all.
-- @column useful_ns: Useful time, summed over threads, in ns.
-- @column instructions: Instructions in that time; NULL if none were counted.
-- @column cycles: Cycles in that time; NULL if none were counted.
-- @column ipc: Instructions per cycle, over the counter sets that have both; NULL if none has.
-- @column frequency_ghz: Cycles per ns of the useful time in which they were counted; NULL without cycles.
CREATE VIEW ipc_by_region AS
SELECT run_id, region, sum(ns) AS useful_ns, nullif(sum(instructions), 0) AS instructions,
    nullif(sum(cycles), 0) AS cycles, sum(paired_instructions) / nullif(sum(paired_cycles), 0) AS ipc,
    nullif(sum(cycles), 0) / sum(cycles_time_ns) AS frequency_ghz
FROM _useful_counters
GROUP BY run_id, region;

-- The useful work of one host thread.
-- @column run_id: The run.
-- @column task: The task, from 1.
-- @column thread: The thread inside its task, from 1.
-- @column useful_ns: Useful time, in ns.
-- @column instructions: Instructions in that time; NULL if none were counted.
-- @column cycles: Cycles in that time; NULL if none were counted.
-- @column ipc: Instructions per cycle, over the counter sets that have both; NULL if none has.
-- @column frequency_ghz: Cycles per ns of the useful time in which they were counted; NULL without cycles.
CREATE VIEW ipc_by_thread AS
SELECT run_id, task, thread, sum(ns) AS useful_ns, nullif(sum(instructions), 0) AS instructions,
    nullif(sum(cycles), 0) AS cycles, sum(paired_instructions) / nullif(sum(paired_cycles), 0) AS ipc,
    nullif(sum(cycles), 0) / sum(cycles_time_ns) AS frequency_ghz
FROM _useful_counters
GROUP BY run_id, task, thread;

-- One hardware counter on one thread, in useful time or not: PAPI presets, native and uncore counters.
-- @column run_id: The run.
-- @column task: The task, from 1.
-- @column thread: The thread inside its task, from 1.
-- @column event_type: The counter's event type.
-- @column counter: Its label; NULL if it has none.
-- @column readings: How often it was read.
-- @column total: The sum of the readings, as recorded.
CREATE VIEW counters_by_thread AS
SELECT run_id, task, thread, event_type, type_name AS counter, count(*) AS readings, sum(CAST(value AS DOUBLE)) AS total
FROM events
WHERE app = 1 AND $is_counter_reading
GROUP BY run_id, task, thread, event_type, type_name;

-- One outlined OpenMP parallel function.
-- @column run_id: The run.
-- @column name: The function.
-- @column calls: How often a thread ran it.
-- @column threads: How many threads ran it, over all tasks.
-- @column total_ns: The time in it, barriers included, summed over threads, in ns.
-- @column max_thread_ns: The largest time that one thread spends in it, in ns.
-- @column balance: The mean of that time over its threads / the largest; NULL if it takes no time.
CREATE VIEW parallel_functions AS
SELECT run_id, name, sum(calls) AS calls, count(*) AS threads, sum(ns) AS total_ns, max(ns) AS max_thread_ns,
    avg(ns) / nullif(max(ns), 0) AS balance
FROM (
    SELECT run_id, name, count(*) AS calls, sum(end_ns - start_ns) AS ns
    FROM calls
    WHERE app = 1 AND kind = 'openmp' AND $is_parallel_function
    GROUP BY run_id, name, task, thread
)
GROUP BY run_id, name;

-- One function at the top of the sampled call stacks.
-- @column run_id: The run.
-- @column name: The function.
-- @column samples: How many samples hit it.
-- @column threads: On how many threads, over all tasks.
-- @column share: Its fraction of the run's samples.
CREATE VIEW hot_functions AS
WITH per_thread AS (
    SELECT s.run_id, coalesce(l.label, concat('function ', s.value)) AS name, task, thread, sum(samples) AS samples
    FROM (SELECT run_id, task, thread, event_type, value, count(*) AS samples FROM _samples GROUP BY 1, 2, 3, 4, 5) s
    LEFT JOIN event_labels l ON l.run_id = s.run_id AND l.event_type = s.event_type AND l.value = s.value
    GROUP BY 1, 2, 3, 4
)
SELECT run_id, name, sum(samples) AS samples, count(*) AS threads,
    CAST(sum(samples) AS DOUBLE) / sum(sum(samples)) OVER (PARTITION BY run_id) AS share
FROM per_thread
GROUP BY run_id, name;

CREATE VIEW _hosts AS
SELECT run_id, task, thread FROM threads WHERE app = 1 AND role = 'host';

CREATE VIEW _host_bursts AS
SELECT b.run_id, b.task, b.thread, start_ns, end_ns - start_ns AS length_ns, region
FROM _hosts h JOIN _bursts b ON h.run_id = b.run_id AND h.task = b.task AND h.thread = b.thread
WHERE app = 1;

CREATE VIEW _useful_counters AS
SELECT a.run_id, a.task, a.thread, region, ns, instructions, cycles,
    CAST(nullif(paired_instructions, 0) AS DOUBLE) AS paired_instructions, paired_cycles,
    CASE WHEN sum(cycles) OVER (PARTITION BY a.run_id, a.task, a.thread) > 0 THEN CAST(cycles_time_ns AS DOUBLE) END
        AS cycles_time_ns
FROM _hosts h JOIN _paired_activity a ON h.run_id = a.run_id AND h.task = a.task AND h.thread = a.thread
WHERE state_id = $state_useful;

-- A hardware counter other than instructions and cycles, summed over the bursts of one phase.
-- @column run_id: The run.
-- @column phase: The phase.
-- @column counter: The counter's label.
-- @column bursts: The bursts at whose end it was read.
-- @column total: The sum of those readings.
-- @column per_kilo_instruction: That sum for each 1,000 instructions of those bursts; NULL without instructions.
CREATE VIEW phase_counters AS
SELECT b.run_id, phase, l.label AS counter, count(*) AS bursts, sum(CAST(e.value AS DOUBLE)) AS total,
    1000 * sum(CAST(e.value AS DOUBLE)) / nullif(sum(instructions), 0) AS per_kilo_instruction
FROM bursts b
JOIN other_events e
    ON b.run_id = e.run_id AND b.app = e.app AND b.task = e.task AND b.thread = e.thread AND b.end_ns = e.time_ns
JOIN event_labels l ON l.run_id = e.run_id AND l.event_type = e.event_type AND l.value IS NULL
WHERE phase IS NOT NULL AND e.event_type IN (SELECT event_type FROM event_labels WHERE $is_counter_reading)
GROUP BY b.run_id, phase, l.label;

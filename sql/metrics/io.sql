-- What file I/O costs, outside the efficiency tree. U is the useful time of the n host threads.
-- @metric io_efficiency | I/O efficiency | io | io_critical_path_efficiency | efficiency
--   Useful time against time in file calls. POSIX calls inside MPI-IO count once.
--   = U / (U + I/O time)
-- @metric mpi_io_efficiency | MPI I/O efficiency | io | | efficiency
--   The share of the time outside MPI file calls.
--   = 1 - MPI-IO time / (n x runtime)
-- @metric mpi_io_load_balance | MPI I/O load balance | io | | efficiency
--   How evenly time in MPI file calls is spread.
--   = mean / largest MPI-IO time
-- @metric posix_io_efficiency | POSIX I/O efficiency | io | | efficiency
--   The share of the time outside POSIX and C file calls.
--   = 1 - POSIX time / (n x runtime)
-- @metric posix_io_load_balance | POSIX I/O load balance | io | | efficiency
--   How evenly time in POSIX and C file calls is spread.
--   = mean / largest POSIX time
-- @metric io_time_share | I/O time, mean | io | | share
--   The share of all host threads' time in file calls.
--   = I/O time / (n x runtime)
-- @metric mpi_io_share | MPI-IO's part of the I/O time | io | | share
--   It includes the POSIX calls that MPI-IO makes.
--   = MPI-IO time / I/O time
-- @metric posix_io_share | POSIX's part of the I/O time | io | | share
--   POSIX and C file calls outside MPI-IO.
--   = 1 - MPI-IO time / I/O time
-- @tags io
-- @needs io
CREATE VIEW io_metrics AS
SELECT run_id, part, reason,
    host_useful_ns / (host_useful_ns + io_ns) AS io_efficiency,
    1 - nullif(mpi_io_ns, 0) / (host_threads * elapsed_ns) AS mpi_io_efficiency,
    mpi_io_ns / nullif(host_threads * mpi_io_max_ns, 0) AS mpi_io_load_balance,
    1 - nullif(posix_io_ns, 0) / (host_threads * elapsed_ns) AS posix_io_efficiency,
    posix_io_ns / nullif(host_threads * posix_io_max_ns, 0) AS posix_io_load_balance,
    io_ns / (host_threads * elapsed_ns) AS io_time_share,
    coalesce(mpi_io_ns, 0) / io_ns AS mpi_io_share, 1 - coalesce(mpi_io_ns, 0) / io_ns AS posix_io_share,
    no_mpi AS mpi_io_efficiency_note, no_mpi AS mpi_io_load_balance_note,
    no_posix AS posix_io_efficiency_note, no_posix AS posix_io_load_balance_note
FROM (
    SELECT *, CASE WHEN coalesce(mpi_io_ns, 0) = 0 THEN 'the run has no MPI-IO calls' END AS no_mpi,
        CASE WHEN coalesce(posix_io_ns, 0) = 0 THEN 'the run has no POSIX I/O calls' END AS no_posix
    FROM _basis
    WHERE io_ns > 0
);

-- I/O by operation. DA is the time in reads and writes, FM that in all other file calls, and CP the sum over the
-- seven operations of the largest time that one thread spends in each.
-- @metric io_critical_path_efficiency | I/O critical-path efficiency | io | | efficiency
--   What I/O costs if every operation waits for its slowest thread.
--   = (U / n) / (U / n + CP)
-- @metric io_data_access_efficiency | Data access efficiency | io | io_efficiency | efficiency
--   What reads and writes cost.
--   = U / (U + DA)
-- @metric io_file_management_efficiency | File management efficiency | io | io_efficiency | efficiency
--   What opens, closes, seeks and other calls cost.
--   = (U + DA) / (U + DA + FM)
-- @metric io_load_balance | I/O load balance | io | io_critical_path_efficiency | efficiency
--   What the uneven spread of I/O costs.
--   = (U + DA + FM) / (U + n x CP)
-- @metric io_time_share_max | I/O time, largest | io | | share
--   The share of the runtime that the thread with the most I/O spends on it.
--   = largest I/O time / runtime
-- @metric io_participation | I/O participation | io | | share
--   The share of host threads that do I/O.
--   = threads with I/O / n
-- @metric io_data_access_balance | Data access balance | io | | share | higher_is_better
--   How evenly reads and writes are spread over the threads that make them.
--   = mean / largest time
-- @metric io_file_management_balance | File management balance | io | | share | higher_is_better
--   How evenly the other file calls are spread over the threads that make them.
--   = mean / largest time
-- @metric io_read_bytes | Volume read | io | | bytes | cumulative
--   The bytes that reads ask for.
--   = sum of request sizes
-- @metric io_write_bytes | Volume written | io | | bytes | cumulative
--   The bytes that writes ask for.
--   = sum of request sizes
-- @metric io_read_request_bytes | Mean read request | io | | bytes | higher_is_better
--   The mean size of the reads whose size is known.
--   = volume / requests
-- @metric io_write_request_bytes | Mean write request | io | | bytes | higher_is_better
--   The mean size of the writes whose size is known.
--   = volume / requests
-- @metric io_read_bandwidth | Achieved read bandwidth | io | | bytes_per_second
--   The rate of all threads together, if their reads overlap.
--   = volume read / largest time that one thread reads
-- @metric io_write_bandwidth | Achieved write bandwidth | io | | bytes_per_second
--   The rate of all threads together, if their writes overlap.
--   = volume written / largest time that one thread writes
-- @metric io_size_coverage | Request-size coverage | io | | share | higher_is_better
--   The share of reads and writes whose size is known.
--   = requests / calls
-- @tags io
-- @needs io_calls
CREATE VIEW io_operation_metrics AS
WITH operations AS (
    SELECT run_id, sum(longest_ns) AS critical_ns,
        sum(requests) / CAST(nullif(sum(begun_calls) FILTER (WHERE is_data), 0) AS DOUBLE) AS coverage,
        sum(bytes) FILTER (WHERE operation = 'read') AS read_bytes, sum(bytes) FILTER (WHERE operation = 'write') AS write_bytes,
        sum(requests) FILTER (WHERE operation = 'read') AS reads, sum(requests) FILTER (WHERE operation = 'write') AS writes,
        sum(longest_ns) FILTER (WHERE operation = 'read') AS read_ns, sum(longest_ns) FILTER (WHERE operation = 'write') AS write_ns
    FROM _io_operation_totals
    GROUP BY run_id
), threads AS (
    SELECT run_id, count(*) AS threads, max(ns) AS longest_ns, coalesce(sum(data_ns), 0) AS data_ns, sum(ns) AS ns,
        avg(data_ns) / max(data_ns) AS data_balance, avg(other_ns) / max(other_ns) AS other_balance
    FROM (
        SELECT run_id, sum(ns) AS ns, nullif(sum(ns) FILTER (WHERE is_data), 0) AS data_ns,
            nullif(sum(ns) FILTER (WHERE NOT is_data), 0) AS other_ns
        FROM _io_thread_totals
        GROUP BY run_id, task, thread
    )
    GROUP BY run_id
)
SELECT b.run_id, b.part, 'the run has no such calls, or their size is not recorded' AS reason,
    host_useful_ns / nullif(host_useful_ns + host_threads * critical_ns, 0) AS io_critical_path_efficiency,
    host_useful_ns / nullif(host_useful_ns + data_ns, 0) AS io_data_access_efficiency,
    (host_useful_ns + data_ns) / nullif(host_useful_ns + t.ns, 0) AS io_file_management_efficiency,
    (host_useful_ns + t.ns) / nullif(host_useful_ns + host_threads * critical_ns, 0) AS io_load_balance,
    longest_ns / elapsed_ns AS io_time_share_max,
    t.threads / CAST(nullif(host_threads, 0) AS DOUBLE) AS io_participation,
    data_balance AS io_data_access_balance, other_balance AS io_file_management_balance,
    read_bytes AS io_read_bytes, write_bytes AS io_write_bytes,
    read_bytes / nullif(reads, 0) AS io_read_request_bytes, write_bytes / nullif(writes, 0) AS io_write_request_bytes,
    1e9 * read_bytes / nullif(read_ns, 0) AS io_read_bandwidth, 1e9 * write_bytes / nullif(write_ns, 0) AS io_write_bandwidth,
    coverage AS io_size_coverage
FROM _basis b
JOIN operations o ON o.run_id = b.run_id
JOIN threads t ON t.run_id = b.run_id
WHERE b.part = 'all';

-- Files and access patterns, for POSIX and C calls. Seeks are taken as absolute.
-- @metric io_files | Files accessed | io | | count
--   The files that a traced open names.
--   = distinct names
-- @metric io_tasks_per_file | Most tasks on one file | io | | count
--   Above 1, a file is shared.
--   = largest number of tasks that use one file
-- @metric io_main_task_share | Volume of each file's main task | io | | share
--   Near 1, each file belongs to one task.
--   = sum over files of the top task's bytes / bytes of named files
-- @metric io_named_share | File-name coverage | io | | share | higher_is_better
--   The share of the volume whose file is known.
--   = bytes of named files / all bytes
-- @metric io_consecutive_share | Consecutive volume | io | | share | higher_is_better
--   The share of the volume that begins where the previous request of its kind ended.
--   = consecutive bytes / all bytes
-- @metric io_reaccessed_share | Volume accessed again | io | | share
--   The share of the volume that the same task had read or written before.
--   = 1 - distinct bytes / bytes with a known offset
-- @metric io_offset_coverage | Offset coverage | io | | share | higher_is_better
--   The share of requests whose offset is known.
--   = requests with an offset / requests
-- @metric io_idle_seek_share | Seeks to the current position | io | | share
--   The share of seeks that change nothing.
--   = such seeks / seeks with an offset
-- @tags io
-- @needs io_calls
CREATE VIEW io_file_metrics AS
WITH files AS (
    SELECT run_id, count(file) AS files, max(tasks) FILTER (WHERE file IS NOT NULL) AS tasks,
        sum(main_task_bytes) FILTER (WHERE file IS NOT NULL) AS main_bytes,
        sum(read_bytes + write_bytes) FILTER (WHERE file IS NOT NULL) AS named_bytes, sum(read_bytes + write_bytes) AS bytes
    FROM _io_by_file
    GROUP BY run_id
), requests AS (
    SELECT run_id, sum(consecutive_bytes) / sum(bytes) AS consecutive, 1 - sum(distinct_bytes) / sum(placed_bytes) AS reaccessed,
        sum(placed_requests) / CAST(sum(requests) AS DOUBLE) AS coverage
    FROM _io_offset_totals
    GROUP BY run_id
), seeks AS (
    SELECT run_id, count(*) FILTER (WHERE position = previous_position) / CAST(count(*) AS DOUBLE) AS idle
    FROM _io
    WHERE operation = 'seek' AND position IS NOT NULL
    GROUP BY run_id
)
SELECT f.run_id, 'all' AS part, 'the trace records no such calls, file names or offsets' AS reason,
    files AS io_files, tasks AS io_tasks_per_file, main_bytes / nullif(named_bytes, 0) AS io_main_task_share,
    coalesce(named_bytes, 0) / nullif(bytes, 0) AS io_named_share, consecutive AS io_consecutive_share,
    reaccessed AS io_reaccessed_share, coverage AS io_offset_coverage, idle AS io_idle_seek_share
FROM files f
LEFT JOIN requests r ON r.run_id = f.run_id
LEFT JOIN seeks s ON s.run_id = f.run_id;

-- One of the seven kinds of file call, in a run that has any. POSIX calls inside MPI-IO add only to the last three
-- columns, which cover POSIX requests to files.
-- @column run_id: The run.
-- @column operation: read, write, open, close, seek, control or other.
-- @column calls: How many there are, with both halves of a split collective; NULL if none.
-- @column total_ns: Their time, summed over threads, in ns; NULL without calls.
-- @column mean_ns: That time / calls.
-- @column class_share: That time / the time of its class: reads and writes, or all others. NULL if the class has none.
-- @column balance: Mean / largest time of the threads that spend time in it.
-- @column size_coverage: The share of reads or writes whose size is known.
-- @column consecutive_share: The share of the volume that begins where the previous request of its kind ended.
-- @column reaccessed_share: 1 - distinct bytes / bytes with a known offset, per task and file.
-- @column offset_coverage: The share of requests whose offset is known.
CREATE VIEW io_by_operation AS
WITH kinds (operation, is_data) AS (
    VALUES ('read', true), ('write', true), ('open', false), ('close', false), ('seek', false), ('control', false), ('other', false)
)
SELECT r.run_id, k.operation, t.calls, CAST(t.ns AS BIGINT) AS total_ns, t.ns / t.calls AS mean_ns,
    coalesce(t.ns, 0) / nullif(sum(t.ns) OVER (PARTITION BY r.run_id, k.is_data), 0) AS class_share,
    t.mean_ns / t.longest_ns AS balance,
    CASE WHEN k.is_data THEN t.requests / CAST(nullif(t.begun_calls, 0) AS DOUBLE) END AS size_coverage,
    o.consecutive_bytes / o.bytes AS consecutive_share, 1 - o.distinct_bytes / o.placed_bytes AS reaccessed_share,
    o.placed_requests / CAST(o.requests AS DOUBLE) AS offset_coverage
FROM (SELECT DISTINCT run_id FROM _io) r
CROSS JOIN kinds k
LEFT JOIN _io_operation_totals t ON t.run_id = r.run_id AND t.operation = k.operation
LEFT JOIN _io_offset_totals o ON o.run_id = r.run_id AND o.operation = k.operation;

CREATE VIEW _io AS
SELECT * FROM scoped_io_calls WHERE app = 1;

CREATE VIEW _io_thread_totals AS
SELECT run_id, task, thread, operation, operation IN ('read', 'write') AS is_data,
    CAST(sum(end_ns - start_ns) AS DOUBLE) AS ns, sum(CAST(bytes AS DOUBLE)) AS bytes, count(bytes) AS requests,
    count(*) AS calls, count(*) FILTER (WHERE NOT continues) AS begun_calls
FROM _io
WHERE NOT inside_mpi_io
GROUP BY run_id, task, thread, operation;

CREATE VIEW _io_operation_totals AS
SELECT run_id, operation, is_data, sum(ns) AS ns, avg(nullif(ns, 0)) AS mean_ns, max(ns) AS longest_ns,
    sum(bytes) AS bytes, sum(requests) AS requests, sum(calls) AS calls, sum(begun_calls) AS begun_calls
FROM _io_thread_totals
GROUP BY run_id, operation, is_data;

-- A request is placed if its offset is known. Its distinct bytes lie beyond all requests that begin before it.
CREATE VIEW _io_offset_totals AS
SELECT run_id, operation, count(*) AS requests, sum(bytes) AS bytes,
    coalesce(sum(bytes) FILTER (WHERE pattern = 'consecutive'), 0) AS consecutive_bytes,
    count(position) AS placed_requests, sum(bytes) FILTER (WHERE position IS NOT NULL) AS placed_bytes,
    sum(greatest(position + bytes - greatest(position, reached), 0)) FILTER (WHERE position IS NOT NULL) AS distinct_bytes
FROM (
    SELECT *, max(position + bytes) OVER (
        PARTITION BY run_id, task, operation, coalesce(file, CAST(descriptor AS VARCHAR))
        ORDER BY position ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS reached
    FROM _io_requests
)
GROUP BY run_id, operation;

-- @stored
CREATE VIEW _io_by_file AS
SELECT run_id, file, count(*) AS tasks, sum(opens) AS opens, sum(ns) AS time_ns,
    sum(reads) AS read_requests, sum(read_bytes) AS read_bytes, sum(read_ns) AS read_ns, count(nullif(reads, 0)) AS reading_tasks,
    sum(writes) AS write_requests, sum(write_bytes) AS write_bytes, sum(write_ns) AS write_ns, count(nullif(writes, 0)) AS writing_tasks,
    max(read_bytes + write_bytes) AS main_task_bytes
FROM (
    SELECT run_id, file, count(*) FILTER (WHERE operation = 'open') AS opens, sum(end_ns - start_ns) AS ns,
        count(bytes) FILTER (WHERE operation = 'read') AS reads, count(bytes) FILTER (WHERE operation = 'write') AS writes,
        coalesce(sum(CAST(bytes AS DOUBLE)) FILTER (WHERE operation = 'read'), 0) AS read_bytes,
        coalesce(sum(CAST(bytes AS DOUBLE)) FILTER (WHERE operation = 'write'), 0) AS write_bytes,
        coalesce(sum(end_ns - start_ns) FILTER (WHERE operation = 'read'), 0) AS read_ns,
        coalesce(sum(end_ns - start_ns) FILTER (WHERE operation = 'write'), 0) AS write_ns
    FROM _io
    WHERE api = 'posix'
    GROUP BY run_id, file, task
)
GROUP BY run_id, file;

-- Each POSIX request to a file, classed by its gap to the previous one of its kind since the descriptor was opened.
CREATE VIEW _io_requests AS
WITH opened AS (
    -- A sorted batch of string views holds on to the names of all files, which the next sort has no room for.
    SELECT * REPLACE (arrow_cast(file, 'Utf8') AS file),
        count(CASE WHEN operation = 'open' THEN 1 END) OVER (PARTITION BY run_id, task, descriptor ORDER BY start_ns) AS opening
    FROM _io
    WHERE api = 'posix' AND is_file
), gaps AS (
    SELECT *, position - lag(position + bytes) OVER (
        PARTITION BY run_id, task, descriptor, opening, operation, position IS NULL ORDER BY start_ns
    ) AS gap
    FROM opened
    WHERE bytes IS NOT NULL
)
SELECT run_id, task, descriptor, CAST(file AS VARCHAR) AS file, operation, position, CAST(bytes AS DOUBLE) AS bytes,
    end_ns - start_ns AS ns,
    CASE WHEN position IS NULL THEN 'unknown' WHEN gap IS NULL THEN 'first' WHEN gap = 0 THEN 'consecutive'
        WHEN gap = lag(gap) OVER (PARTITION BY run_id, task, descriptor, opening, operation, position IS NULL ORDER BY start_ns) THEN 'strided'
        WHEN gap > 0 THEN 'forward' ELSE 'backward' END AS pattern
FROM gaps;

-- Each size interval's shares of its operation, over both APIs.
CREATE VIEW _io_size_shares AS
SELECT *, CAST(requests AS DOUBLE) / sum(requests) OVER kind AS request_share,
    CAST(time_ns AS DOUBLE) / nullif(sum(time_ns) OVER kind, 0) AS time_share, bytes / sum(bytes) OVER kind AS byte_share
FROM _detail_io_sizes
WINDOW kind AS (PARTITION BY run_id, operation);

-- Each file's shares of its run. Descriptors without a name are different files, so they have no main task.
CREATE VIEW _io_file_shares AS
SELECT *, CASE WHEN file IS NOT NULL THEN main_task_bytes / nullif(read_bytes + write_bytes, 0) END AS main_task_share,
    CAST(time_ns AS DOUBLE) / nullif(sum(time_ns) OVER run, 0) AS time_share,
    (read_bytes + write_bytes) / nullif(sum(read_bytes + write_bytes) OVER run, 0) AS byte_share
FROM _io_by_file
WINDOW run AS (PARTITION BY run_id);

-- All six patterns of each file's reads and of its writes, with their shares of those.
CREATE VIEW _io_file_pattern_shares AS
WITH kinds (place, pattern) AS (
    VALUES (1, 'first'), (2, 'consecutive'), (3, 'strided'), (4, 'forward'), (5, 'backward'), (6, 'unknown')
)
SELECT *, CAST(requests AS DOUBLE) / sum(requests) OVER kind AS request_share, bytes / sum(bytes) OVER kind AS byte_share
FROM (
    SELECT run_id, file, operation, place, k.pattern, sum(CASE WHEN p.pattern = k.pattern THEN requests ELSE 0 END) AS requests,
        sum(CASE WHEN p.pattern = k.pattern THEN bytes ELSE 0 END) AS bytes,
        sum(CASE WHEN p.pattern = k.pattern THEN total_ns ELSE 0 END) AS time_ns
    FROM io_patterns p CROSS JOIN kinds k
    GROUP BY run_id, file, operation, place, k.pattern
)
WINDOW kind AS (PARTITION BY run_id, file, operation);

-- The same over all files.
CREATE VIEW _io_pattern_shares AS
SELECT *, CAST(requests AS DOUBLE) / sum(requests) OVER kind AS request_share, bytes / sum(bytes) OVER kind AS byte_share,
    CAST(time_ns AS DOUBLE) / nullif(sum(time_ns) OVER kind, 0) AS time_share
FROM (
    SELECT run_id, operation, place, pattern, sum(requests) AS requests, sum(bytes) AS bytes, sum(time_ns) AS time_ns
    FROM _io_file_pattern_shares
    GROUP BY run_id, operation, place, pattern
)
WINDOW kind AS (PARTITION BY run_id, operation);

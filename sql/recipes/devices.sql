-- One GPU kernel, over all devices.
-- @column run_id: The run.
-- @column kernel: The kernel.
-- @column launches: How often it ran.
-- @column devices: On how many devices.
-- @column total_ns: Its time, summed over streams, in ns. Kernels that overlap each count.
-- @column mean_ns: The mean length of a launch, in ns.
-- @column max_ns: The longest launch, in ns.
-- @column share: Its fraction of all kernels' time; NULL if that is 0.
CREATE VIEW kernel_profile AS
SELECT run_id, name AS kernel, count(*) AS launches, count(DISTINCT device) AS devices, sum(ns) AS total_ns,
    avg(ns) AS mean_ns, max(ns) AS max_ns,
    CAST(sum(ns) AS DOUBLE) / nullif(sum(sum(ns)) OVER (PARTITION BY run_id), 0) AS share
FROM _stream_calls
WHERE kind = 'kernel'
GROUP BY run_id, name;

-- One kind of copy, or one NCCL kernel, on one device.
-- @column run_id: The run.
-- @column device: The device.
-- @column name: The copy's kind or the NCCL kernel.
-- @column transfers: How many there are.
-- @column total_ns: Their time, summed over streams, in ns.
-- @column bytes: The volume of those whose size is recorded, in bytes; NULL if none has one.
-- @column bytes_per_second: That volume / the time of those transfers; NULL without either.
CREATE VIEW gpu_transfers AS
WITH sizes AS (
    SELECT run_id, task, thread, time_ns, CAST(max(value) AS DOUBLE) AS bytes
    FROM other_events
    WHERE app = 1 AND $is_copy_bytes AND value > 0
    GROUP BY run_id, task, thread, time_ns
)
SELECT c.run_id, device, name, count(*) AS transfers, sum(ns) AS total_ns, sum(s.bytes) AS bytes,
    1e9 * sum(s.bytes) / nullif(sum(CASE WHEN s.bytes IS NOT NULL THEN ns END), 0) AS bytes_per_second
FROM _stream_calls c
LEFT JOIN sizes s ON s.run_id = c.run_id AND s.task = c.task AND s.thread = c.thread AND s.time_ns = c.start_ns
WHERE kind = 'transfer'
GROUP BY c.run_id, device, name;

-- How long one kernel takes to start after its launch on the host, queueing behind earlier work included.
-- @column run_id: The run.
-- @column kernel: The kernel.
-- @column launches: The launches that the trace links to a host thread.
-- @column min_ns: The shortest delay, in ns.
-- @column mean_ns: The mean delay, in ns.
-- @column max_ns: The longest delay, in ns.
-- @column early_launches: Kernels that start before their launch. If there are any, the device's clock is off, and so
--   are the delays; diagnostics has the offsets.
CREATE VIEW launch_latency AS
WITH launches AS (
    SELECT m.run_id, receiver_task, receiver_thread, receive_ns, max(send_ns) AS send_ns
    FROM threads t
    JOIN messages m ON t.run_id = m.run_id AND t.app = sender_app AND t.task = sender_task AND t.thread = sender_thread
    -- A link with a size is a copy, which may end just as a kernel starts.
    WHERE t.app = 1 AND receiver_app = 1 AND sender_task = receiver_task AND role <> 'stream' AND (bytes = 0 OR tag = $launch_tag)
    GROUP BY m.run_id, receiver_task, receiver_thread, receive_ns
)
SELECT c.run_id, name AS kernel, count(*) AS launches, min(start_ns - send_ns) AS min_ns,
    avg(start_ns - send_ns) AS mean_ns, max(start_ns - send_ns) AS max_ns,
    count(*) FILTER (WHERE start_ns < send_ns) AS early_launches
FROM launches l
JOIN _stream_calls c ON l.run_id = c.run_id AND receiver_task = c.task AND receiver_thread = c.thread AND receive_ns = start_ns
WHERE kind = 'kernel'
GROUP BY c.run_id, name;

-- One GPU stream that does any work.
-- @column run_id: The run.
-- @column device: Its device.
-- @column task: The task, from 1.
-- @column thread: The stream's number as a thread of its task.
-- @column kernel_ns: Its time in kernels, in ns.
-- @column transfer_ns: Its time in transfers, in ns.
CREATE VIEW stream_profile AS
SELECT run_id, device, task, thread, sum(CASE WHEN state_id = $state_useful THEN end_ns - start_ns ELSE 0 END) AS kernel_ns,
    sum(CASE WHEN state_id = $state_transfer THEN end_ns - start_ns ELSE 0 END) AS transfer_ns
FROM intervals
WHERE app = 1 AND device IS NOT NULL AND state_id IN ($state_useful, $state_transfer)
GROUP BY run_id, device, task, thread;

-- One file that POSIX or C calls use.
-- @column run_id: The run.
-- @column file: Its name; NULL for all descriptors whose open was not traced.
-- @column tasks: How many tasks use it.
-- @column opens: How often it was opened.
-- @column total_ns: The time in all calls on it, summed over threads, in ns.
-- @column read_bytes: The volume that reads ask for, in bytes.
-- @column write_bytes: The volume that writes ask for, in bytes.
-- @column read_bytes_per_second: That volume / the time in reads, summed over threads; NULL without reads.
-- @column write_bytes_per_second: The same for writes; NULL without writes.
CREATE VIEW io_by_file AS
SELECT run_id, file, tasks, opens, time_ns AS total_ns, read_bytes, write_bytes,
    1e9 * read_bytes / nullif(read_ns, 0) AS read_bytes_per_second,
    1e9 * write_bytes / nullif(write_ns, 0) AS write_bytes_per_second
FROM _io_by_file;

-- The POSIX reads or writes of one file that follow one access pattern.
-- @column run_id: The run.
-- @column file: Its name; NULL for all descriptors whose open was not traced.
-- @column operation: read or write.
-- @column pattern: first, consecutive, strided, forward or backward, by the gap to the previous request; unknown without an offset.
-- @column requests: The number of requests.
-- @column bytes: Their volume, in bytes.
-- @column total_ns: Their time, in ns.
CREATE VIEW io_patterns AS
SELECT run_id, file, operation, pattern, count(*) AS requests, sum(bytes) AS bytes, sum(ns) AS total_ns
FROM _io_requests
GROUP BY run_id, file, operation, pattern;

CREATE VIEW _stream_calls AS
SELECT c.run_id, c.task, c.thread, device, kind, c.name, start_ns, end_ns - start_ns AS ns
FROM threads t JOIN calls c ON t.run_id = c.run_id AND t.app = c.app AND t.task = c.task AND t.thread = c.thread
WHERE c.app = 1 AND role = 'stream';

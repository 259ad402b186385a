-- The rows of BasicAnalysis's long I/O tables, for one run. Their shares come from metrics/io.sql.

-- Sizes double from one interval to the next, up to an open one from 2 GiB.
CREATE VIEW _basicanalysis_sizes AS
SELECT api, operation, min_bytes, nullif(2 * min_bytes, 4294967296) AS end_bytes, requests, time_ns, bytes,
    request_share, time_share, byte_share
FROM _io_size_shares;

-- Descriptors without a name are different files, so they have no main task.
CREATE VIEW _basicanalysis_files AS
SELECT * REPLACE (CASE WHEN file IS NOT NULL THEN main_task_bytes END AS main_task_bytes)
FROM _io_file_shares;

-- What `diff` compares, beside the factors and the calls.

CREATE VIEW _region_times AS
SELECT run_id, region AS name, value AS ns FROM region_metrics WHERE metric = 'runtime_ns';

-- The useful time of each rank's busiest thread.
CREATE VIEW _rank_times AS
SELECT run_id, concat('rank ', task - 1) AS name, CAST(max(useful_ns) AS DOUBLE) AS ns
FROM thread_times
GROUP BY run_id, task;

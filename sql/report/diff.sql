-- What `diff` compares, beside the factors and the calls.

CREATE VIEW _region_times AS
SELECT run_id, region AS name, value AS ns FROM region_metrics WHERE metric = 'runtime_ns';

-- The useful time of each rank's busiest thread.
CREATE VIEW _rank_times AS
SELECT run_id, concat('rank ', task - 1) AS name, CAST(max(useful_ns) AS DOUBLE) AS ns
FROM thread_times
GROUP BY run_id, task;

-- The metrics of regions and phases, which `check` can gate on. A phase's runtime is that of its slowest thread.
CREATE VIEW _part_metrics AS
SELECT run_id, region AS part, metric, value, false AS is_phase FROM region_metrics
UNION ALL
SELECT run_id, name,
    unnest(['runtime_ns', 'useful_total_ns', 'useful_instructions', 'ipc', 'load_balance']),
    unnest([CAST(max_ns AS DOUBLE), time_ns, instructions, ipc, load_balance]),
    true
FROM phases;

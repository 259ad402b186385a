-- The diagnostics that only the totals show.
-- @needs intervals
CREATE VIEW _health AS
WITH threads AS (
    SELECT run_id, count(*) AS threads,
        count(CASE WHEN instructions > 0 OR cycles > 0 THEN 1 END) AS counting,
        count(CASE WHEN instructions > 0 THEN 1 END) AS with_instructions,
        count(CASE WHEN cycles > 0 THEN 1 END) AS with_cycles,
        -- No core retires eight instructions a cycle for a whole run, or runs at 10 GHz.
        count(CASE WHEN paired_instructions / 8.0 > paired_cycles AND paired_cycles > 0 THEN 1 END) AS too_many_instructions,
        max(CAST(paired_instructions AS DOUBLE) / nullif(paired_cycles, 0)) AS largest_ipc,
        count(CASE WHEN cycles / 10.0 > cycles_time_ns THEN 1 END) AS too_many_cycles,
        sum(flush_ns) / nullif(CAST(sum(time_ns) AS DOUBLE), 0) AS flush_share
    FROM _thread_totals
    WHERE part = 'all' AND role = 'host' AND ever_runs
    GROUP BY run_id
)
SELECT run_id, 'counters_missing' AS kind, 'warning' AS severity, 'counters' AS affects,
    threads - least(nullif(with_instructions, 0), nullif(with_cycles, 0)) AS count,
    concat('only ', least(nullif(with_instructions, 0), nullif(with_cycles, 0)), ' of ', threads, ' running threads have all counters') AS message
FROM threads WHERE least(nullif(with_instructions, 0), nullif(with_cycles, 0)) < threads
UNION ALL
SELECT run_id, 'implausible_ipc', 'warning', 'counters', too_many_instructions,
    concat(too_many_instructions, ' threads have an implausible IPC, up to ', round(largest_ipc, 1))
FROM threads WHERE too_many_instructions > 0
UNION ALL
SELECT run_id, 'implausible_frequency', 'warning', 'counters', too_many_cycles,
    concat(too_many_cycles, ' threads count an implausible number of cycles, above 10 GHz')
FROM threads WHERE too_many_cycles > 0
UNION ALL
SELECT run_id, 'flushing', 'warning', 'all', 1,
    concat('the tracer spends ', round(100 * flush_share, 1), ' % of the time writing its buffer',
        CASE WHEN flush_share >= 0.15 THEN ', so the efficiencies do not describe the program' END, '; trace with a larger one')
FROM threads WHERE flush_share >= 0.1;

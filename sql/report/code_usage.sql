-- The usage profile of TAU, MAQAO and Projections: each thread's time by what it executes.

CREATE VIEW _profile_usage AS
SELECT run_id, task, thread, name, exclusive AS ns FROM profile WHERE measure = 'time' AND kind = 'function';

-- A Charm++ run's regions are its entry methods. Outside them, its time goes by the name of its state.
CREATE VIEW _entry_usage AS
SELECT a.run_id, task, thread, CAST(ns AS DOUBLE) AS ns,
    CASE WHEN state_id = $state_useful THEN coalesce(region, state) ELSE state END
        AS name
FROM run_facts r JOIN _activity a ON r.run_id = a.run_id
WHERE r.format = 'projections';

-- The twelve costliest of each run keep their names.
-- @needs code_usage
CREATE VIEW _detail_code_usage AS
WITH times AS (
    SELECT * FROM _profile_usage UNION ALL BY NAME SELECT * FROM _entry_usage
), ranked AS (
    SELECT run_id, name,
        least(CAST(row_number() OVER (PARTITION BY run_id ORDER BY sum(ns) DESC, name) AS BIGINT), 13) AS place
    FROM times
    GROUP BY run_id, name
)
SELECT b.run_id, n.threads, CASE WHEN place = 13 THEN 'All others' ELSE r.name END AS name, place,
    sum(ns) / max(size) AS time_ns
FROM _usage_bar_names n
JOIN _usage_bars b ON n.run_id = b.run_id AND n.bar = b.bar
JOIN times t ON t.run_id = b.run_id AND t.task = b.task AND t.thread = b.thread
JOIN ranked r ON r.run_id = t.run_id AND r.name = t.name
WHERE ns > 0
GROUP BY b.run_id, b.bar, n.threads, 3, place
ORDER BY b.bar, place;

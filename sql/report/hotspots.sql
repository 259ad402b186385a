-- @needs samples
CREATE VIEW _samples AS
SELECT e.run_id, task, thread, time_ns AS start_ns, time_ns AS end_ns, e.event_type, e.value
FROM event_labels l JOIN other_events e ON l.run_id = e.run_id AND l.event_type = e.event_type
WHERE l.meaning = 'sample' AND app = 1 AND e.value > 0;

-- A thread's time is shared equally among its samples.
-- @needs samples
CREATE VIEW _sampled_profile AS
SELECT s.run_id, s.task, s.thread, 'function' AS kind, coalesce(l.label, concat('function ', s.value)) AS name,
    t.time_ns * CAST(samples AS DOUBLE) / sum(samples) OVER (PARTITION BY s.run_id, s.task, s.thread) AS exclusive
FROM (SELECT run_id, task, thread, event_type, value, count(*) AS samples FROM scoped__samples GROUP BY 1, 2, 3, 4, 5) s
JOIN _thread_totals t ON t.run_id = s.run_id AND t.part = 'all' AND t.task = s.task AND t.thread = s.thread
LEFT JOIN event_labels l ON l.run_id = s.run_id AND l.event_type = s.event_type AND l.value = s.value;

-- @needs hotspots
CREATE VIEW _detail_hotspots AS
SELECT run_id, kind, name, module, source, total_ns, max_ns, total_ns / nullif(functions_ns, 0) AS share
FROM (
    SELECT *, sum(CASE WHEN kind = 'function' THEN total_ns END) OVER (PARTITION BY run_id) AS functions_ns,
        row_number() OVER (PARTITION BY run_id, kind ORDER BY total_ns DESC, name) AS place
    FROM (
        SELECT run_id, kind, name, min(module) AS module, min(source) AS source, sum(exclusive) AS total_ns, max(exclusive) AS max_ns
        FROM (
            SELECT run_id, kind, name, module, source, exclusive FROM profile WHERE measure = 'time'
            UNION ALL BY NAME
            SELECT run_id, kind, name, exclusive FROM _sampled_profile
        )
        GROUP BY run_id, kind, name
    )
)
WHERE place <= 50 AND total_ns > 0
ORDER BY total_ns DESC, name;

-- @needs hints
CREATE VIEW _detail_hints AS
SELECT * EXCLUDE (place)
FROM (
    SELECT *, row_number() OVER (PARTITION BY run_id ORDER BY saving DESC NULLS LAST, speedup DESC, target) AS place
    FROM (
        SELECT run_id, target, source, change, speedup, coverage * (1 - 1 / speedup) AS saving, vectorisation_ratio, vectorisation_efficiency
        FROM hints
        WHERE speedup > 1
    )
)
WHERE place <= 50
ORDER BY saving DESC NULLS LAST, speedup DESC, target;

-- What the Perfetto export draws of one run. Intervals are cut at every entry and exit, so they nest inside calls.
CREATE VIEW _perfetto_slices AS
SELECT task, thread, start_ns, end_ns, name, kind, sequence
FROM scoped_calls
WHERE app = 1
UNION ALL
SELECT task, thread, start_ns, end_ns, state, 'useful', NULL
FROM scoped_intervals
WHERE app = 1 AND state_id = $state_useful AND device IS NULL;

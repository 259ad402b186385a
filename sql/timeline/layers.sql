-- The colourings of the explorer that are computed. Each view has a thread, the edges of a stretch, and the name that
-- gives it its colour.

CREATE VIEW _timeline_phase AS
SELECT task, thread, start_ns, end_ns, phase AS name FROM bursts WHERE app = 1 AND phase IS NOT NULL;

-- The name is the length in ns, in steps of 4 %.
CREATE VIEW _timeline_duration AS
SELECT task, thread, start_ns, end_ns,
    CAST(power(2.0, round(16 * log2(end_ns - start_ns)) / 16) AS BIGINT) AS name
FROM _bursts WHERE app = 1 AND end_ns > start_ns;

-- The name is the IPC, in steps of 0.02.
CREATE VIEW _timeline_ipc AS
SELECT task, thread, start_ns, end_ns, round(50.0 * instructions / cycles) / 50 AS name
FROM intervals WHERE app = 1 AND state_id = $state_useful AND cycles > 0 AND instructions IS NOT NULL;

-- The waits that the ideal network leaves, on the replay's clock. All between them is computation.
CREATE VIEW _timeline_ideal AS
SELECT task, 1 AS thread, ideal_start_ns AS start_ns, ideal_start_ns + ideal_ns AS end_ns,
    coalesce(call, ideal_cause) AS name
FROM replay_steps WHERE ideal_ns > 0;

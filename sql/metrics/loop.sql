-- The main loop of a run that has one.
-- @needs intervals
-- @metric iterations | Iterations | raw | | count
--   The passes of the main loop. For a run without one, the note says why.
--   = rows of the table iterations
-- @metric iteration_ns | Time per iteration | raw | | ns
--   The length of the typical pass of the main loop.
--   = median length of an iteration
-- @metric loop_ns | Main loop | raw | | ns | cumulative
--   The runtime without start-up and shut-down.
--   = sum of the iterations' lengths
CREATE VIEW loop_metrics AS
SELECT run_id, 'all' AS part, CAST(NULL AS VARCHAR) AS reason,
    count(*) AS iterations,
    median(CAST(end_ns - start_ns AS DOUBLE)) AS iteration_ns,
    sum(end_ns - start_ns) AS loop_ns
FROM iterations
GROUP BY run_id;

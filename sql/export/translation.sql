-- A run that was not read from a Paraver trace, in Extrae's terms, so that Paraver's views work on its export.

-- MPI calls get the type of their sort, and regions and runtime calls a type that nests. A GPU runtime's type does not
-- nest, so the outermost call resumes where an inner one ends.
CREATE VIEW _translated_calls AS
WITH gpu_calls AS (
    SELECT *, end_ns <= outer_end_ns AND start_ns < outer_end_ns AS is_inner
    FROM (
        SELECT *, coalesce(max(end_ns) OVER (
            PARTITION BY task, thread, event_type ORDER BY sequence ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ), -1) AS outer_end_ns
        FROM calls
        WHERE app = 1 AND kind = 'gpu_api'
    )
), nested AS (
    SELECT *, last_value(CASE WHEN NOT is_inner THEN value END) IGNORE NULLS OVER (
        PARTITION BY task, thread, event_type ORDER BY sequence ROWS UNBOUNDED PRECEDING
    ) AS outer_value
    FROM gpu_calls
    UNION ALL BY NAME
    SELECT * FROM calls WHERE app = 1 AND kind <> 'gpu_api'
)
SELECT run_id, app, task, thread, start_ns, end_ns, name, kind, value, sequence, bytes, received_bytes, communicator,
    is_root,
    CASE WHEN kind = 'region' THEN 60000019
        WHEN kind = 'runtime' THEN 66000000
        WHEN kind <> 'mpi' THEN event_type
        WHEN communicator IS NOT NULL THEN 50000002
        WHEN starts_with(name, 'MPI_Win') THEN 50000004
        WHEN regexp_like(name, 'send|recv|wait|test|probe', 'i') THEN 50000001
        ELSE 50000003 END AS event_type,
    CASE WHEN is_inner AND end_ns = outer_end_ns THEN 'replaced'
        WHEN kind = 'mpi' AND ending = 'open' THEN 'open'
        ELSE 'exit' END AS ending,
    CASE WHEN is_inner THEN outer_value ELSE CAST(0 AS BIGINT UNSIGNED) END AS exit_value
FROM nested;

-- The types that describe the call entered at the same instant, and which kind of call has each.
CREATE VIEW _attribute_types AS
SELECT * FROM (VALUES
    ('mpi', 'sent', 50100001, 'Send Size in MPI Global OP'),
    ('mpi', 'received', 50100002, 'Recv Size in MPI Global OP'),
    ('mpi', 'root', 50100003, 'Root in MPI Global OP'),
    ('mpi', 'communicator', 50100004, 'Communicator in MPI Global OP'),
    ('mpi_io', 'sent', 50000110, 'MPI-IO size in bytes'),
    ('posix_io', 'sent', 40000011, 'I/O size')
) AS types (kind, attribute, event_type, label);

CREATE VIEW _paraver_attributes AS
SELECT task, thread, time_ns, place, event_type, CAST(amount AS BIGINT UNSIGNED) AS value, mpi_call
FROM (
    SELECT task, thread, start_ns AS time_ns, 3 * sequence AS place, t.event_type, mpi_call,
        CASE attribute WHEN 'sent' THEN bytes WHEN 'received' THEN received_bytes WHEN 'communicator' THEN communicator
            WHEN 'root' THEN nullif(CAST(is_root AS BIGINT), 0) END AS amount
    FROM _attribute_types t JOIN scoped__exported_calls c ON t.kind = c.kind
    WHERE start_ns = entry_ns AND (c.kind <> 'mpi' OR communicator IS NOT NULL)
)
WHERE amount >= 0;

-- A format may keep its counters only in the intervals, with no type for them.
CREATE VIEW _translated_counter_types AS
SELECT r.run_id, coalesce(l.event_type, papi.event_type) AS event_type, papi.meaning, papi.label
FROM (VALUES ('instructions', 42000050, 'PAPI_TOT_INS'), ('cycles', 42000059, 'PAPI_TOT_CYC'))
    AS papi (meaning, event_type, label)
CROSS JOIN run_facts r
LEFT JOIN event_labels l ON l.meaning = papi.meaning;

-- The first name of each type and value: that of the translation, else the stored one.
CREATE VIEW _translated_event_names AS
WITH call_types (event_type, label) AS (
    VALUES (50000001, 'MPI Point-to-point'), (50000002, 'MPI Collective Comm'), (50000003, 'MPI Other'),
        (50000004, 'MPI One-sided'), (60000019, 'User function'), (66000000, 'Runtime call')
), names AS (
    SELECT 1 AS choice, event_type, label FROM call_types
    UNION ALL BY NAME
    SELECT 1 AS choice, event_type, label FROM _attribute_types
    UNION ALL BY NAME
    SELECT DISTINCT 2 AS choice, event_type, value, name AS label FROM _translated_calls WHERE kind <> 'flush'
    UNION ALL BY NAME
    SELECT 3 AS choice, event_type, value, label, "precision" FROM event_labels
    UNION ALL BY NAME
    SELECT 4 AS choice, event_type, label FROM _translated_counter_types
)
SELECT event_type, value, first_value(label ORDER BY choice) AS label, max("precision") AS "precision"
FROM names
GROUP BY event_type, value;

-- Only its name tells a Paraver tool that a row is a stream, and of which device.
CREATE VIEW _translated_threads AS
SELECT task, thread, node,
    CASE WHEN role = 'stream' THEN concat('GPU-D', dense_rank() OVER (ORDER BY device), '.S', thread) ELSE name END AS name
FROM _threads;

//! The ideal replay as a Paraver trace: the same records, at their ideal times.

use std::io::Write;
use std::path::Path;

use poplake_lake::Entry;
use poplake_model::{EventLabel, Member, Thread};
use poplake_query::engine::rows::{self, cell};
use poplake_query::engine::{Engine, Session};
use poplake_query::program::{for_each_batch, graph};
use poplake_replay::{DEFAULT_EAGER_LIMIT, Network, Replay};

use crate::failure::{Failure, Result};
use crate::output::Draft;

/// Many calls share one ideal instant, so only the real order keeps entries and exits apart. Within a real instant
/// come counters, exits, entries (a call of no length with its exit), other events, messages, and then the state.
///
/// `a` to `g` are the fields of each `kind` of record: a state's (1) end and state; an event's (2) type; a message's (3)
/// time sent, receiving task and thread, times posted and received, size and tag.
const RECORDS: &str = "\
    SELECT 2 AS kind, task, thread, start_ns AS time_ns, 2 * sequence AS place, event_type AS a, value, mpi_call, false AS is_exit, \
        0 AS b, 0 AS c, 0 AS d, 0 AS e, 0 AS f, 0 AS g FROM numbered \
    UNION ALL SELECT 2, task, thread, end_ns, CASE WHEN end_ns = start_ns THEN 2 * sequence + 1 ELSE -1 END, event_type, \
        CAST(0 AS BIGINT UNSIGNED), mpi_call, true, 0, 0, 0, 0, 0, 0 FROM numbered WHERE ending = 'exit' \
    UNION ALL SELECT 2, task, thread, time_ns, 1000000000000 + sequence, event_type, value, NULL, false, 0, 0, 0, 0, 0, 0 FROM other_events WHERE app = 1 \
    UNION ALL SELECT 2, task, thread, end_ns, -2, event_type, CAST(CASE meaning WHEN 'cycles' THEN cycles ELSE instructions END AS BIGINT UNSIGNED), \
        NULL, false, 0, 0, 0, 0, 0, 0 FROM event_labels l JOIN intervals i ON l.run_id = i.run_id WHERE app = 1 \
        AND (meaning = 'instructions' AND instructions IS NOT NULL AND prorated % 2 = 0 OR meaning = 'cycles' AND cycles IS NOT NULL AND prorated < 2) \
    UNION ALL SELECT 3, sender_task, sender_thread, send_ns, 2000000000000, sent_ns, CAST(0 AS BIGINT UNSIGNED), NULL, false, \
        receiver_task, receiver_thread, post_ns, receive_ns, bytes, tag FROM messages WHERE sender_app = 1 AND receiver_app = 1 \
    UNION ALL SELECT 1, task, thread, start_ns, 3000000000000, end_ns, CAST(0 AS BIGINT UNSIGNED), NULL, false, state_id, 0, 0, 0, 0, 0 \
        FROM intervals WHERE app = 1 AND state_id <> 0";

/// Numbers the calls as the replay does.
const NUMBERED: &str = "SELECT *, CASE WHEN thread = 1 AND kind IN ('mpi', 'mpi_io') THEN \
    CAST(row_number() OVER (PARTITION BY task, thread, kind IN ('mpi', 'mpi_io') ORDER BY sequence) AS BIGINT) - 1 END AS mpi_call FROM calls WHERE app = 1";

pub async fn write(engine: &Engine, entry: &Entry, eager_limit: Option<u64>, path: &Path) -> Result<()> {
    let graph = graph(engine, entry, eager_limit.unwrap_or(DEFAULT_EAGER_LIMIT)).await?;
    let replay = graph.run(Network::default());
    replay.repair().into_iter().for_each(crate::output::warn);
    let session = engine.local_session([entry.clone()])?;
    let threads: Vec<Thread> = session.rows("SELECT * FROM threads WHERE app = 1 ORDER BY task, thread").await?;
    let mut trace = Draft::new(path)?;
    write_header(&session, &threads, replay.runtime_ns(), &mut trace.writer).await?;
    write_records(&session, &replay, &mut trace.writer).await?;

    let mut names = Draft::new(&path.with_extension("row"))?;
    writeln!(names.writer, "LEVEL THREAD SIZE {}", threads.len())?;
    threads.iter().try_for_each(|thread| writeln!(names.writer, "{}", thread.name))?;
    let mut labels = Draft::new(&path.with_extension("pcf"))?;
    write_labels(&session, &mut labels.writer).await?;
    [names.close()?, labels.close()?, trace.close()?].into_iter().try_for_each(|file| file.put_in_place())
}

async fn write_header(session: &Session, threads: &[Thread], runtime_ns: i64, out: &mut impl Write) -> Result<()> {
    let tasks: Vec<String> =
        threads.chunk_by(|a, b| a.task == b.task).map(|task| format!("{}:1", task.len())).collect();
    let members: Vec<Member> =
        session.rows("SELECT * FROM communicators WHERE app = 1 ORDER BY communicator, task").await?;
    let communicators: Vec<_> = members.chunk_by(|a, b| a.communicator == b.communicator).collect();
    let date = chrono::Utc::now().format("%d/%m/%Y at %H:%M");
    writeln!(
        out,
        "#Paraver ({date}):{runtime_ns}_ns:1({}):1:{}({}),{}",
        threads.len(),
        tasks.len(),
        tasks.join(","),
        communicators.len()
    )?;
    for members in communicators {
        let tasks: String = members.iter().map(|member| format!(":{}", member.task)).collect();
        writeln!(out, "c:1:{}:{}{tasks}", members[0].communicator, members.len())?;
    }
    Ok(())
}

/// One task after another, which Paraver accepts: it sorts each thread as it loads.
async fn write_records(session: &Session, replay: &Replay<'_>, out: &mut impl Write) -> Result<()> {
    let sql = format!("WITH numbered AS ({NUMBERED}) SELECT * FROM ({RECORDS}) ORDER BY task, time_ns, thread, place");
    for_each_batch(session, &sql, |batch| {
        let columns = rows::all_integers(
            batch,
            ["kind", "task", "thread", "time_ns", "is_exit", "a", "b", "c", "d", "e", "f", "g"],
        )?;
        let (values, mpi_calls) = (rows::unsigned(batch, "value")?, rows::integers(batch, "mpi_call")?);
        for row in 0..batch.num_rows() {
            let [kind, task, thread, real, is_exit, a, b, c, d, e, f, g] =
                columns.each_ref().map(|column| column.value(row));
            let ideal = |task: i64, real| replay.ideal_time(task as u32 - 1, real);
            let span = cell(&mpi_calls, row).map(|call| replay.ideal_span(task as u32 - 1, call as u32));
            let time = span.map_or_else(|| ideal(task, real), |(entry, exit)| if is_exit == 1 { exit } else { entry });
            match kind {
                1 if ideal(task, a) > time => writeln!(out, "1:0:1:{task}:{thread}:{time}:{}:{b}", ideal(task, a))?,
                2 => writeln!(out, "2:0:1:{task}:{thread}:{time}:{a}:{}", values.value(row))?,
                3 => writeln!(
                    out,
                    "3:0:1:{task}:{thread}:{time}:{}:0:1:{b}:{c}:{}:{}:{f}:{g}",
                    ideal(task, a),
                    ideal(b, d),
                    ideal(b, e)
                )?,
                _ => {}
            }
        }
        Ok::<_, Failure>(())
    })
    .await
}

async fn write_labels(session: &Session, out: &mut impl Write) -> Result<()> {
    writeln!(out, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\nSTATES")?;
    for state in
        session.rows::<serde_json::Value>("SELECT DISTINCT state_id, state FROM intervals ORDER BY state_id").await?
    {
        writeln!(out, "{} {}", state["state_id"], state["state"].as_str().unwrap_or_default())?;
    }
    for label in session
        .rows::<EventLabel>(
            "SELECT * FROM event_labels WHERE label <> coalesce(meaning, '') ORDER BY event_type, value NULLS FIRST",
        )
        .await?
    {
        let precision = label.precision.map(|digits| format!("PRECISION {digits}\n")).unwrap_or_default();
        match label.value {
            None => writeln!(out, "\nEVENT_TYPE\n0 {} {}\n{precision}VALUES", label.event_type, label.label)?,
            Some(value) => writeln!(out, "{value} {}", label.label)?,
        }
    }
    Ok(())
}

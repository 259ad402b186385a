//! Who talks to whom, who waits for whom, and what the run's length hangs on.

use poplake_results::{Blame, Detail, PathShare, ReplayResult, RunSummary, Traffic, Unit, WaitState};

use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Column, Table, row};

pub fn cards<'a>(run: &RunSummary, detail: &'a Detail) -> Vec<Card<'a>> {
    vec![
        matrix(run, &detail.matrix),
        waits(&detail.waits),
        blame(run, &detail.blame),
        critical_path(&detail.critical_path),
        replays(&detail.replays),
    ]
}

fn rank(task: u32) -> u32 {
    task.saturating_sub(1)
}

fn matrix<'a>(run: &RunSummary, traffic: &[Traffic]) -> Card<'a> {
    let block = traffic.first().map_or(1, |pair| pair.block.max(1));
    let ranks = traffic.iter().map(|pair| pair.sender.max(pair.receiver)).fold(run.ranks, u32::max);
    let mut cells: Vec<_> =
        traffic.iter().map(|pair| (rank(pair.sender), rank(pair.receiver), pair.messages, pair.bytes)).collect();
    cells.sort_by(|one, other| other.3.total_cmp(&one.3));
    let columns = vec![
        Column::number("sender_rank", "Sender", Unit::Count),
        Column::number("receiver_rank", "Receiver", Unit::Count),
        Column::csv_only("ranks_per_block"),
        Column::number("bytes", "Volume", Unit::Bytes).with_bars(),
        Column::number("messages", "Messages", Unit::Count).with_bars(),
    ];
    let rows = cells.iter().map(|&(sender, receiver, messages, bytes)| row![sender, receiver, block, bytes, messages]);
    let table = Table::new("communication", columns, rows).showing(20);
    let caption = if block > 1 {
        format!("Each cell sums blocks of {block} ranks, named by their first.")
    } else {
        String::new()
    };
    Card::new("matrix", "Traffic by sender and receiver")
        .caption(caption)
        .chart(Chart::Matrix { ranks, block, cells })
        .table(table)
}

fn waits(waits: &[WaitState]) -> Card<'_> {
    let columns = vec![
        Column::text("cause", "Cause"),
        Column::text("call", "Call"),
        Column::code("region", "Region"),
        Column::number("observed_ns", "Waited", Unit::Ns).with_bars(),
        Column::number("ideal_ns", "On an ideal network", Unit::Ns),
    ];
    let rows = waits
        .iter()
        .map(|wait| row![&wait.cause, wait.call.as_ref(), wait.region.as_ref(), wait.observed_ns, wait.ideal_ns]);
    Card::new("waits", "Wait states")
        .caption("Summed over all ranks.")
        .table(Table::new("waits", columns, rows).showing(20))
}

fn blame<'a>(run: &RunSummary, blame: &[Blame]) -> Card<'a> {
    let mut by_rank: Vec<&Blame> = blame.iter().collect();
    by_rank.sort_by_key(|entry| entry.task);
    let curve =
        |label, time: fn(&Blame) -> i64| Curve::new(label, by_rank.iter().map(|entry| Some(time(entry) as f64)));
    let chart = Chart::Columns {
        labels: by_rank.iter().map(|entry| rank(entry.task).to_string()).collect(),
        x_title: "Rank",
        unit: Unit::Ns,
        stacked: false,
        series: vec![curve("Waited", |entry| entry.waited_ns), curve("Made others wait", |entry| entry.caused_ns)],
    };
    let columns = vec![
        Column::number("rank", "Rank", Unit::Count),
        Column::number("waited_ns", "Waited", Unit::Ns),
        Column::number("caused_ns", "Made others wait", Unit::Ns).with_bars(),
        Column::number("ideal_waited_ns", "Waited, ideal network", Unit::Ns),
        Column::number("ideal_caused_ns", "Made others wait, ideal network", Unit::Ns),
    ];
    let rows = blame.iter().map(|entry| {
        row![rank(entry.task), entry.waited_ns, entry.caused_ns, entry.ideal_waited_ns, entry.ideal_caused_ns]
    });
    let is_cut = blame.len() < run.ranks as usize;
    Card::new("waits", "Who waits, and for whom")
        .caption("Look for ranks that wait little and make others wait long.")
        .omission(is_cut.then(|| format!("Of {} ranks, these are the {} most waited for.", run.ranks, blame.len())))
        .chart(chart)
        .table(Table::new("blame", columns, rows).showing(64))
}

fn critical_path(path: &[PathShare]) -> Card<'_> {
    let columns = vec![
        Column::text("rank", "Rank"),
        Column::number("share", "Share of the path", Unit::Share).with_bars(),
        Column::number("ideal_ns", "Time", Unit::Ns),
        Column::number("pieces", "Pieces", Unit::Count),
    ];
    let rows = path.iter().map(|part| {
        let owner = part.task.map_or("all others".into(), |task| rank(task).to_string());
        row![owner, part.share, part.ideal_ns, part.pieces]
    });
    Card::new("waits", "Critical path")
        .caption("The chain of work that sets the runtime on an ideal network. Only speeding up this work shortens it.")
        .half()
        .table(Table::new("critical_path", columns, rows).showing(12))
}

fn replays(replays: &[ReplayResult]) -> Card<'_> {
    let columns = vec![
        Column::text("source", "Replay"),
        Column::number("ideal_runtime_ns", "Ideal runtime", Unit::Ns),
        Column::number("serialization", "Serialization", Unit::Efficiency),
        Column::number("transfer", "Transfer", Unit::Efficiency),
        Column::text("used", "Used").shown_if(replays.len() > 1),
    ];
    let rows = replays.iter().map(|replay| {
        let used = if replay.used { "yes" } else { "no" };
        row![&replay.source, replay.ideal_runtime_ns, replay.serialization, replay.transfer, used]
    });
    Card::new("waits", "Ideal network")
        .caption("The run replayed with no latency and unlimited bandwidth.")
        .half()
        .table(Table::new("replays", columns, rows))
}

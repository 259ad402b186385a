//! Seeded random traces of each programming model.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    Mpi,
    Openmp,
    Hybrid,
    Gpu,
    ThreeLevel,
}

pub const MODELS: [Model; 5] = [Model::Mpi, Model::Openmp, Model::Hybrid, Model::Gpu, Model::ThreeLevel];

/// A line whose tasks are still to be numbered: `@` stands for its own thread, and `&` for the next task's first.
struct Line {
    task: usize,
    thread: usize,
    time: i64,
    text: String,
}

pub struct Generated {
    tasks: usize,
    threads: usize,
    has_stream: bool,
    end: i64,
    lines: Vec<Line>,
}

impl Generated {
    /// Each step computes, perhaps in a parallel region and on a GPU, writes a file, and exchanges a message or meets.
    pub fn new(model: Model, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let tasks = if model == Model::Openmp { 1 } else { random.usize(2..6) };
        let threads = if matches!(model, Model::Mpi | Model::Gpu) { 1 } else { random.usize(2..4) };
        let mut trace = Self {
            tasks,
            threads,
            has_stream: matches!(model, Model::Gpu | Model::ThreeLevel),
            end: 0,
            lines: Vec::new(),
        };
        for step in 0..random.usize(2..7) {
            let start = trace.end;
            let entries: Vec<i64> = (0..tasks).map(|task| trace.compute(task, start, &mut random)).collect();
            trace.end = entries.iter().max().unwrap() + random.i64(1..40);
            let (end, bytes) = (trace.end, if random.bool() { 64 } else { 65_536 });
            for (task, &entry) in entries.iter().enumerate().filter(|_| tasks > 1) {
                let (event_type, call) = if step % 2 == 0 { (50_000_001, "41") } else { (50_000_002, "10:50100004:1") };
                trace.state(task, 1, entry, end, 13, &format!("{event_type}:{call}"), &format!("{event_type}:0"));
                let message = format!("3:@:{entry}:{entry}:&:{}:{end}:{bytes}:1", entries[(task + 1) % tasks]);
                trace.lines.extend((step % 2 == 0).then_some(Line { task, thread: 1, time: entry, text: message }));
            }
        }
        trace
    }

    fn compute(&mut self, task: usize, start: i64, random: &mut Rng) -> i64 {
        let mut now = start + random.i64(1..200);
        let counters = format!("60000019:0:42000050:{}:42000059:{}", now - start, 2 * (now - start));
        self.state(task, 1, start, now, 1, &format!("42000050:0:42000059:0:60000019:{}", random.u8(1..3)), &counters);
        if self.threads > 1 {
            let (fork, join) = (now, now + 120);
            self.state(task, 1, fork, fork + 5, 7, "60000001:1", "");
            for thread in 1..=self.threads {
                self.state(task, thread, fork + 5, fork + random.i64(6..120), 1, "60000018:1", "60000018:0");
            }
            self.state(task, 1, join, join + 2, 7, "", "60000001:0");
            now = join + 2;
        }
        if self.has_stream {
            let (stream, kernel_end) = (self.threads + 1, now + random.i64(1..90));
            self.state(task, stream, now, kernel_end, 1, "63000006:1", "63000006:0");
            self.state(task, stream, kernel_end, now + 95, 17, "", "");
            self.state(task, 1, now, now + 100, 5, "63000000:4", "63000000:0");
            now += 100;
        }
        let written = now + random.i64(1..20);
        self.state(task, 1, now, written - 1, 12, "40000004:2:40000010:3:40000011:100", "40000004:0");
        self.state(task, 1, written - 1, written + 3, 12, "40000004:14:40000010:3", "40000004:0");
        written + 3
    }

    #[allow(clippy::too_many_arguments)]
    fn state(&mut self, task: usize, thread: usize, start: i64, end: i64, state: u32, entry: &str, exit: &str) {
        let events = [(start, entry), (end, exit)].into_iter().filter(|(_, pairs)| !pairs.is_empty());
        let texts = events
            .map(|(time, pairs)| (time, format!("2:@:{time}:{pairs}")))
            .chain([(start, format!("1:@:{start}:{end}:{state}"))]);
        self.lines.extend(texts.map(|(time, text)| Line { task, thread, time, text }));
    }

    /// The `.prv` and `.row`. With `scrambled`, ranks are renumbered and instants shuffled.
    pub fn files(&self, scrambled: Option<u64>) -> (String, String) {
        let mut numbers: Vec<usize> = (1..=self.tasks).collect();
        let mut lines: Vec<&Line> = self.lines.iter().collect();
        lines.sort_by_key(|line| line.time);
        if let Some(seed) = scrambled {
            Rng::with_seed(seed).shuffle(&mut numbers);
            lines.sort_by_key(|line| {
                Rng::with_seed(seed ^ ((line.time as u64) << 16) ^ (line.task * 16 + line.thread) as u64).u64(..)
            });
        }
        // A task keeps its node, whatever its number.
        let rows = self.threads + usize::from(self.has_stream);
        let node_of = |number: usize| numbers.iter().position(|own| *own == number).unwrap() % 2 + 1;
        let shapes: Vec<_> = (1..=self.tasks).map(|number| format!("{rows}:{}", node_of(number))).collect();
        let members: String = (1..=self.tasks).map(|task| format!(":{task}")).collect();
        let mut prv = format!(
            "#Paraver (01/01/2025 at 00:00):{}_ns:2(16,16):1:{}({}),1\nc:1:1:{1}{members}\n",
            self.end,
            self.tasks,
            shapes.join(",")
        );
        for Line { task, thread, text, .. } in lines {
            let (own, next) =
                (format!("0:1:{}:{thread}", numbers[*task]), format!("0:1:{}:1", numbers[(task + 1) % self.tasks]));
            prv += &(text.replace('@', &own).replace('&', &next) + "\n");
        }
        let label = |task, thread| {
            if thread > self.threads {
                format!("CUDA-D1.S1-n{}\n", node_of(task))
            } else {
                format!("THREAD 1.{task}.{thread}\n")
            }
        };
        let labels: String = (1..=self.tasks)
            .flat_map(|task| (1..=rows).map(move |thread| (task, thread)))
            .map(|(task, thread)| label(task, thread))
            .collect();
        (prv, format!("LEVEL THREAD SIZE {}\n{labels}", self.tasks * rows))
    }
}

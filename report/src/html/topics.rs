//! The report's views, in the order of its navigation.

/// `id` is what findings and advice link to.
pub struct Topic {
    pub id: &'static str,
    pub section: &'static str,
    pub title: &'static str,
    /// How to read the view.
    pub guide: &'static str,
}

const EFFICIENCY: &str = "Efficiency";
const INSIDE: &str = "Inside a run";
const REFERENCE: &str = "Reference";

pub const TOPICS: &[Topic] = &[
    Topic { id: "summary", section: "", title: "Summary", guide: "" },
    Topic {
        id: "overview",
        section: "",
        title: "Execution Overview",
        guide: "What was run, on which resources, and how long it took.",
    },
    Topic {
        id: "model",
        section: EFFICIENCY,
        title: "Parallel Runtime Model",
        guide: "An efficiency is the product of the factors indented under it, and 100 % is ideal. \
                Follow the lowest factor down the tree to find the cause.",
    },
    Topic {
        id: "runtime",
        section: EFFICIENCY,
        title: "Runtime-Specific Analysis",
        guide: "Each programming model on its own: what is lost between ranks, and what inside them.",
    },
    Topic {
        id: "domains",
        section: EFFICIENCY,
        title: "Execution Domains",
        guide: "Hosts and devices are judged apart. The two trees are independent: do not multiply them.",
    },
    Topic {
        id: "counters",
        section: EFFICIENCY,
        title: "GPU Hardware Counters",
        guide: "How well kernels use the GPU while it is active. Read coverage first, then issue efficiency; \
                the uncoloured rows hint at why they are low.",
    },
    Topic {
        id: "io",
        section: EFFICIENCY,
        title: "I/O Analysis",
        guide: "File I/O stands outside the efficiency tree. Calls that the tracer did not see count as useful time.",
    },
    Topic {
        id: "scaling",
        section: EFFICIENCY,
        title: "Scaling",
        guide: "How each factor changes with the resources. Repeats of a configuration show as their median and range.",
    },
    Topic {
        id: "history",
        section: EFFICIENCY,
        title: "History",
        guide: "One point per commit, oldest first. A change point is where a metric moved to a new level and stayed.",
    },
    Topic {
        id: "timeline",
        section: INSIDE,
        title: "Timeline",
        guide: "What the threads do, and when. Look for phases in which some work while the others wait.",
    },
    Topic {
        id: "iterations",
        section: INSIDE,
        title: "Iterations",
        guide: "A production run is nearly all main loop. Judge a short trace by its loop, not by its start-up.",
    },
    Topic {
        id: "phases",
        section: INSIDE,
        title: "Phases",
        guide: "A phase is the computation at one place in the code that behaves alike. Start with the largest share.",
    },
    Topic {
        id: "usage",
        section: INSIDE,
        title: "Thread Usage",
        guide: "Uneven useful time is load imbalance: the thread with the most sets the pace for all.",
    },
    Topic {
        id: "regions",
        section: INSIDE,
        title: "Regions",
        guide: "The efficiencies of each region of the code. Start at the top, where most time is lost.",
    },
    Topic {
        id: "calls",
        section: INSIDE,
        title: "Call Profile",
        guide: "Time in runtime calls, summed over all threads. A long call is often waiting, not working.",
    },
    Topic {
        id: "matrix",
        section: INSIDE,
        title: "Communication Matrix",
        guide: "Point-to-point traffic between ranks. Collective operations are not included.",
    },
    Topic {
        id: "waits",
        section: INSIDE,
        title: "Waits and Critical Path",
        guide: "Waiting that remains on an ideal network is caused by the program, and faster hardware will not cure it.",
    },
    Topic {
        id: "network",
        section: INSIDE,
        title: "What If: Network",
        guide: "The run replayed with other bandwidths and latencies. \
                Where the curve is flat, a better network would not help.",
    },
    Topic {
        id: "hotspots",
        section: INSIDE,
        title: "Hotspots",
        guide: "The functions and loops that take the most time, not counting what they call.",
    },
    Topic {
        id: "health",
        section: REFERENCE,
        title: "Trace Health",
        guide: "Anomalies met while reading the traces. In the tables, ⚠ marks the values that they put in doubt.",
    },
    Topic {
        id: "glossary",
        section: REFERENCE,
        title: "Metric Details",
        guide: "What each metric means, how it is computed and what to do when it is low.",
    },
];

pub fn topic(id: &str) -> Option<&'static Topic> {
    TOPICS.iter().find(|topic| topic.id == id)
}

/// The view that shows a group of metrics.
pub fn view_of_group(group: &str) -> &'static str {
    match group {
        "application" | "hybrid" | "nodes" => "model",
        "openmp" => "runtime",
        "host" | "device" => "domains",
        "gpu_counters" => "counters",
        "io" => "io",
        _ => "overview",
    }
}

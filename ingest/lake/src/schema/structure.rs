//! The tables of a run's structure. They are results, so `recompute` renews them and they outlive the intervals.

use super::table::Kind::*;
use super::table::{Table, column, optional};

pub static ITERATIONS: Table = Table::new(
    "iterations",
    "A pass of the main loop. The edges are common to all threads, and leave no gaps.",
    &[
        column("iteration", Int, "Its number, from 1."),
        column("start_ns", Long, "When it begins, in ns."),
        column("end_ns", Long, "When it ends, in ns."),
        column("useful_total_ns", Long, "The useful time of all threads, in ns."),
        column("useful_max_ns", Long, "That of the busiest thread, in ns."),
        optional("parallel_efficiency", Real, "Mean useful time / its length."),
        optional("load_balance", Real, "Mean useful time / largest useful time."),
        optional("communication_efficiency", Real, "Largest useful time / its length."),
        optional("ipc", Real, "Useful instructions per cycle."),
        optional("remark", Text, "warm_up or outlier, if it is markedly longer than its neighbours."),
    ],
);

pub static PHASES: Table = Table::new(
    "phases",
    "Bursts of the main loop, or of a run without one, that lie at one place in the code and behave alike.",
    &[
        column("name", Text, "Unique in its run. --region takes it."),
        column("site", Text, "Where most of its time lies: the calls around it or its function, and source lines."),
        column("on_device", Flag, "It is a kernel."),
        column("bursts", Long, "How many bursts it has."),
        column("threads", Int, "How many threads run it."),
        column("time_ns", Long, "Its time over all threads, in ns."),
        column("max_ns", Long, "That of the thread with most, in ns."),
        column("share", Real, "Its fraction of the useful time: of the devices for a kernel, and else of the hosts."),
        optional("instructions", Long, "Instructions completed."),
        optional("cycles", Long, "Processor cycles."),
        optional("ipc", Real, "Instructions per cycle."),
        optional("frequency_ghz", Real, "Cycles per ns."),
        column("load_balance", Real, "The mean thread's time / max_ns, which is the product of the next three."),
        optional("instruction_balance", Real, "The mean thread's instructions / those of the thread with most time."),
        optional("ipc_balance", Real, "That thread's IPC / the phase's."),
        optional("frequency_balance", Real, "That thread's frequency / the phase's."),
        column("noise_ns", Long, "What rare long bursts add to time_ns, in ns."),
    ],
);

pub static PARALLEL_REGIONS: Table = Table::new(
    "parallel_regions",
    "The OpenMP parallel regions of the main loop that run one function. Times are means over the ranks.",
    &[
        column("function", Text, "The function, and its source line."),
        column("instances", Long, "How often a rank enters it."),
        column("time_ns", Long, "From its forks to its joins, in ns."),
        column("useful_ns", Long, "The useful time of the mean thread, in ns."),
        column("imbalance_ns", Long, "What the slowest thread of each instance takes beyond the mean one, in ns."),
        column("overhead_ns", Long, "Forks, joins, scheduling and locks, in ns."),
        column("serial_before_ns", Long, "The serial computation that leads up to it, in ns."),
    ],
);

pub static DEVICE_GAPS: Table = Table::new(
    "device_gaps",
    "The time of the main loop in which devices are idle while their host does one thing.",
    &[
        optional("host_call", Text, "The host's call; NULL while it computes."),
        column("idle_ns", Long, "The mean device's idle time, in ns."),
    ],
);

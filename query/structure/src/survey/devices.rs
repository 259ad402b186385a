//! When devices are busy, and what their hosts do when they are not.

use std::collections::BTreeMap;

use poplake_model::CallKind;
use rustc_hash::FxHashMap;

use crate::names::Name;
use crate::span::Span;
use crate::trace::{Call, Doing, Interval, Subject};

/// Collects the kernels and copies of all streams.
pub struct DeviceCalls {
    /// By stream.
    device_of: FxHashMap<u32, usize>,
    devices: Vec<Calls>,
}

#[derive(Default)]
struct Calls {
    host: Option<u32>,
    kernels: Vec<Span>,
    copies: Vec<(Span, Name)>,
}

/// What one device does in the window.
#[derive(Debug, Default)]
pub struct Device {
    /// The first thread of the first task that uses it.
    pub host: Option<u32>,
    pub kernels: usize,
    pub kernel_ns: i64,
    /// From its first kernel to its last, how many gaps lie between kernels, and how long they are in all.
    pub pauses: usize,
    pub pause_ns: i64,
    /// In copies that no kernel overlaps.
    pub copy_ns: i64,
    pub gaps: Vec<Span>,
}

#[derive(Debug, Default)]
pub struct Devices {
    pub each: Vec<Device>,
    /// By name, summed over devices.
    pub copies_ns: FxHashMap<Name, i64>,
    /// By what the host does and its call, summed over devices.
    pub idle_ns: FxHashMap<(Doing, Name), i64>,
    /// By host thread, its devices, each with the number of its gaps that are past.
    cursors: FxHashMap<u32, Vec<(usize, usize)>>,
}

impl DeviceCalls {
    pub fn new(subject: &Subject) -> Self {
        let task_of = |thread: u32| subject.threads[thread as usize].task;
        let hosts: FxHashMap<u32, u32> =
            subject.first_threads().into_iter().map(|host| (task_of(host), host)).collect();
        let mut numbers = BTreeMap::new();
        let mut calls = Self { device_of: FxHashMap::default(), devices: Vec::new() };
        for stream in subject.streams() {
            let device = *numbers.entry(&subject.threads[stream as usize].device).or_insert_with(|| {
                calls.devices.push(Calls { host: hosts.get(&task_of(stream)).copied(), ..Calls::default() });
                calls.devices.len() - 1
            });
            calls.device_of.insert(stream, device);
        }
        calls
    }

    pub fn add(&mut self, call: &Call) {
        let device = &mut self.devices[self.device_of[&call.thread]];
        match call.kind {
            CallKind::Kernel => device.kernels.push(call.span),
            CallKind::Transfer => device.copies.push((call.span, call.callee.name)),
            _ => {}
        }
    }

    pub fn within(self, window: Span) -> Devices {
        let mut devices = Devices::default();
        for Calls { host, kernels: mut spans, copies } in self.devices {
            spans.retain(|kernel| kernel.within(window).is_some());
            let kernels = spans.len();
            let mut pauses = gaps_between(&mut spans, window);
            let kernel_ns = window.length_ns() - total_ns(&pauses);
            pauses.retain(|gap| window.start_ns < gap.start_ns && gap.end_ns < window.end_ns);
            for (copy, name) in copies {
                *devices.copies_ns.entry(name).or_default() += copy.overlap_ns(window);
                spans.extend(copy.within(window));
            }
            let gaps = gaps_between(&mut spans, window);
            let copy_ns = window.length_ns() - total_ns(&gaps) - kernel_ns;
            if let Some(host) = host {
                devices.cursors.entry(host).or_default().push((devices.each.len(), 0));
            }
            devices.each.push(Device {
                host,
                kernels,
                kernel_ns,
                pauses: pauses.len(),
                pause_ns: total_ns(&pauses),
                copy_ns,
                gaps,
            });
        }
        devices
    }
}

impl Devices {
    /// Takes the next interval of a first thread.
    #[inline]
    pub fn meet(&mut self, interval: &Interval) {
        for (device, past) in self.cursors.get_mut(&interval.thread).into_iter().flatten() {
            let gaps = &self.each[*device].gaps;
            *past += gaps[*past..].iter().take_while(|gap| gap.end_ns <= interval.span.start_ns).count();
            let overlapping = gaps[*past..].iter().take_while(|gap| gap.start_ns < interval.span.end_ns);
            let idle_ns: i64 = overlapping.map(|gap| gap.overlap_ns(interval.span)).sum();
            if idle_ns > 0 {
                *self.idle_ns.entry((interval.doing, interval.call.name)).or_default() += idle_ns;
            }
        }
    }
}

fn total_ns(spans: &[Span]) -> i64 {
    spans.iter().map(|span| span.length_ns()).sum()
}

/// The parts of the window that no span covers.
fn gaps_between(spans: &mut [Span], window: Span) -> Vec<Span> {
    spans.sort();
    let mut gaps = Vec::new();
    let mut covered_ns = window.start_ns;
    for span in spans.iter() {
        gaps.extend(Span::new(covered_ns, span.start_ns).within(window));
        covered_ns = covered_ns.max(span.end_ns);
    }
    gaps.extend(Span::new(covered_ns, window.end_ns).within(window));
    gaps
}

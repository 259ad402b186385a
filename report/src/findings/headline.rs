//! What a cause is called, and what it costs.

use poplake_results::structure::{Cause, Evidence, Finding};

use crate::number::duration;

/// Such as `Uneven work costs 1.90 s of the loop's 8.20 s`.
pub fn headline(finding: &Finding) -> String {
    let whole = if finding.in_loop { "the loop's " } else { "" };
    format!("{} {} of {whole}{}", opening(finding.cause), duration(finding.gain_ns), duration(finding.of_ns))
}

fn opening(cause: Cause) -> &'static str {
    match cause {
        Cause::StartUp => "Start-up and shut-down take",
        Cause::Untraced => "Tracing is off for",
        Cause::Tracer => "The tracer costs",
        Cause::SerialCode => "Serial code costs",
        Cause::UnevenWork => "Uneven work costs",
        Cause::UnevenSpeed => "Uneven speed costs",
        Cause::Noise => "Noise costs",
        Cause::Dependences => "Dependences cost",
        Cause::Network => "The network costs",
        Cause::Io => "File I/O costs",
        Cause::ThreadingOverhead => "Threading overhead costs",
        Cause::MoreInstructions => "More work than in the reference run costs",
        Cause::LowerIpc => "A lower IPC than in the reference run costs",
        Cause::LowerFrequency => "A lower frequency than in the reference run costs",
        Cause::HostBound => "Devices wait for their host for",
        Cause::DeviceTransfers => "Devices wait for copies for",
    }
}

/// The metric in which the cause shows most.
pub fn metric(finding: &Finding) -> &str {
    if let Evidence::Metric { name } = &finding.evidence {
        return name;
    }
    match finding.cause {
        Cause::StartUp => "loop_ns",
        Cause::Untraced => "parallel_efficiency",
        Cause::Tracer => "flushing_share",
        Cause::SerialCode | Cause::UnevenWork | Cause::UnevenSpeed => "load_balance",
        Cause::Noise | Cause::Dependences => "serialization_efficiency",
        Cause::Network => "transfer_efficiency",
        Cause::Io => "io_efficiency",
        Cause::ThreadingOverhead => "communication_efficiency",
        Cause::MoreInstructions => "instruction_scalability",
        Cause::LowerIpc => "ipc_scalability",
        Cause::LowerFrequency => "frequency_scalability",
        Cause::HostBound => "device_orchestration_efficiency",
        Cause::DeviceTransfers => "device_communication_efficiency",
    }
}

//! How much memory the process has, where the system tells.

pub fn bytes() -> Option<usize> {
    status_bytes("VmRSS:")
}

pub fn peak_bytes() -> Option<usize> {
    status_bytes("VmHWM:")
}

fn status_bytes(field: &str) -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    let kibibytes: usize = value.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

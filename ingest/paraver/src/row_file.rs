//! The `.row` file: names of threads, CPUs and nodes, by position.

#[derive(Debug, Default)]
pub struct RowFile {
    pub threads: Vec<String>,
    pub cpus: Vec<String>,
    pub nodes: Vec<String>,
    /// It names the machine as Dimemas does.
    pub is_simulated: bool,
}

impl RowFile {
    pub fn parse(text: &str) -> Self {
        let mut blocks: Vec<(String, usize, Vec<&str>)> = Vec::new();
        for line in text.split_terminator(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim) {
            match (line.split_whitespace().collect::<Vec<_>>().as_slice(), blocks.last_mut()) {
                (["LEVEL", level, "SIZE", size], _) => {
                    blocks.push((level.to_uppercase(), size.parse().unwrap_or(0), Vec::new()))
                }
                (_, Some((_, _, lines))) => lines.push(line),
                _ => {}
            }
        }
        let mut file = Self::default();
        for (level, size, mut lines) in blocks {
            // A blank line is a label, unless the block is complete without the blank ones.
            if lines.iter().filter(|line| !line.is_empty()).count() >= size {
                lines.retain(|line| !line.is_empty());
            }
            let labels: Vec<String> = lines.into_iter().take(size).map(str::to_owned).collect();
            match level.as_str() {
                "THREAD" => file.threads = labels,
                "CPU" => file.cpus = labels,
                "NODE" => file.nodes = labels,
                "SYSTEM" => file.is_simulated = labels == ["unnamed_1 ()"],
                _ => {}
            }
        }
        file
    }
}

//! The `.row` file: names of threads and nodes, by position.

#[derive(Debug, Default)]
pub struct RowFile {
    pub threads: Vec<String>,
    pub nodes: Vec<String>,
    /// It names the machine as Dimemas does.
    pub is_simulated: bool,
}

/// A `LEVEL name SIZE n` line, and the lines up to the next.
struct Block<'a> {
    level: String,
    size: usize,
    lines: Vec<&'a str>,
}

impl RowFile {
    pub fn parse(text: &str) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        for line in poplake_model::input::lines(text).map(str::trim) {
            if let Some(block) = Block::opened_by(line) {
                blocks.push(block);
            } else if let Some(block) = blocks.last_mut() {
                block.lines.push(line);
            }
        }
        let mut file = Self::default();
        for block in &blocks {
            match block.level.as_str() {
                "THREAD" => file.threads = block.labels(),
                "NODE" => file.nodes = block.labels(),
                "SYSTEM" => file.is_simulated = block.labels() == ["unnamed_1 ()"],
                _ => {}
            }
        }
        file
    }
}

impl Block<'_> {
    fn opened_by(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        words.next().filter(|word| word.eq_ignore_ascii_case("LEVEL"))?;
        let level = words.next()?.to_uppercase();
        words.next().filter(|word| word.eq_ignore_ascii_case("SIZE"))?;
        Some(Self { level, size: words.next()?.parse().unwrap_or(0), lines: Vec::new() })
    }

    /// A blank line is a label, unless the block is complete without the blank ones.
    fn labels(&self) -> Vec<String> {
        let is_complete = self.lines.iter().filter(|line| !line.is_empty()).count() >= self.size;
        let labels = self.lines.iter().filter(|line| !(is_complete && line.is_empty()));
        labels.take(self.size).map(|label| (*label).to_owned()).collect()
    }
}

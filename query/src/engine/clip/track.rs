//! Finds the pieces of one thread's rows.

use super::cuts::{Cut, Mode};

/// One thread's spans and bins.
pub struct Track<'a> {
    cut: &'a Cut,
    /// What is kept where there is no region.
    window: [(i64, i64); 1],
    spans: Option<&'a [(i64, i64)]>,
    /// `None` leaves rows uncut.
    bins_per_piece: Option<usize>,
    /// The last piece's bin, and the stretch around it that needs no search: rows come mostly in time order.
    bin: usize,
    clear: (i64, i64),
}

impl<'a> Track<'a> {
    pub fn new(cut: &'a Cut, mode: Mode, thread: (i32, i32)) -> Self {
        let region = cut.spans.as_ref().filter(|_| mode != Mode::Earlier);
        let spans = region.map(|spans| spans.get(&thread).map_or(&[][..], Vec::as_slice));
        let bins_per_piece = (mode == Mode::Binned).then(|| cut.grid.step((thread.0 as u32, thread.1 as u32)));
        Self { cut, window: [mode.window(cut)], spans, bins_per_piece, bin: 0, clear: (0, -1) }
    }

    /// Calls `emit` with the (start, end) pair and the bin of each piece.
    #[inline]
    pub fn pieces(&mut self, (start, end): (i64, i64), mut emit: impl FnMut((i64, i64), usize)) {
        if self.clear.0 <= start && start < self.clear.1 && end <= self.clear.1 {
            return emit((start, end), self.bin);
        }
        let window = self.window;
        let spans = self.spans.unwrap_or(&window);
        // An instant belongs to the span that begins at it, or to the one that ends the trace.
        let is_last_instant = start == end && end == self.cut.duration_ns;
        let first = spans.partition_point(|span| span.1 <= start - i64::from(is_last_instant));
        for &span in spans[first..].iter().take_while(|span| span.0 < end.max(start + 1)) {
            let mut from = start.max(span.0);
            let to = end.min(span.1);
            loop {
                self.move_to(from, span);
                emit((from, to.min(self.clear.1)), self.bin);
                if self.clear.1 >= to || self.clear.1 <= from {
                    break;
                }
                from = self.clear.1;
            }
        }
    }

    /// Finds the bin of a time inside a span.
    fn move_to(&mut self, time: i64, span: (i64, i64)) {
        self.clear = span;
        let Some(step) = self.bins_per_piece else { return };
        let edges = &self.cut.grid.edges;
        let bins = edges.len() - 1;
        let exact_bin = edges.partition_point(|edge| *edge <= time).clamp(1, bins) - 1;
        self.bin = exact_bin / step * step;
        self.clear = (span.0.max(edges[self.bin]), span.1.min(edges[(self.bin + step).min(bins)]));
    }
}

//! Splits a window of text into lines of decimal fields.
//!
//! Each step runs over the whole window with hardly a branch: find the separators, then convert every field.

use super::lanes::{GROUP, Lanes, MAX_DIGITS, OVERREACH, Text, WINDOW};

/// Bytes that must be readable before and after the text, so that no load needs a special case.
pub const PADDING: usize = WINDOW + OVERREACH;
/// Room for what the steps write past the last field.
const SLACK: usize = 64;

pub struct Scanner {
    /// Where each field ends, after an entry for the byte before the window.
    ends: [u16; WINDOW + SLACK],
    numbers: [u64; WINDOW + SLACK],
    /// For each line, how many fields there are up to its end.
    line_ends: [u16; WINDOW + SLACK],
    lines: usize,
    /// The fields that are empty, very long or hold more than digits.
    odd_fields: Vec<u16>,
}

impl Scanner {
    pub fn new() -> Box<Self> {
        let (ends, numbers, line_ends) = ([u16::MAX; _], [0; _], [0; _]);
        Box::new(Self { ends, numbers, line_ends, lines: 0, odd_fields: Vec::new() })
    }

    /// Scans the first `length` bytes of the window.
    #[inline(always)]
    pub fn scan(&mut self, lanes: impl Lanes, text: &Text, length: usize) {
        self.odd_fields.clear();
        let fields = self.find_fields(lanes, &text[MAX_DIGITS..], length);
        let (groups, _) = self.numbers[..fields.next_multiple_of(GROUP)].as_chunks_mut::<GROUP>();
        for (index, group) in groups.iter_mut().enumerate() {
            *group = lanes.numbers(text, self.ends[GROUP * index % WINDOW..].first_chunk().unwrap_or(&[0; _]));
        }
        let is_odd = |[before, end]: &[u16; 2]| end.wrapping_sub(*before).wrapping_sub(2) >= MAX_DIGITS as u16;
        let spans = self.ends[..=fields].array_windows();
        if spans.clone().fold(false, |any, span| any | is_odd(span)) {
            self.odd_fields.extend((0..).zip(spans).filter(|(_, span)| is_odd(span)).map(|(field, _)| field));
        }
        let line_ends = &self.line_ends[..self.lines];
        for field in &self.odd_fields {
            let earlier = &line_ends[..line_ends.partition_point(|until| until <= field)];
            self.numbers[earlier.last().map_or(0, |first| usize::from(*first))] = 0;
        }
    }

    /// How many lines end inside the window.
    pub fn line_count(&self) -> usize {
        self.lines
    }

    /// The numbers of each line from the `first`. A line with an odd field begins with 0, and its others mean nothing.
    #[inline(always)]
    pub fn lines(&self, first: usize) -> impl Iterator<Item = &[u64]> {
        let mut from = self.first_field(first);
        self.line_ends[first..self.lines].iter().map(move |until| {
            let until = usize::from(*until);
            &self.numbers[std::mem::replace(&mut from, until)..until]
        })
    }

    /// Where a line begins in the window, if those before it end inside.
    pub fn start_of(&self, line: usize) -> usize {
        self.ends[self.first_field(line)].wrapping_add(1).into()
    }

    fn first_field(&self, line: usize) -> usize {
        line.checked_sub(1).map_or(0, |previous| self.line_ends[previous].into())
    }

    /// Returns how many there are.
    #[inline(always)]
    fn find_fields(&mut self, lanes: impl Lanes, window: &[u8], length: usize) -> usize {
        let (mut fields, mut lines) = (0, 0);
        for (offset, block) in (0..length).step_by(64).zip(window.as_chunks::<64>().0) {
            let inside = u64::MAX >> 64usize.saturating_sub(length - offset);
            let [digits, colons, mut breaks] = lanes.classify(block).map(|mask| mask & inside);
            let separators = colons | breaks;
            let field_at =
                |mask: u64| (fields + (separators & !mask & mask.wrapping_sub(1)).count_ones() as usize) as u16;

            let mut strays = inside & !digits & !separators;
            while strays != 0 {
                self.odd_fields.push(field_at(strays));
                strays &= strays - 1;
            }
            // Writing two lines whether or not they exist is cheaper than guessing wrong.
            let mut line = lines;
            lines += breaks.count_ones() as usize;
            loop {
                for slot in &mut self.line_ends[line % WINDOW..][..2] {
                    *slot = field_at(breaks) + 1;
                    breaks &= breaks.wrapping_sub(1);
                }
                line += 2;
                if breaks == 0 {
                    break;
                }
            }
            if let Some(ends) = self.ends[fields % WINDOW + 1..].first_chunk_mut() {
                lanes.list_bits(separators, offset as u16, ends);
            }
            fields += separators.count_ones() as usize;
        }
        self.lines = lines;
        fields
    }
}

//! Sizes, communicators and the like may stand before or after the entry that they describe.

use poplake_flatten::{Detail, Details, OpenCall};

/// The details of one instant that wait for their entry.
#[derive(Clone, Copy)]
pub struct Pending {
    time: i64,
    details: Details,
}

impl Pending {
    pub const NONE: Self = Self { time: -1, details: Details::NONE };

    /// A detail belongs to the call entered at its instant. Until one comes, it also serves an open call that lacks it.
    pub fn offer(&mut self, open: Option<&mut OpenCall>, time: i64, detail: Detail, value: i64) {
        match open {
            Some(call) if call.start_ns == time => return call.details.set(detail, value),
            Some(call) if call.details.get(detail).is_none() => call.details.set(detail, value),
            _ => {}
        }
        if self.time != time {
            *self = Self { time, ..Self::NONE };
        }
        self.details.set(detail, value);
    }

    #[inline(always)]
    pub fn hand_to(&mut self, call: &mut OpenCall) {
        if self.time == call.start_ns {
            call.details = self.details;
            self.time = Self::NONE.time;
        }
    }
}

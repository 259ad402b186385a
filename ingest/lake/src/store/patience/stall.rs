//! Ends a download that stands still.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use object_store::client::{HttpError, HttpErrorKind, HttpResponseBody};
use tokio::time::Sleep;

#[derive(Debug, thiserror::Error)]
#[error("no answer from the endpoint in {} s", .0.as_secs())]
struct Silence(Duration);

pub fn silence(waited: Duration) -> HttpError {
    HttpError::new(HttpErrorKind::Timeout, Silence(waited))
}

pub fn watch(body: HttpResponseBody, stall: Duration) -> HttpResponseBody {
    HttpResponseBody::new(Watched { body, stall, alarm: None })
}

struct Watched {
    body: HttpResponseBody,
    stall: Duration,
    /// Set only while we wait for bytes, so that a slow consumer is no stall.
    alarm: Option<Pin<Box<Sleep>>>,
}

impl Body for Watched {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        if let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) {
            self.alarm = None;
            return Poll::Ready(frame);
        }
        let stall = self.stall;
        let alarm = self.alarm.get_or_insert_with(|| Box::pin(tokio::time::sleep(stall)));
        ready!(alarm.as_mut().poll(context));
        Poll::Ready(Some(Err(silence(stall))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

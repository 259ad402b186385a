//! The client against scripted replies. No test asserts on how long anything took.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http_body::{Body, Frame};
use object_store::client::{
    HttpClient, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, HttpResponse, HttpResponseBody, HttpService,
};
use tokio::sync::mpsc;

use super::client::patient;
use super::limits::Patience;
use super::stall;

const MOMENT: Duration = Duration::from_millis(20);
const FOREVER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug)]
enum Reply {
    Status(u16),
    HangUp,
    Silence,
}

/// Gives its replies in turn, and the last one from then on.
#[derive(Debug)]
struct Script {
    replies: Vec<Reply>,
    requests: Arc<AtomicUsize>,
}

#[async_trait]
impl HttpService for Script {
    async fn call(&self, _: HttpRequest) -> Result<HttpResponse, HttpError> {
        let turn = self.requests.fetch_add(1, Ordering::Relaxed).min(self.replies.len() - 1);
        match self.replies[turn] {
            Reply::Status(status) => {
                let mut response = HttpResponse::new(Bytes::new().into());
                *response.status_mut() = status.try_into().unwrap();
                Ok(response)
            }
            Reply::HangUp => Err(HttpError::new(HttpErrorKind::Interrupted, std::io::Error::other("hung up"))),
            Reply::Silence => std::future::pending().await,
        }
    }
}

fn scripted(replies: Vec<Reply>, outage: Duration) -> (HttpClient, Arc<AtomicUsize>) {
    let requests = Arc::new(AtomicUsize::new(0));
    let patience = Patience {
        outage,
        first_contact: Duration::ZERO,
        first_answer: MOMENT,
        stall: MOMENT,
        first_pause: Duration::ZERO,
        longest_pause: Duration::ZERO,
    };
    (patient(HttpClient::new(Script { replies, requests: Arc::clone(&requests) }), patience), requests)
}

async fn status(client: &HttpClient) -> Result<u16, String> {
    let response = client.execute(HttpRequest::new(HttpRequestBody::empty())).await;
    response.map(|response| response.status().as_u16()).map_err(|error| error.to_string())
}

#[tokio::test]
async fn a_request_is_repeated_through_any_passing_trouble() {
    let mut replies = vec![Reply::Status(503); 40];
    replies.extend([Reply::HangUp, Reply::Silence, Reply::Status(429), Reply::Status(200)]);
    let (client, requests) = scripted(replies, FOREVER);
    assert_eq!(status(&client).await, Ok(200));
    assert_eq!(requests.load(Ordering::Relaxed), 44);
}

#[tokio::test]
async fn a_refusal_is_an_answer() {
    let (client, requests) = scripted(vec![Reply::Status(403)], FOREVER);
    assert_eq!(status(&client).await, Ok(403));
    assert_eq!(requests.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn an_endpoint_that_never_answered_is_not_waited_for() {
    let (client, requests) = scripted(vec![Reply::Silence], FOREVER);
    assert!(status(&client).await.unwrap_err().contains("no answer from the endpoint"));
    assert_eq!(requests.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn an_outage_that_lasts_is_named() {
    let (client, _) = scripted(vec![Reply::Status(503)], MOMENT);
    assert!(status(&client).await.unwrap_err().contains("the store answers 503 Service Unavailable"));
}

#[test]
fn by_default_two_minutes_of_outage_are_sat_out_and_a_part_may_crawl() {
    let patience = Patience::default();
    assert!(patience.outage >= Duration::from_secs(120) + patience.longest_pause);
    assert_eq!(patience.for_reply(5 << 20), Duration::from_secs(30 + 640));
}

struct Trickle(mpsc::UnboundedReceiver<Bytes>);

impl Body for Trickle {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        self.0.poll_recv(context).map(|bytes| bytes.map(|bytes| Ok(Frame::data(bytes))))
    }
}

#[tokio::test]
async fn a_download_may_outlast_the_stall_limit_but_not_stand_still() {
    use futures::{FutureExt, StreamExt};

    let (sender, receiver) = mpsc::unbounded_channel();
    let mut chunks = stall::watch(HttpResponseBody::new(Trickle(receiver)), MOMENT).bytes_stream();
    for _ in 0..4 {
        assert!(chunks.next().now_or_never().is_none());
        sender.send(Bytes::from_static(b"x")).unwrap();
        assert_eq!(chunks.next().await.unwrap().unwrap(), "x");
        tokio::time::sleep(2 * MOMENT).await;
    }
    assert_eq!(chunks.next().await.unwrap().unwrap_err().kind(), HttpErrorKind::Timeout);
}

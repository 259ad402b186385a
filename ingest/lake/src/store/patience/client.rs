//! An HTTP client that repeats a request until the store is back, or has been away for too long.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::{BackoffConfig, ClientOptions, RetryConfig};
use tokio::time::Instant;

use super::limits::Patience;
use super::stall;
use crate::random;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Timed out, too many requests, and the server errors that pass.
const PASSING_STATUSES: [u16; 6] = [408, 429, 500, 502, 503, 504];

#[derive(Debug)]
pub struct Connector(pub Patience);

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let options = options.clone().with_timeout_disabled().with_connect_timeout(CONNECT_TIMEOUT);
        Ok(patient(ReqwestConnector::default().connect(&options)?, self.0))
    }
}

/// What is left to object_store: resuming a download where it broke off, however long it has lasted.
pub fn resumption() -> RetryConfig {
    let backoff = BackoffConfig { max_backoff: Duration::from_millis(500), ..BackoffConfig::default() };
    RetryConfig { backoff, max_retries: 20, retry_timeout: Duration::MAX }
}

pub fn patient(client: HttpClient, patience: Patience) -> HttpClient {
    HttpClient::new(PatientClient { client, patience, endpoint: Mutex::new(Endpoint::NeverAnswered) })
}

#[derive(Debug)]
struct PatientClient {
    client: HttpClient,
    patience: Patience,
    endpoint: Mutex<Endpoint>,
}

/// What all requests together have learnt.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Endpoint {
    NeverAnswered,
    Answers,
    /// For a while, requests are tried only once, so that cleaning up does not sit out the same outage again.
    GivenUp(Instant),
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("the store answers {0}")]
    Busy(String),
    #[error("{0}")]
    Transport(#[from] HttpError),
}

#[async_trait]
impl HttpService for PatientClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let started = Instant::now();
        let mut first_failure = None;
        let mut pause = self.patience.first_pause;
        loop {
            let trouble = match self.try_once(request.clone()).await {
                Ok(response) => {
                    *self.endpoint() = Endpoint::Answers;
                    return Ok(response);
                }
                Err(trouble) => trouble,
            };
            if self.gives_up(started, *first_failure.get_or_insert_with(Instant::now)) {
                // object_store does not repeat a request after an error of this kind.
                return Err(HttpError::new(HttpErrorKind::Unknown, trouble));
            }
            tokio::time::sleep(jittered(pause)).await;
            pause = (pause * 2).min(self.patience.longest_pause);
        }
    }
}

impl PatientClient {
    async fn try_once(&self, request: HttpRequest) -> Result<HttpResponse, Trouble> {
        let is_first_contact = *self.endpoint() == Endpoint::NeverAnswered;
        let limit = match request.body().content_length() {
            0 if is_first_contact => self.patience.first_answer,
            bytes => self.patience.for_reply(bytes),
        };
        let reply = tokio::time::timeout(limit, self.client.execute(request)).await;
        let response = reply.map_err(|_| stall::silence(limit))??;
        if is_first_contact {
            *self.endpoint() = Endpoint::Answers;
        }
        if PASSING_STATUSES.contains(&response.status().as_u16()) {
            return Err(Trouble::Busy(response.status().to_string()));
        }
        let (head, body) = response.into_parts();
        let mut body = stall::watch(body, self.patience.stall);
        // object_store resumes only what has an ETag. Other replies, such as listings, are small, and are repeated.
        if !head.headers.contains_key("etag") {
            body = body.bytes().await?.into();
        }
        Ok(HttpResponse::from_parts(head, body))
    }

    fn gives_up(&self, started: Instant, first_failure: Instant) -> bool {
        let mut endpoint = self.endpoint();
        match *endpoint {
            Endpoint::NeverAnswered => started.elapsed() >= self.patience.first_contact.min(self.patience.outage),
            Endpoint::GivenUp(when) if when.elapsed() < self.patience.outage => true,
            _ if first_failure.elapsed() >= self.patience.outage => {
                *endpoint = Endpoint::GivenUp(Instant::now());
                true
            }
            _ => false,
        }
    }

    fn endpoint(&self) -> MutexGuard<'_, Endpoint> {
        self.endpoint.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Between half and all of the pause, so that many jobs do not come back at the same instant.
fn jittered(pause: Duration) -> Duration {
    pause.mul_f64(0.5 + 0.5 * (random::bits() as f64 / u64::MAX as f64))
}

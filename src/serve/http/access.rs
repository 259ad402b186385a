//! Who may use the HTTP service.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use subtle::ConstantTimeEq;

use super::answer::Refusal;
use crate::serve::service::Service;

pub async fn guard(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    service.counters.requests.add(1);
    let _in_hand = service.work_in_hand.begin();
    let headers = request.headers();
    let is_allowed =
        request.uri().path() == "/health" || service.token.as_ref().is_none_or(|token| presents(headers, token));
    let mut response = if is_foreign(headers, request.method()) {
        Refusal(StatusCode::FORBIDDEN, "pages of other origins may not use this service".into()).into_response()
    } else if service.token.is_none() && !is_addressed_to_loopback(headers) {
        // A page can point its own name at 127.0.0.1, and is then of the same origin.
        Refusal(StatusCode::FORBIDDEN, "without a token the service answers only to localhost".into()).into_response()
    } else if is_allowed {
        next.run(request).await
    } else {
        let refusal = Refusal(
            StatusCode::UNAUTHORIZED,
            "give the token as a bearer token, or as the password of any user".into(),
        );
        ([(header::WWW_AUTHENTICATE, "Basic realm=\"poplake\"")], refusal).into_response()
    };
    for (name, value) in [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Following a link here is fine; anything else that another site starts is not.
fn is_foreign(headers: &HeaderMap, method: &Method) -> bool {
    let from_elsewhere = text(headers, "origin")
        .is_some_and(|origin| origin.split_once("://").map(|(_, host)| host) != text(headers, "host"));
    let follows_link = method == Method::GET && text(headers, "sec-fetch-dest") == Some("document");
    from_elsewhere || matches!(text(headers, "sec-fetch-site"), Some("cross-site" | "same-site")) && !follows_link
}

fn is_addressed_to_loopback(headers: &HeaderMap) -> bool {
    let Some(authority) = text(headers, "host").and_then(|host| host.parse::<Authority>().ok()) else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn presents(headers: &HeaderMap, token: &str) -> bool {
    let given = match text(headers, "authorization").and_then(|value| value.split_once(' ')) {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case("bearer") => given.as_bytes().to_vec(),
        Some((scheme, pair)) if scheme.eq_ignore_ascii_case("basic") => BASE64_STANDARD
            .decode(pair)
            .unwrap_or_default()
            .splitn(2, |byte| *byte == b':')
            .nth(1)
            .unwrap_or_default()
            .to_vec(),
        _ => return false,
    };
    given.ct_eq(token.as_bytes()).into()
}

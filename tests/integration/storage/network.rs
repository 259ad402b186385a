//! A failing link between poplake and its store.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;

use super::bucket::with_bucket;
use crate::support::*;

#[derive(Clone, Copy)]
enum Fate {
    Pass,
    Unavailable,
    /// The store acts on the request, and the client hears nothing.
    LoseReply,
    /// The reply ends some bytes early.
    CutReply,
}

/// Sends the sandbox's requests through a proxy, which asks `fate` about each by its first line.
fn behind_proxy(sandbox: &mut Sandbox, fate: impl FnMut(&str) -> Fate + Send + 'static) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (_, endpoint) = sandbox.environment.iter_mut().find(|(name, _)| *name == "AWS_ENDPOINT").unwrap();
    let store =
        std::mem::replace(endpoint, format!("http://{}", listener.local_addr().unwrap())).replace("http://", "");
    let fate = Mutex::new(fate);
    std::thread::spawn(move || {
        std::thread::scope(|scope| {
            for client in listener.incoming().flatten() {
                scope.spawn(|| serve(client, &store, |line| fate.lock().unwrap()(line)));
            }
        })
    });
}

/// One request a connection.
fn serve(mut client: TcpStream, store: &str, fate: impl Fn(&str) -> Fate) -> io::Result<()> {
    let (first_line, request) = read_request(&client)?;
    let fate = fate(&first_line);
    if let Fate::Unavailable = fate {
        return client.write_all(b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    }
    let mut store = TcpStream::connect(store)?;
    store.write_all(&request)?;
    let mut reply = Vec::new();
    // A store that refuses an upload without reading it resets the connection after its reply.
    store.read_to_end(&mut reply).or_else(|error| if reply.is_empty() { Err(error) } else { Ok(0) })?;
    let length = match fate {
        Fate::LoseReply => 0,
        Fate::CutReply => reply.len() - 5,
        _ => reply.len(),
    };
    client.write_all(&reply[..length])
}

/// The first line, and the whole request with a wish to close the connection after it.
fn read_request(client: &TcpStream) -> io::Result<(String, Vec<u8>)> {
    let mut reader = BufReader::new(client);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let first_line = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.clone();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut request = (head.join("\r\n") + "\r\nConnection: close\r\n\r\n").into_bytes();
    reader.take(length.unwrap_or(0)).read_to_end(&mut request)?;
    Ok((first_line, request))
}

/// Gives the first request with each first line this fate if `is_hit` says so, and lets its repeats pass.
fn once_each(fate: Fate, is_hit: fn(&str) -> bool) -> impl FnMut(&str) -> Fate {
    let mut seen = std::collections::HashSet::new();
    move |line| if is_hit(line) && seen.insert(line.to_owned()) { fate } else { Fate::Pass }
}

#[test]
fn an_ingest_outlasts_an_outage_from_its_first_request_on() {
    let Some((mut sandbox, _server)) = with_bucket() else { return };
    let mut requests = 0..;
    behind_proxy(&mut sandbox, move |_| match requests.next() {
        Some(0..6 | 20..26) => Fate::Unavailable,
        _ => Fate::Pass,
    });
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "t", [1, 2])]);
    sandbox.ok(&["verify"]);
}

#[test]
fn a_write_whose_reply_is_lost_counts_once() {
    let Some((mut sandbox, _server)) = with_bucket() else { return };
    behind_proxy(&mut sandbox, once_each(Fate::LoseReply, |line| line.starts_with("PUT")));
    let said = sandbox.ok(&["ingest", &barrier_trace(&sandbox, "t", [1, 2])]);
    assert!(!said.contains("already"), "{said}");
    sandbox.ok(&["label", "--run", "t", "app=a"]);
    assert!(sandbox.ok(&["verify"]).contains("1 run"));
}

#[test]
fn a_download_that_breaks_off_is_resumed() {
    let Some((mut sandbox, _server)) = with_bucket() else { return };
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "t", [1, 2])]);
    behind_proxy(&mut sandbox, once_each(Fate::CutReply, |line| line.starts_with("GET")));
    assert!(sandbox.ok(&["verify"]).contains("are whole"));
}

#[test]
fn what_cannot_be_read_is_neither_missing_nor_damaged() {
    let Some((mut sandbox, _server)) = with_bucket() else { return };
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "t", [1, 2])]);
    let is_hit = |line: &str| line.contains(".parquet") || line.starts_with("HEAD");
    behind_proxy(&mut sandbox, move |line| if is_hit(line) { Fate::Unavailable } else { Fate::Pass });
    sandbox.environment.push(("POPLAKE_STORE_PATIENCE", "0".to_owned()));
    for command in [&["verify"][..], &["sql", "SELECT max(end_ns) FROM intervals"], &["ingest", "s3://bucket/t.prv"]] {
        let said = sandbox.fails(command, 3, &["cannot read", "503"]);
        assert!(["damaged", "missing", "no such", "poplake rm"].iter().all(|word| !said.contains(word)), "{said}");
    }
}

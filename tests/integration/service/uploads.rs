//! Uploads.

use std::io::Write;

use serde_json::{Value, json};

use super::server::{Server, TOKEN};
use crate::support::*;

/// The ended job of an upload with these parts.
fn upload(server: &Server, query: &str, parts: &[&str]) -> Value {
    let flags: Vec<&str> = parts.iter().flat_map(|part| ["-F", part]).collect();
    serde_json::from_str(&server.ask(&format!("/api/runs?wait&{query}"), &flags).1).unwrap()
}

#[test]
fn each_file_has_its_own_outcome() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    barrier_trace(&sandbox, "a", [100, 300]);
    sandbox.write("bad.prv", "no trace");

    let first = upload(&server, "", &["file=@bad.prv", "file=@a.prv"]);
    assert!(first["errors"][0].as_str().unwrap().starts_with("bad.prv, line 1"), "{first}");
    assert_eq!([&first["outcomes"][0]["source"], &first["outcomes"][0]["outcome"]], ["a.prv", "ingested"]);

    let again = upload(&server, "", &["file=@a.prv", "file=@a.pcf"]);
    assert_eq!(again["outcomes"][0]["outcome"], "already_ingested");
    assert_eq!(again["outcomes"][0]["differences"], json!(["without the .pcf"]));
    assert!(again["warnings"][0].as_str().unwrap().contains("without the .pcf"));
    assert_eq!(upload(&server, "replace", &["file=@a.prv", "file=@a.pcf"])["outcomes"][0]["outcome"], "replaced");
}

#[test]
fn a_run_that_is_named_after_its_folder_gets_no_temporary_name() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let profile = |seconds: u32| {
        let timer = format!("\".TAU application\" 1 0 {seconds}000000 {seconds}000000 0 GROUP=\"TAU_DEFAULT\"");
        let header = "1 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #";
        sandbox.write("profile.0.0.0", format!("{header}\n{timer}\n0 aggregates\n0 userevents\n"));
    };
    let cases = [
        ("", "file=@profile.0.0.0", "upload"),
        ("label=app=solver", "file=@profile.0.0.0", "solver"),
        ("name=first+try", "file=@profile.0.0.0;filename=../../profile.0.0.0", "first try"),
        ("", "file=@profile.0.0.0;filename=tau_64/profile.0.0.0", "tau_64"),
    ];
    for (seconds, (query, part, name)) in (1..).zip(cases) {
        profile(seconds);
        let job = upload(&server, query, &[part]);
        assert_eq!(job["outcomes"][0]["name"], name, "{job}");
    }
}

#[test]
fn stalled_clients_do_not_keep_the_service_from_stopping() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, &[]);
    let half_a_request = "GET /health HT".to_owned();
    let half_an_upload = format!(
        "POST /api/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 9999\r\n\
        Content-Type: multipart/form-data; boundary=b\r\n\r\n\
        --b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.prv\"\r\n\r\n#Paraver"
    );
    let _clients = [half_a_request, half_an_upload].map(|text| {
        let mut client = std::net::TcpStream::connect(&server.http).unwrap();
        client.write_all(text.as_bytes()).unwrap();
        client
    });
    eventually(|| sandbox.files("tmp").pop());
    assert_eq!(server.process.stop(libc::SIGTERM), Some(0));
    assert_eq!(sandbox.files("tmp"), Vec::<std::path::PathBuf>::new());
}

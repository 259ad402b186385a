//! poplake as a Rust library.

use std::sync::{Arc, Mutex};

use poplake::{Change, Error, Event, IngestOptions, Listener, Outcome, Select, Settings, Size, Targets};
use serde::Deserialize;

use crate::support::{Sandbox, barrier_trace, trace};

#[derive(Debug, PartialEq, Deserialize)]
struct Count {
    n: i64,
}

#[test]
fn two_lakes_of_one_process_keep_their_own_memory_limits() {
    // A hash join cannot spill.
    const GREEDY: &str = "SELECT count(*) AS n FROM range(2000000) a JOIN range(2000000) b ON a.value = b.value";
    let sandboxes = [Sandbox::new(), Sandbox::new()];
    let ask = async |sandbox: &Sandbox, limit: u64| {
        let lake = Settings { memory_limit: Some(Size(limit)), ..Settings::default() }.open(&sandbox.lake).await?;
        let ingested = lake.ingest(&[trace("recorded/pipeline")], &IngestOptions::default()).await?;
        assert_eq!(ingested.runs[0].run.metric("ideal_runtime_ns"), Some(164_451_677.0));
        lake.sql::<Count>(GREEDY, &Select::default()).await
    };
    let both = async { Ok(futures::join!(ask(&sandboxes[0], 20 << 20), ask(&sandboxes[1], 2 << 30))) };
    let (small, large) = poplake::block_on(both).unwrap();
    assert!(matches!(&small, Err(Error::Unusable(message)) if message.contains("--memory-limit")), "{small:?}");
    assert_eq!(large, Ok(vec![Count { n: 2_000_000 }]));
}

#[test]
fn a_bad_input_is_a_typed_failure_that_the_listener_hears_of() {
    let sandbox = Sandbox::new();
    let inputs = [sandbox.write("bad.prv", "no trace"), barrier_trace(&sandbox, "good", [100, 300])];
    let inputs = inputs.map(|name| sandbox.path(&name).to_str().unwrap().to_owned());
    let heard = Arc::new(Mutex::new(Vec::new()));
    let hearing = Arc::clone(&heard);
    let listener = Listener::new(move |event| {
        if let Event::Failure(error) = event {
            hearing.lock().unwrap().push(error.clone());
        }
    });
    let ingested = poplake::block_on(async {
        let lake = Settings { listener, ..Settings::default() }.open(&sandbox.lake).await?;
        lake.ingest(&inputs, &IngestOptions::default()).await
    });
    let ingested = ingested.unwrap();
    assert_eq!((ingested.runs[0].run.name(), ingested.runs[0].outcome), ("good", Outcome::Ingested));
    assert!(matches!(&ingested.failures[..], [Error::File { path, line: Some(1), .. }] if *path == inputs[0]));
    assert_eq!(*heard.lock().unwrap(), ingested.failures);
}

#[test]
fn options_come_from_json_and_verbs_can_be_spawned() {
    let sandbox = Sandbox::new();
    let options = r#"{"label": ["app = solver"], "time": "2025-03-01 12:10", "eager-limit": "64k"}"#;
    let options: IngestOptions = serde_json::from_str(options).unwrap();
    let targets: Targets = serde_json::from_str(r#"{"select": {"where": ["app=solver"]}}"#).unwrap();
    let location = sandbox.lake.clone();
    let work = async move {
        let lake = poplake::open(&location).await?;
        lake.ingest(&[trace("recorded/pipeline")], &options).await?;
        let runs = lake.targets(&targets).await?;
        assert_eq!(runs[0].time().to_rfc3339(), "2025-03-01T12:10:00+00:00");
        assert!(matches!(lake.targets(&Targets::default()).await, Err(Error::Usage(_))));
        lake.change(&runs, Change::Remove).await?;
        lake.runs(&Select::default()).await
    };
    assert!(poplake::block_on(async { tokio::spawn(work).await.unwrap() }).unwrap().is_empty());
}

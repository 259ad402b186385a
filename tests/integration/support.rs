//! Runs the real binary in a scratch folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_poplake");

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A path below `tests/traces`.
pub fn trace(relative: &str) -> String {
    root().join("tests/traces").join(relative).to_str().unwrap().to_owned()
}

/// Whether a tool is on the PATH. If not, the test says that it is skipped, unless CI requires every tool.
pub fn has_tool(name: &str) -> bool {
    let found = std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|folder| folder.join(name).is_file());
    assert!(found || std::env::var_os("POPLAKE_REQUIRE_TOOLS").is_none(), "{name} is not on the PATH");
    if !found {
        // Written past the harness, which would swallow the output of a test that passes.
        let line =
            format!("skipped {}: {name} is not on the PATH\n", std::thread::current().name().unwrap_or("a test"));
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
    found
}

/// Metric to (value, note).
pub type Metrics = BTreeMap<String, (Option<f64>, String)>;

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A working folder with a lake.
pub struct Sandbox {
    folder: tempfile::TempDir,
    pub lake: String,
    pub environment: Vec<(&'static str, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        Self { lake: folder.path().join("lake").to_str().unwrap().to_owned(), folder, environment: Vec::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        name.to_owned()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Nothing of the caller's environment gets through, least of all cloud keys or endpoints.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path(""))
            .env("TMPDIR", self.path("tmp"));
        command
            .env("POPLAKE_LAKE", &self.lake)
            .envs(self.environment.clone())
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        outcome(&mut self.command(arguments))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "{arguments:?}: {}", outcome.stderr);
        outcome.stdout
    }

    /// Checks that a command ends with this status and says all of these things.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str], status: i32, says: &[&str]) -> String {
        let outcome = self.run(arguments);
        let said = outcome.stdout + &outcome.stderr;
        assert_eq!(outcome.status, status, "{arguments:?}: {said}");
        assert!(says.iter().all(|words| said.contains(words)), "{arguments:?}: {said}");
        said
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--format", "json"]].concat())).unwrap()
    }

    #[track_caller]
    pub fn sql(&self, query: &str) -> Vec<Value> {
        self.json(&["sql", query]).as_array().unwrap().clone()
    }

    /// By run name.
    #[track_caller]
    pub fn metrics(&self, flags: &[&str]) -> BTreeMap<String, Metrics> {
        let mut runs: BTreeMap<String, Metrics> = BTreeMap::new();
        for row in
            csv::Reader::from_reader(self.ok(&[&["metrics", "--format", "csv"], flags].concat()).as_bytes()).records()
        {
            let row = row.unwrap();
            runs.entry(row[0].to_owned())
                .or_default()
                .insert(row[1].to_owned(), (row[2].parse().ok(), row[3].to_owned()));
        }
        runs
    }

    /// Every file below a folder of the sandbox.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.path(folder)).into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = entries
            .flat_map(|path| if path.is_dir() { self.files(path.to_str().unwrap()) } else { vec![path] })
            .collect();
        files.sort();
        files
    }

    /// Starts a command whose stderr goes to the file `log`.
    pub fn start(&self, log: &str, arguments: &[&str]) -> Background {
        Background(
            self.command(arguments)
                .stdout(Stdio::null())
                .stderr(std::fs::File::create(self.path(log)).unwrap())
                .spawn()
                .unwrap(),
        )
    }
}

pub fn outcome(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// A process that is killed when the test ends.
pub struct Background(pub Child);

impl Background {
    /// Sends a signal, and returns the exit status.
    pub fn stop(&mut self, signal: i32) -> Option<i32> {
        // SAFETY: the process is our own child, and has not been waited for.
        unsafe { libc::kill(self.0.id() as i32, signal) };
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// The deadline only turns a hang into a failure.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub fn value(metrics: &Metrics, metric: &str) -> f64 {
    metrics.get(metric).and_then(|(value, _)| *value).unwrap_or_else(|| panic!("{metric} is {:?}", metrics.get(metric)))
}

#[track_caller]
pub fn assert_close(got: f64, wanted: f64) {
    assert!((got - wanted).abs() <= 1e-9 * wanted.abs(), "{got} is not {wanted}");
}

/// Two ranks compute for `work` ns inside the user function `solve`, meet in a barrier of 10 ns, and compute 100 more.
pub fn barrier_trace(sandbox: &Sandbox, name: &str, work: [i64; 2]) -> String {
    let met = work[0].max(work[1]) + 10;
    let end = met + 100;
    let mut text = format!("#Paraver (01/01/2025 at 00:00):{end}_ns:1(2):1:2(1:1,1:1),1\nc:1:1:2:1:2\n# {name}\n");
    for (task, work) in (1..).zip(work) {
        let at = format!("{task}:1:{task}:1");
        text += &format!(
            "1:{at}:0:{work}:1\n2:{at}:0:60000019:1\n1:{at}:{work}:{met}:13\n2:{at}:{work}:60000019:0:50000002:8:50100004:1\n"
        );
        text += &format!("1:{at}:{met}:{end}:1\n2:{at}:{met}:50000002:0\n");
    }
    sandbox.write(&format!("{name}.pcf"), "EVENT_TYPE\n0 60000019 User function\nVALUES\n1 solve\n");
    sandbox.write(&format!("{name}.prv"), text)
}

/// Two ranks that compute for `work_ns` and meet, `steps` times.
pub fn looping_trace(sandbox: &Sandbox, name: &str, steps: i64, work_ns: i64) -> String {
    let step_ns = work_ns + 100;
    let mut text = format!("#Paraver (01/01/2025 at 00:00):{}_ns:1(2):1:2(1:1,1:1),1\nc:1:1:2:1:2\n", steps * step_ns);
    for start in (0..steps).map(|step| step * step_ns) {
        let (met, end) = (start + work_ns, start + step_ns);
        for at in ["1:1:1:1", "2:1:2:1"] {
            text += &format!("1:{at}:{start}:{met}:1\n1:{at}:{met}:{end}:13\n2:{at}:{met}:50000002:10:50100004:1\n");
            text += &format!("2:{at}:{end}:50000002:0\n");
        }
    }
    sandbox.write(&format!("{name}.prv"), text)
}

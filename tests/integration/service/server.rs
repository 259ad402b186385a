//! A running service, and clients for it.

use serde_json::Value;

use crate::support::*;

pub const TOKEN: &str = "open-sesame";

pub struct Server<'a> {
    sandbox: &'a Sandbox,
    pub process: Background,
    pub http: String,
    postgres: String,
}

impl<'a> Server<'a> {
    pub fn start(sandbox: &'a Sandbox, flags: &[&str]) -> Self {
        let token = sandbox.write("token", TOKEN);
        let process = sandbox.start(
            "log",
            &[&["serve", "--listen", "127.0.0.1:0", "--postgres", "127.0.0.1:0", "--token-file", &token], flags]
                .concat(),
        );
        let address = |scheme: &str| {
            eventually(|| Some(sandbox.read("log").split_once(scheme)?.1.split_once('\n')?.0.to_owned()))
        };
        Self { sandbox, process, http: address("http://"), postgres: address("postgresql://") }
    }

    pub fn curl(&self, route: &str, flags: &[&str]) -> (u16, String) {
        let said = outcome(
            self.sandbox
                .program("curl")
                .args(["-sS", "-w", "%{http_code}", &format!("http://{}{route}", self.http)])
                .args(flags),
        )
        .stdout;
        let (body, status) = said.split_at(said.len() - 3);
        (status.parse().unwrap(), body.to_owned())
    }

    pub fn ask(&self, route: &str, flags: &[&str]) -> (u16, String) {
        self.curl(route, &[flags, &["-H", &format!("Authorization: Bearer {TOKEN}")]].concat())
    }

    /// The answer to a request that must succeed.
    #[track_caller]
    pub fn json(&self, route: &str) -> Value {
        let (status, body) = self.ask(route, &[]);
        assert_eq!(status, 200, "{route}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    pub fn sql(&self, query: &str) -> (u16, String) {
        self.ask("/api/sql", &["--data-binary", query])
    }

    pub fn upload(&self, name: &str, work: i64) -> (u16, String) {
        barrier_trace(self.sandbox, name, [work, 300]);
        self.ask(
            "/api/runs?wait",
            &["-F", &format!("file=@{name}.prv"), "-F", &format!("file=@{name}.pcf"), "-F", "label=app=up"],
        )
    }

    pub fn psql(&self, password: &str, commands: &[&str]) -> String {
        let mut psql = self.sandbox.program("psql");
        psql.args(["-XAt", &format!("postgresql://anyone:{password}@{}/lake", self.postgres)])
            .args(commands.iter().flat_map(|command| ["-c", command]));
        let ended = outcome(&mut psql);
        ended.stdout + &ended.stderr
    }
}

//! A real S3 server on loopback.

use std::process::Stdio;

use crate::support::*;

pub const SECRET: &str = "not-to-be-printed";

pub fn with_bucket() -> Option<(Sandbox, Background)> {
    has_tool("minio").then_some(())?;
    let (mut sandbox, port) = (Sandbox::new(), free_port());
    std::fs::create_dir_all(sandbox.path("minio/bucket")).unwrap();
    let mut minio = sandbox.program("minio");
    minio
        .args(["server", "minio", "--quiet", "--address", &format!("127.0.0.1:{port}")])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    minio.envs(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"].map(|name| (name, "off")));
    let server = Background(minio.env("MINIO_ROOT_USER", "tester").env("MINIO_ROOT_PASSWORD", SECRET).spawn().unwrap());
    sandbox.lake = "s3://bucket/the lake".to_owned();
    sandbox.environment = keys(port, SECRET);
    eventually(|| sandbox.run(&["runs"]).stderr.contains("there is no lake").then_some(()));
    Some((sandbox, server))
}

pub fn keys(port: u16, secret: &str) -> Vec<(&'static str, String)> {
    vec![
        ("AWS_ENDPOINT", format!("http://127.0.0.1:{port}")),
        ("AWS_ACCESS_KEY_ID", "tester".into()),
        ("AWS_SECRET_ACCESS_KEY", secret.into()),
    ]
}

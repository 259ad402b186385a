//! Which credentials are chosen. No client is built, so nothing can be sent.

use object_store::aws::AmazonS3ConfigKey as Key;
use tempfile::TempDir;

use super::environment::Environment;
use super::{amazon, google};

/// A home folder with these files, and the environment of its user.
fn user(files: &[(&str, &str)], variables: &[(&str, &str)]) -> (TempDir, Environment) {
    let home = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let all = variables.iter().copied().chain([("HOME", home.path().to_str().unwrap())]);
    let environment = Environment::new(all.map(|(name, value)| (name.to_owned(), value.to_owned())));
    (home, environment)
}

/// The settings that have a value, joined by spaces: key, secret, token, role, region and endpoint.
fn aws(credentials: &str, config: &str, variables: &[(&str, &str)]) -> Result<String, String> {
    let (_home, environment) = user(&[(".aws/credentials", credentials), (".aws/config", config)], variables);
    let builder = amazon::builder(&environment)?;
    let keys = [Key::AccessKeyId, Key::SecretAccessKey, Key::Token, Key::RoleArn, Key::Region, Key::Endpoint];
    Ok(keys.iter().filter_map(|key| builder.get_config_value(key)).collect::<Vec<_>>().join(" "))
}

const KEYS: &str = "aws_access_key_id = id\naws_secret_access_key = s/e+c=\n";

#[test]
fn files_are_read_as_the_aws_tools_read_them() {
    let shouted = "\u{feff}[default]\r\nAWS_ACCESS_KEY_ID=id\r\nAWS_SECRET_ACCESS_KEY=s/e+c=\r\n";
    assert_eq!(aws(shouted, "", &[]).unwrap(), "id s/e+c=");
    assert_eq!(aws("", &format!("[profile default]\n{KEYS}Region = north\n"), &[]).unwrap(), "id s/e+c= north");
    let quoted = format!("[profile \"my site\"]\n{KEYS}");
    assert_eq!(aws("", &quoted, &[("AWS_DEFAULT_PROFILE", "my site")]).unwrap(), "id s/e+c=");
    let services = "[default]\nservices = own\n[services own]\nsts =\n  endpoint_url = a\ns3 =\n  endpoint_url = b\n";
    assert_eq!(aws(&format!("[default]\n{KEYS}"), services, &[]).unwrap(), "id s/e+c= b");
}

#[test]
fn an_empty_variable_is_unset() {
    let empty = ["AWS_REGION", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_ENDPOINT_URL"];
    let chosen = aws(&format!("[default]\n{KEYS}"), "[default]\nregion = north\n", &empty.map(|name| (name, "")));
    assert_eq!(chosen.unwrap(), "id s/e+c= north");
}

#[test]
fn keys_and_token_come_from_one_source() {
    let own = [("AWS_ACCESS_KEY_ID", "own"), ("AWS_SECRET_ACCESS_KEY", "secret")];
    assert_eq!(aws(&format!("[default]\n{KEYS}aws_session_token = t\n"), "", &own).unwrap(), "own secret");
    assert_eq!(aws(&format!("[default]\n{KEYS}"), "", &[("AWS_SESSION_TOKEN", "stale")]).unwrap(), "id s/e+c=");
}

#[test]
fn a_profile_may_name_a_web_identity() {
    assert_eq!(aws("", "[default]\nrole_arn = role\nweb_identity_token_file = /t\n", &[]).unwrap(), "role");
}

#[test]
fn sources_that_are_not_followed_are_named_with_the_way_round() {
    let cases = [
        ("sso_session = firm", "SSO"),
        ("sso_start_url = https://example.org", "SSO"),
        (&format!("role_arn = role\nsource_profile = ci\n{KEYS}"), "an assumed role"),
        ("credential_process = vault", "a credential process"),
    ];
    for (settings, source) in cases {
        let advice = aws("", &format!("[profile ci]\n{settings}\n"), &[("AWS_PROFILE", "ci")]).unwrap_err();
        assert!(advice.contains(source), "{advice}");
        assert!(advice.contains("aws configure export-credentials --profile ci --format env"), "{advice}");
    }
}

#[test]
fn without_credentials_there_is_no_client() {
    assert!(aws("", "", &[]).unwrap_err().starts_with("no credentials"));
    assert!(aws("", "", &[("AWS_ACCESS_KEY_ID", "half")]).unwrap_err().starts_with("no credentials"));
    assert!(aws("", "", &[("AWS_PROFILE", "typo")]).unwrap_err().contains("profile \"typo\" is in neither"));
    let (_home, environment) = user(&[], &[("GOOGLE_APPLICATION_CREDENTIALS", "")]);
    assert!(google::builder(&environment).unwrap_err().starts_with("no credentials"));
}

#[test]
fn a_google_external_account_needs_an_access_token() {
    let login = [(".config/gcloud/application_default_credentials.json", r#"{"type": "external_account"}"#)];
    let (_home, environment) = user(&login, &[]);
    let advice = google::builder(&environment).unwrap_err();
    assert!(advice.contains("external_account") && advice.contains("GOOGLE_OAUTH_ACCESS_TOKEN"), "{advice}");
    let (_home, environment) = user(&login, &[("GOOGLE_OAUTH_ACCESS_TOKEN", "bearer")]);
    assert_eq!(google::secrets(&google::builder(&environment).unwrap(), &environment), ["bearer"]);
}

//! Builds every cloud client.
//!
//! Left without credentials, object_store asks the cloud's instance-metadata address, even with a custom endpoint.
//! So the source is chosen here, and having none is an error before any request is made.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as S3};
use object_store::azure::{AzureConfigKey as Azure, MicrosoftAzureBuilder};
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey as Google};
use object_store::{ClientConfigKey, ObjectStore, RetryConfig, StaticCredentialProvider};

const CHOICE: &str = "POPLAKE_CREDENTIALS";
const CONNECT_TIMEOUT: &str = "3s";

pub struct Client {
    pub store: Arc<dyn ObjectStore>,
    /// Texts to keep out of messages.
    pub secrets: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fallback {
    None,
    Anonymous,
    Instance,
}

/// Only builds the client: nothing is sent.
pub fn client(scheme: &str, bucket: &str) -> Result<Client, String> {
    let fallback = match variable(CHOICE).as_deref() {
        None => Fallback::None,
        Some("anonymous") => Fallback::Anonymous,
        Some("instance") => Fallback::Instance,
        Some(_) => return Err(format!("{CHOICE} must be `anonymous` or `instance`")),
    };
    let retry = RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(8), ..RetryConfig::default() };
    match scheme {
        "s3" => amazon(bucket, fallback, retry),
        "gs" => google(bucket, fallback, retry),
        "az" => azure(bucket, fallback, retry),
        _ => Err(format!("{scheme}:// is not supported; use a folder, s3://, gs:// or az://")),
    }
}

fn amazon(bucket: &str, fallback: Fallback, retry: RetryConfig) -> Result<Client, String> {
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
    let has = |builder: &AmazonS3Builder, key| builder.get_config_value(&key).is_some_and(|value| !value.is_empty());
    let has_web_identity = has(&builder, S3::WebIdentityTokenFile) && has(&builder, S3::RoleArn);
    let mut from_profile = vec![(S3::Region, "region"), (S3::Endpoint, "endpoint_url")];
    if !has(&builder, S3::AccessKeyId) && !has_web_identity {
        from_profile.extend([
            (S3::AccessKeyId, "aws_access_key_id"),
            (S3::SecretAccessKey, "aws_secret_access_key"),
            (S3::Token, "aws_session_token"),
        ]);
    }
    for (key, name) in from_profile {
        if !has(&builder, key)
            && let Some(value) = profile_value(name)
        {
            builder = builder.with_config(key, value);
        }
    }
    if fallback == Fallback::Anonymous {
        builder = builder.with_access_key_id("").with_secret_access_key("").with_skip_signature(true);
    } else if !(has(&builder, S3::AccessKeyId) && has(&builder, S3::SecretAccessKey)
        || has_web_identity
        || fallback == Fallback::Instance)
    {
        return Err(missing(
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a profile in ~/.aws/credentials, or a web identity",
        ));
    }
    let secrets = [S3::AccessKeyId, S3::SecretAccessKey, S3::Token]
        .iter()
        .filter_map(|key| builder.get_config_value(key))
        .collect();
    let is_plain =
        [builder.get_config_value(&S3::Endpoint), variable("AWS_ENDPOINT_URL_S3")].into_iter().any(is_plain_http);
    let builder =
        builder.with_allow_http(is_plain).with_config(S3::Client(ClientConfigKey::ConnectTimeout), CONNECT_TIMEOUT);
    Ok(Client { store: Arc::new(builder.build().map_err(|cause| cause.to_string())?), secrets })
}

fn google(bucket: &str, fallback: Fallback, retry: RetryConfig) -> Result<Client, String> {
    let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket).with_retry(retry);
    let sources = [Google::ServiceAccount, Google::ServiceAccountKey, Google::ApplicationCredentials];
    let login = home()
        .map(|home| home.join(".config/gcloud/application_default_credentials.json"))
        .filter(|path| path.exists());
    if fallback == Fallback::Anonymous {
        let none = StaticCredentialProvider::new(GcpCredential { bearer: String::new() });
        builder = builder.with_credentials(Arc::new(none)).with_skip_signature(true);
    } else if sources.iter().all(|key| builder.get_config_value(key).is_none()) {
        match login {
            Some(path) => builder = builder.with_application_credentials(path.to_string_lossy()),
            None if fallback == Fallback::Instance => {}
            None => return Err(missing("GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_SERVICE_ACCOUNT")),
        }
    }
    let secrets = builder.get_config_value(&Google::ServiceAccountKey).into_iter().collect();
    let builder = builder.with_config(Google::Client(ClientConfigKey::ConnectTimeout), CONNECT_TIMEOUT);
    Ok(Client { store: Arc::new(builder.build().map_err(|cause| cause.to_string())?), secrets })
}

fn azure(container: &str, fallback: Fallback, retry: RetryConfig) -> Result<Client, String> {
    let mut builder = MicrosoftAzureBuilder::from_env().with_container_name(container).with_retry(retry);
    let has = |key| builder.get_config_value(&key).is_some();
    let has_application =
        has(Azure::ClientId) && has(Azure::AuthorityId) && (has(Azure::ClientSecret) || has(Azure::FederatedTokenFile));
    let uses_cli = builder.get_config_value(&Azure::UseAzureCli).as_deref() == Some("true");
    if fallback == Fallback::Anonymous {
        builder = builder.with_bearer_token_authorization("").with_skip_signature(true);
    } else if !(has(Azure::AccessKey)
        || has(Azure::SasKey)
        || has(Azure::Token)
        || has_application
        || uses_cli
        || fallback == Fallback::Instance)
    {
        return Err(missing(
            "AZURE_STORAGE_ACCOUNT_NAME with AZURE_STORAGE_ACCOUNT_KEY, a SAS token or a service principal",
        ));
    }
    let secrets = [Azure::AccessKey, Azure::SasKey, Azure::Token, Azure::ClientSecret]
        .iter()
        .filter_map(|key| builder.get_config_value(key))
        .collect();
    let is_plain = is_plain_http(builder.get_config_value(&Azure::Endpoint));
    let builder =
        builder.with_allow_http(is_plain).with_config(Azure::Client(ClientConfigKey::ConnectTimeout), CONNECT_TIMEOUT);
    Ok(Client { store: Arc::new(builder.build().map_err(|cause| cause.to_string())?), secrets })
}

/// A setting of the AWS profile in use, from the credentials file or else the config file.
fn profile_value(name: &str) -> Option<String> {
    let profile = variable("AWS_PROFILE").unwrap_or_else(|| "default".to_owned());
    let in_config = if profile == "default" { profile.clone() } else { format!("profile {profile}") };
    let files =
        [("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", profile), ("AWS_CONFIG_FILE", ".aws/config", in_config)];
    files.into_iter().find_map(|(named_by, usual, section)| {
        let path = variable(named_by).map(PathBuf::from).or_else(|| Some(home()?.join(usual)))?;
        ini::Ini::load_from_file_noescape(path).ok()?.get_from(Some(section), name).map(str::to_owned)
    })
}

fn missing(sources: &str) -> String {
    format!("no credentials: provide {sources}, or set {CHOICE} to `anonymous` or `instance`")
}

fn is_plain_http(endpoint: Option<String>) -> bool {
    endpoint.is_some_and(|endpoint| endpoint.starts_with("http://"))
}

fn home() -> Option<PathBuf> {
    variable("HOME").map(PathBuf::from)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

//! Google Cloud Storage.

use std::path::Path;
use std::sync::Arc;

use object_store::StaticCredentialProvider;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey as Key};

use super::environment::{Environment, Fallback, no_credentials};

const ACCESS_TOKEN: &str = "GOOGLE_OAUTH_ACCESS_TOKEN";
/// The types of credentials file that object_store reads.
const SUPPORTED_TYPES: [&str; 2] = ["service_account", "authorized_user"];

pub fn builder(environment: &Environment) -> Result<GoogleCloudStorageBuilder, String> {
    let account = environment.get("SERVICE_ACCOUNT").map(|path| (Key::ServiceAccount, path));
    let settings = account.into_iter().chain(environment.settings("GOOGLE_"));
    let builder =
        settings.fold(GoogleCloudStorageBuilder::new(), |builder, (key, value)| builder.with_config(key, value));

    let fallback = environment.fallback()?;
    if fallback == Fallback::Anonymous {
        return Ok(with_token(builder, "").with_skip_signature(true));
    }
    if let Some(token) = environment.get(ACCESS_TOKEN) {
        return Ok(with_token(builder, token));
    }
    if builder.get_config_value(&Key::ServiceAccountKey).is_some() {
        return Ok(builder);
    }
    let named_file =
        [Key::ServiceAccount, Key::ApplicationCredentials].iter().find_map(|key| builder.get_config_value(key));
    if let Some(path) = named_file {
        return check_type(path.as_ref()).map(|()| builder);
    }
    let login = environment.file("CLOUDSDK_CONFIG", "~/.config/gcloud");
    match login.map(|folder| folder.join("application_default_credentials.json")).filter(|path| path.exists()) {
        Some(path) => check_type(&path).map(|()| builder.with_application_credentials(path.to_string_lossy())),
        None if fallback == Fallback::Instance => Ok(builder),
        None => {
            Err(no_credentials(&format!("GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_SERVICE_ACCOUNT or {ACCESS_TOKEN}")))
        }
    }
}

pub fn secrets(builder: &GoogleCloudStorageBuilder, environment: &Environment) -> Vec<String> {
    let token = environment.get(ACCESS_TOKEN).map(str::to_owned);
    builder.get_config_value(&Key::ServiceAccountKey).into_iter().chain(token).collect()
}

fn with_token(builder: GoogleCloudStorageBuilder, token: &str) -> GoogleCloudStorageBuilder {
    builder.with_credentials(Arc::new(StaticCredentialProvider::new(GcpCredential { bearer: token.to_owned() })))
}

/// Any other fault of the file is left to object_store, which names it.
fn check_type(path: &Path) -> Result<(), String> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let document: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    match document["type"].as_str() {
        Some(kind) if !SUPPORTED_TYPES.contains(&kind) => Err(format!(
            "{} holds credentials of the type {kind}, which poplake does not follow; \
             first run: export {ACCESS_TOKEN}=$(gcloud auth application-default print-access-token)",
            path.display()
        )),
        _ => Ok(()),
    }
}

//! Azure Blob Storage.

use object_store::azure::{AzureConfigKey as Key, MicrosoftAzureBuilder};

use super::environment::{Environment, Fallback, is_plain_http, no_credentials};

pub fn builder(environment: &Environment) -> Result<MicrosoftAzureBuilder, String> {
    let identity = environment.get("IDENTITY_ENDPOINT").map(|url| (Key::MsiEndpoint, url));
    let settings = environment.settings("AZURE_").chain(identity);
    let builder = settings.fold(MicrosoftAzureBuilder::new(), |builder, (key, value)| builder.with_config(key, value));
    let is_plain = is_plain_http(builder.get_config_value(&Key::Endpoint));
    let builder = builder.with_allow_http(is_plain);
    match environment.fallback()? {
        Fallback::Anonymous => Ok(builder.with_bearer_token_authorization("").with_skip_signature(true)),
        Fallback::None if !has_credentials(&builder) => Err(no_credentials(
            "AZURE_STORAGE_ACCOUNT_NAME with AZURE_STORAGE_ACCOUNT_KEY, a SAS token or a service principal",
        )),
        _ => Ok(builder),
    }
}

pub fn secrets(builder: &MicrosoftAzureBuilder) -> Vec<String> {
    let keys = [Key::AccessKey, Key::SasKey, Key::Token, Key::ClientSecret];
    keys.iter().filter_map(|key| builder.get_config_value(key)).collect()
}

fn has_credentials(builder: &MicrosoftAzureBuilder) -> bool {
    let has = |key| builder.get_config_value(&key).is_some();
    let has_application =
        has(Key::ClientId) && has(Key::AuthorityId) && (has(Key::ClientSecret) || has(Key::FederatedTokenFile));
    let uses_cli = builder.get_config_value(&Key::UseAzureCli).as_deref() == Some("true");
    has(Key::AccessKey) || has(Key::SasKey) || has(Key::Token) || has_application || uses_cli
}

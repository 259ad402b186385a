//! S3 and its clones.

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};

use super::aws_profile::{Profile, Section};
use super::environment::{Environment, Fallback, is_plain_http, no_credentials};

/// They belong together, so all come from one source.
const KEYS: [Key; 3] = [Key::AccessKeyId, Key::SecretAccessKey, Key::Token];

/// Settings of a profile by which AWS's tools fetch credentials and poplake does not, with what the user calls them.
const INDIRECT_SOURCES: [(&str, &str); 4] = [
    ("role_arn", "an assumed role"),
    ("sso_session", "SSO"),
    ("sso_start_url", "SSO"),
    ("credential_process", "a credential process"),
];

type Settings<'a> = Vec<(Key, &'a str)>;

pub fn builder(environment: &Environment) -> Result<AmazonS3Builder, String> {
    let profile = Profile::load(environment);
    let (keys, others): (Settings, Settings) = environment.settings("AWS_").partition(|(key, _)| KEYS.contains(key));
    let mut builder = configured(AmazonS3Builder::new(), others);
    for (key, value) in [(Key::Region, profile.get("region")), (Key::Endpoint, profile.endpoint())] {
        if let Some(value) = value.filter(|_| !has(&builder, key)) {
            builder = builder.with_config(key, value);
        }
    }
    let is_plain = [Key::Endpoint, Key::S3Endpoint].iter().any(|key| is_plain_http(builder.get_config_value(key)));
    builder = builder.with_allow_http(is_plain);

    let fallback = environment.fallback()?;
    if fallback == Fallback::Anonymous {
        return Ok(builder.with_access_key_id("").with_secret_access_key("").with_skip_signature(true));
    }
    if are_complete(&keys) {
        return Ok(configured(builder, keys));
    }
    if has(&builder, Key::WebIdentityTokenFile) && has(&builder, Key::RoleArn) {
        return Ok(builder);
    }
    match credentials_of(&profile) {
        Ok(credentials) => Ok(configured(builder, credentials)),
        Err(_) if fallback == Fallback::Instance => Ok(builder),
        Err(advice) => Err(advice),
    }
}

pub fn secrets(builder: &AmazonS3Builder) -> Vec<String> {
    KEYS.iter().filter_map(|key| builder.get_config_value(key)).collect()
}

fn credentials_of(profile: &Profile) -> Result<Settings<'_>, String> {
    let role = profile.get("role_arn");
    if let Some((role, token_file)) = role.zip(profile.get("web_identity_token_file")) {
        let mut identity = vec![(Key::RoleArn, role), (Key::WebIdentityTokenFile, token_file)];
        identity.extend(profile.get("role_session_name").map(|name| (Key::RoleSessionName, name)));
        return Ok(identity);
    }
    // Keys beside a role are only for assuming it.
    if let Some(keys) = profile.sections.iter().map(keys_in).find(|keys| are_complete(keys) && role.is_none()) {
        return Ok(keys);
    }
    if let Some((setting, source)) = INDIRECT_SOURCES.iter().find(|(setting, _)| profile.get(setting).is_some()) {
        let name = &profile.name;
        return Err(format!(
            "the AWS profile {name:?} gets its credentials from {source} ({setting}), which poplake does not follow; \
             first run: eval \"$(aws configure export-credentials --profile {name} --format env)\""
        ));
    }
    let advice = no_credentials(
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a profile in ~/.aws/credentials, or a web identity",
    );
    Err(match &profile.complaint {
        Some(complaint) => format!("{complaint}; {advice}"),
        None => advice,
    })
}

fn keys_in(section: &Section) -> Settings<'_> {
    let names = [
        (Key::AccessKeyId, "aws_access_key_id"),
        (Key::SecretAccessKey, "aws_secret_access_key"),
        (Key::Token, "aws_security_token"),
        (Key::Token, "aws_session_token"),
    ];
    names.into_iter().filter_map(|(key, name)| Some((key, section.get(name)?.as_str()))).collect()
}

fn are_complete(keys: &[(Key, &str)]) -> bool {
    [Key::AccessKeyId, Key::SecretAccessKey].iter().all(|needed| keys.iter().any(|(key, _)| key == needed))
}

fn configured(builder: AmazonS3Builder, settings: Settings) -> AmazonS3Builder {
    settings.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value))
}

fn has(builder: &AmazonS3Builder, key: Key) -> bool {
    builder.get_config_value(&key).is_some()
}

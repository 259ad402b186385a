//! The AWS profile in use, read as AWS's own tools read it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ini::Ini;

use super::environment::Environment;

/// One section of one file, with its keys in lower case.
pub type Section = BTreeMap<String, String>;

pub struct Profile {
    pub name: String,
    /// From the credentials file, then from the config file.
    pub sections: Vec<Section>,
    /// The S3 endpoint in the `[services]` section that the profile names.
    service_endpoint: Option<String>,
    /// Why the profile may be incomplete. That matters only if nothing else gives credentials.
    pub complaint: Option<String>,
}

impl Profile {
    pub fn load(environment: &Environment) -> Self {
        let chosen = environment.get("AWS_PROFILE").or(environment.get("AWS_DEFAULT_PROFILE"));
        let name = chosen.unwrap_or("default");
        let mut profile = Self { name: name.to_owned(), sections: Vec::new(), service_endpoint: None, complaint: None };
        let credentials = profile.read(environment.file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"));
        let config = profile.read(environment.file("AWS_CONFIG_FILE", "~/.aws/config"));

        profile.sections.extend(sections(&credentials, |heading| heading == name).map(lower_case));
        let is_own =
            |heading: &str| named(heading, "profile") == Some(name) || (heading, name) == ("default", "default");
        profile.sections.extend(sections(&config, is_own).map(lower_case));
        profile.service_endpoint = profile.get("services").and_then(|services| s3_endpoint(&config, services));
        if chosen.is_some() && profile.sections.is_empty() {
            let absent = format!("the AWS profile {name:?} is in neither the credentials file nor the config file");
            profile.complaint.get_or_insert(absent);
        }
        profile
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.sections.iter().find_map(|section| section.get(key)).map(String::as_str)
    }

    pub fn endpoint(&self) -> Option<&str> {
        self.service_endpoint.as_deref().or(self.get("endpoint_url"))
    }

    fn read(&mut self, path: Option<PathBuf>) -> Ini {
        let Some(path) = path.filter(|path| path.exists()) else { return Ini::new() };
        Ini::load_from_file_noescape(&path).unwrap_or_else(|cause| {
            self.complaint.get_or_insert(format!("{} cannot be read: {cause}", path.display()));
            Ini::new()
        })
    }
}

fn sections(file: &Ini, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &ini::Properties> {
    file.iter().filter(move |(heading, _)| heading.is_some_and(&is_wanted)).map(|(_, properties)| properties)
}

/// The name in a heading such as `profile nightly` or `profile "my site"`.
fn named<'a>(heading: &'a str, kind: &str) -> Option<&'a str> {
    let (own_kind, name) = heading.trim().split_once(char::is_whitespace)?;
    (own_kind == kind).then(|| name.trim().trim_matches(['"', '\'']))
}

fn lower_case(properties: &ini::Properties) -> Section {
    let filled = properties.iter().filter(|(_, value)| !value.is_empty());
    filled.map(|(key, value)| (key.to_ascii_lowercase(), value.to_owned())).collect()
}

/// Such a section has each service as a key without a value, followed by that service's settings.
fn s3_endpoint(config: &Ini, services: &str) -> Option<String> {
    let section = sections(config, |heading| named(heading, "services") == Some(services)).next()?;
    let after_s3 = section.iter().skip_while(|(key, _)| !key.eq_ignore_ascii_case("s3")).skip(1);
    let mut settings = after_s3.take_while(|(_, value)| !value.is_empty());
    settings.find(|(key, _)| key.eq_ignore_ascii_case("endpoint_url")).map(|(_, url)| url.to_owned())
}

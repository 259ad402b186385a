//! Builds every cloud client.
//!
//! Left without credentials, object_store asks the cloud's instance-metadata address, even with a custom endpoint.
//! So the source is chosen here, and having none is an error before any request is made.

mod amazon;
mod aws_profile;
mod azure;
mod environment;
mod google;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use object_store::ObjectStore;

use super::patience::{Connector, resumption};
use super::secrets::Secrets;
pub use environment::Environment;

pub struct Client {
    pub store: Arc<dyn ObjectStore>,
    pub secrets: Secrets,
}

/// Only builds the client: nothing is sent. The error is advice for the user.
pub fn client(scheme: &str, bucket: &str, environment: &Environment) -> Result<Client, String> {
    let connector = Connector(environment.patience()?);
    match scheme {
        "s3" => {
            let builder = amazon::builder(environment)?.with_bucket_name(bucket);
            let secrets = amazon::secrets(&builder);
            boxed(builder.with_http_connector(connector).with_retry(resumption()).build(), secrets)
        }
        "gs" => {
            let builder = google::builder(environment)?.with_bucket_name(bucket);
            let secrets = google::secrets(&builder, environment);
            boxed(builder.with_http_connector(connector).with_retry(resumption()).build(), secrets)
        }
        "az" => {
            let builder = azure::builder(environment)?.with_container_name(bucket);
            let secrets = azure::secrets(&builder);
            boxed(builder.with_http_connector(connector).with_retry(resumption()).build(), secrets)
        }
        _ => Err(format!("{scheme}:// is not supported; use a folder, s3://, gs:// or az://")),
    }
}

fn boxed(built: object_store::Result<impl ObjectStore>, secrets: Vec<String>) -> Result<Client, String> {
    let secrets = Secrets::new(secrets);
    match built {
        Ok(store) => Ok(Client { store: Arc::new(store), secrets }),
        Err(cause) => Err(secrets.redact(&cause.to_string())),
    }
}

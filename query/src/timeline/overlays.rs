//! What is drawn across the lanes.

use std::ops::RangeInclusive;

use poplake_results::timeline::Picture;
use serde::de::DeserializeOwned;

use super::request::Overlay;
use crate::Result;
use crate::engine::Session;

/// More would hide the picture.
const MOST_MARKS: usize = 2000;

pub const ARROWS: &str = "SELECT sender_task, sender_thread, send_ns, receiver_task, receiver_thread, receive_ns, bytes, tag \
    FROM messages WHERE sender_app = 1 AND receiver_app = 1";

pub async fn add(session: &Session, picture: &mut Picture, overlay: Overlay, tasks: RangeInclusive<u32>) -> Result<()> {
    let Picture { from_ns, to_ns, .. } = *picture;
    let shown = format!("BETWEEN {} AND {}", tasks.start(), tasks.end());
    let in_sight = format!("end_ns > {from_ns} AND start_ns < {to_ns}");
    match overlay {
        Overlay::Messages => {
            let sql = format!(
                "{ARROWS} AND receive_ns >= {from_ns} AND send_ns < {to_ns} \
                AND (sender_task {shown} OR receiver_task {shown})"
            );
            picture.messages = if_few(session, &sql).await?;
        }
        Overlay::CriticalPath => {
            let sql = format!("SELECT task, start_ns, end_ns FROM critical_path WHERE {in_sight} AND task {shown}");
            picture.critical_path = if_few(session, &sql).await?;
        }
        Overlay::Iterations => {
            let sql = format!("SELECT iteration, start_ns, end_ns FROM iterations WHERE {in_sight}");
            picture.iterations = if_few(session, &sql).await?;
        }
    }
    Ok(())
}

async fn if_few<T: DeserializeOwned>(session: &Session, sql: &str) -> Result<Option<Vec<T>>> {
    let marks = session.rows(&format!("{sql} LIMIT {}", MOST_MARKS + 1)).await?;
    Ok((marks.len() <= MOST_MARKS).then_some(marks))
}

//! Finds devices whose clocks disagree with their hosts'.

use poplake_model::{Message, Role, Thread};

use super::signs::{EarlyEffects, Signs};

/// Notes the launches and copies that arrive before they leave.
pub fn check_links(messages: &[Message], threads: &[Thread], signs: &mut Signs) {
    for message in messages.iter().filter(|message| message.receive_ns < message.send_ns) {
        let lead_ns = message.send_ns - message.receive_ns;
        let (stream, behind_ns, ahead_ns) =
            match [message.sender, message.receiver].map(|row| threads[row as usize].role) {
                [Role::Host, Role::Stream] => (message.receiver, lead_ns, 0),
                [Role::Stream, Role::Host] => (message.sender, 0, lead_ns),
                _ => continue,
            };
        signs.early_effects.entry(stream).or_default().add(EarlyEffects { count: 1, behind_ns, ahead_ns });
    }
}

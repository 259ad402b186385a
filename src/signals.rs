//! The signals that ask the process to end.

use tokio::signal::unix::{SignalKind, signal};

/// Completes at Ctrl-C, or as [`termination`] does.
pub async fn stop() {
    tokio::select! {
        () = arrival(SignalKind::interrupt()) => {}
        () = termination() => {}
    }
}

/// Completes at SIGTERM, or when the terminal hangs up.
pub async fn termination() {
    tokio::select! {
        () = arrival(SignalKind::terminate()) => {}
        // A handler would undo `nohup`.
        () = arrival(SignalKind::hangup()), if !is_ignored(libc::SIGHUP) => {}
    }
}

async fn arrival(kind: SignalKind) {
    match signal(kind) {
        Ok(mut signals) => drop(signals.recv().await),
        Err(_) => std::future::pending().await,
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with a null action the call only fills in the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

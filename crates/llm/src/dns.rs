//! Name lookups that can be abandoned.
//!
//! `getaddrinfo` cannot be interrupted, so it runs on a thread of its own. PostgreSQL's signal
//! handlers must run on the main thread only, so that thread is born with every signal blocked.

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use std::mem::MaybeUninit;
use std::net::ToSocketAddrs;
use std::{io, ptr, thread};
use tokio::sync::oneshot;

pub(crate) struct Resolver;

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let (sender, receiver) = oneshot::channel();
            spawn_without_signals(move || drop(sender.send((name.as_str(), 0).to_socket_addrs())))?;
            Ok(Box::new(receiver.await??) as Addrs)
        })
    }
}

fn spawn_without_signals(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is written by the call before the one that reads it.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let spawned = thread::Builder::new().spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        spawned.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks_cancel() -> bool {
        let mut mask = MaybeUninit::uninit();
        // SAFETY: the first call fills the set.
        unsafe {
            libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), mask.as_mut_ptr());
            libc::sigismember(mask.as_ptr(), libc::SIGINT) == 1
        }
    }

    #[test]
    fn only_the_new_thread_blocks_signals() {
        let (sender, receiver) = std::sync::mpsc::channel();
        spawn_without_signals(move || sender.send(blocks_cancel()).unwrap()).unwrap();
        assert!(receiver.recv().unwrap());
        assert!(!blocks_cancel());
    }
}

//! The standard input and output of a child process, as one stream whose reads time out.

#[cfg(any(not(unix), test))]
mod pipes;
#[cfg(unix)]
mod socket;

#[cfg(not(unix))]
pub(crate) use pipes::Link;
#[cfg(unix)]
pub(crate) use socket::Link;

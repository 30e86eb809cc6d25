//! The runtime and its services, on sockets of this machine.

mod authentication;
mod fail_stop;
mod files;
mod link_faults;
mod model;
mod proxy;
mod services;

use jeton_net::{Cluster, Mutex, Seat};
use std::time::Duration;
use tokio::task::JoinSet;

/// Long enough for a message to cross, where a test shows that something does not happen.
const MOMENT: Duration = Duration::from_millis(100);

/// Runs a test, which fails rather than hang.
fn run<T>(test: impl Future<Output = T>) -> T {
    let limited = async { tokio::time::timeout(Duration::from_secs(240), test).await };
    jeton_net::block_on(limited).unwrap().expect("the test hangs")
}

/// Whether `call` is still pending after a moment. It is then dropped.
async fn waits(call: impl Future) -> bool {
    tokio::time::timeout(MOMENT, call).await.is_err()
}

/// Seats for `algorithm` that take a silence of `seconds` for a loss.
fn seats<const N: usize>(algorithm: &str, seconds: f64) -> [Seat; N] {
    Cluster::loopback(algorithm, &[]).unwrap().map(|mut seat| {
        seat.cluster.timing.timeout = Duration::from_secs_f64(seconds);
        seat
    })
}

/// The results of one task for each of `items`, in order.
async fn each<I, T: Send + 'static, F: Future<Output = T> + Send + 'static, const N: usize>(
    items: [I; N],
    task: impl Fn(I) -> F,
) -> [T; N] {
    let numbered = |(index, future): (usize, F)| async move { (index, future.await) };
    let tasks: JoinSet<(usize, T)> =
        items.into_iter().map(task).enumerate().map(numbered).collect();
    let mut results = tasks.join_all().await;
    results.sort_by_key(|(index, _)| *index);
    let mut results = results.into_iter();
    std::array::from_fn(|_| results.next().unwrap().1)
}

async fn mutexes<const N: usize>(seats: [Seat; N]) -> [Mutex; N] {
    each(seats, Mutex::join).await.map(Result::unwrap)
}

/// The text of the error that `result` must be.
fn error<T>(result: Result<T, impl ToString>) -> String {
    result.err().expect("the call fails").to_string()
}

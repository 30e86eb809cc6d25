//! Three nodes take turns at a lock. Any algorithm for mutual exclusion will do.

use jeton_net::{Cluster, Mutex, Result, Seat};
use std::time::Duration;

async fn node(seat: Seat) -> Result<()> {
    let id = seat.id();
    let mutex = Mutex::join(seat).await?;
    for _ in 0..2 {
        let guard = mutex.lock().await?;
        println!("node {id} holds the lock, with fence {}", guard.fence());
        tokio::select! {
            () = tokio::time::sleep(Duration::from_millis(10)) => {} // the work
            failure = mutex.failure() => return Err(failure),
        }
    }
    // The others may still need this node to pass the token on.
    mutex.close().await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [one, two, three] = Cluster::loopback("naimi-trehel", &[])?;
    tokio::try_join!(node(one), node(two), node(three)).map(drop)
}

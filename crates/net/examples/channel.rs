//! Two producers fill a buffer of four cells, and wait for a slow consumer.

use jeton_net::{Cluster, Receiver, Result, Seat, Sender};
use std::time::Duration;

async fn produce(seat: Seat) -> Result<()> {
    let sender = Sender::<str>::join(seat).await?;
    for job in ["fetch", "build", "test", "ship"] {
        sender.send(job).await?;
    }
    sender.close().await
}

async fn consume(seat: Seat) -> Result<()> {
    let receiver = Receiver::<String>::join(seat).await?;
    while let Some((producer, job)) = receiver.recv().await? {
        println!("{job}, from node {producer}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    receiver.close().await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [first, second, third] = Cluster::loopback("static-credits", &[("buffer", "4")])?;
    tokio::try_join!(consume(first), produce(second), produce(third)).map(drop)
}

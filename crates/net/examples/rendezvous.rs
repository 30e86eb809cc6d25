//! A dispatcher hands each job to whichever worker is free.

use jeton_net::{Cluster, Error, Rendezvous, Result, Seat};

async fn dispatch(seat: Seat) -> Result<()> {
    let mut rendezvous = Rendezvous::join(seat).await?;
    for job in 1..=6 {
        let meeting = rendezvous.meet(&[2, 3], Some(job)).await?;
        println!("job {job} goes to node {}", meeting.partner);
    }
    rendezvous.close().await
}

async fn work(seat: Seat) -> Result<()> {
    let mut rendezvous = Rendezvous::<Option<u64>>::join(seat).await?;
    loop {
        match rendezvous.meet(&[1], None).await {
            Ok(meeting) => {
                let work = std::time::Duration::from_millis(meeting.received.unwrap_or(0));
                tokio::time::sleep(work).await;
            }
            Err(Error::Closed) => return rendezvous.close().await,
            Err(failure) => return Err(failure),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [one, two, three] = Cluster::loopback("rendezvous", &[])?;
    tokio::try_join!(dispatch(one), work(two), work(three)).map(drop)
}

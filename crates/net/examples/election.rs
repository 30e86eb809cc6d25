//! Five nodes on a ring elect a leader.
//!
//! Between machines, each process takes its seat with `Cluster::load("cluster.toml")?.seat(id)?`.

use jeton_net::{Cluster, Result, elect};
use tokio::task::JoinSet;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut nodes = JoinSet::new();
    for seat in Cluster::loopback::<5>("chang-roberts", &[])? {
        nodes.spawn(async move {
            let id = seat.id();
            println!("node {id} follows {}", elect(seat).await?);
            Ok(())
        });
    }
    nodes.join_all().await.into_iter().collect()
}

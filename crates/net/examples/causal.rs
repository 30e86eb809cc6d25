//! Node 3 never sees an answer before its question, though the two come by different links.

use jeton_net::{Causal, Cluster, Result, Seat};

async fn ask(seat: Seat) -> Result<()> {
    let (chat, question) = (Causal::join(seat).await?, "Lunch?".to_owned());
    chat.send(3, &question).await?;
    chat.send(2, &question).await?;
    chat.close().await
}

async fn answer(seat: Seat) -> Result<()> {
    let chat = Causal::<String>::join(seat).await?;
    chat.recv().await?;
    chat.send(3, &"Yes.".to_owned()).await?;
    chat.close().await
}

async fn listen(seat: Seat) -> Result<()> {
    let chat = Causal::<String>::join(seat).await?;
    while let Some((from, text)) = chat.recv().await? {
        println!("node {from}: {text}");
    }
    chat.close().await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [one, two, three] = Cluster::loopback("causal-matrix", &[])?;
    tokio::try_join!(ask(one), answer(two), listen(three)).map(drop)
}

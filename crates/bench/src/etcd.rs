//! Three etcd members on the loopback, and clients that write to their leader over gRPC.

use anyhow::{Context, Result, bail, ensure};
use h2::client::SendRequest;
use std::io::Write;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const MEMBERS: usize = 3;
const PATIENCE: Duration = Duration::from_secs(30);

/// The members, with etcd's default settings. They end when this is dropped.
pub struct Etcd {
    members: Vec<Child>,
    clients: Vec<SocketAddr>,
}

impl Etcd {
    /// The first line of `etcd --version`, if there is such a program.
    pub fn version() -> Option<String> {
        let output = Command::new("etcd").arg("--version").output().ok()?;
        String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned)
    }

    /// Starts them, with their data in `folder`.
    pub fn start(folder: &Path) -> Result<Self> {
        let free = (0..2 * MEMBERS).map(|_| TcpListener::bind("127.0.0.1:0"));
        let free = free.collect::<Result<Vec<_>, _>>()?.into_iter().map(|it| it.local_addr());
        let mut clients = free.collect::<Result<Vec<_>, _>>()?;
        let peers = clients.split_off(MEMBERS);
        let all = peers.iter().enumerate().map(|(member, peer)| format!("m{member}=http://{peer}"));
        let (all, mut etcd) = (Vec::from_iter(all).join(","), Self { members: vec![], clients });
        for (member, (client, peer)) in etcd.clients.iter().zip(peers).enumerate() {
            let words = format!(
                "--name m{member} --initial-cluster {all} \
                 --listen-client-urls http://{client} --advertise-client-urls http://{client} \
                 --listen-peer-urls http://{peer} --initial-advertise-peer-urls http://{peer}"
            );
            let mut command = Command::new("etcd");
            command.args(words.split(' ')).current_dir(folder);
            etcd.members.push(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        }
        Ok(etcd)
    }

    /// Writing to the leader saves etcd a hop.
    fn leader(&self) -> Result<SocketAddr> {
        let leads = |address: &SocketAddr| -> Result<bool> {
            let mut stream = TcpStream::connect(address)?;
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
            Ok(std::io::read_to_string(stream)?.contains("\netcd_server_is_leader 1"))
        };
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            if let Some(&leader) = self.clients.iter().find(|it| leads(it).unwrap_or(false)) {
                return Ok(leader);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        bail!("etcd has no leader after {PATIENCE:?}")
    }

    /// The puts acknowledged in a second, to so many `clients` that each wait for their last.
    /// They share one connection, which costs etcd the least.
    pub fn puts_per_second(&self, clients: u64, duration: Duration) -> Result<f64> {
        let leader = self.leader()?;
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let stream = tokio::net::TcpStream::connect(leader).await?;
            stream.set_nodelay(true)?;
            let (sender, connection) = h2::client::handshake(stream).await?;
            tokio::spawn(connection);
            let (started, mut tasks) = (Instant::now(), tokio::task::JoinSet::new());
            for client in 0..clients {
                let sender = sender.clone();
                tasks.spawn(async move {
                    let mut made = 0;
                    while started.elapsed() < duration {
                        put(sender.clone(), leader, client, made).await?;
                        made += 1;
                    }
                    anyhow::Ok(made)
                });
            }
            let made = tasks.join_all().await.into_iter().sum::<Result<u64>>()?;
            Ok(made as f64 / started.elapsed().as_secs_f64())
        })
    }
}

async fn put(
    sender: SendRequest<bytes::Bytes>,
    to: SocketAddr,
    key: u64,
    value: u64,
) -> Result<()> {
    // gRPC's frame of 20 bytes, which holds a `PutRequest`: its fields 1 and 2, of 8 bytes each.
    let body =
        [&[0, 0, 0, 0, 20, 0x0a, 8][..], &key.to_be_bytes(), &[0x12, 8], &value.to_be_bytes()];
    let request = http::Request::post(format!("http://{to}/etcdserverpb.KV/Put"))
        .header("content-type", "application/grpc")
        .header("te", "trailers");
    let (response, mut stream) = sender.ready().await?.send_request(request.body(())?, false)?;
    stream.send_data(body.concat().into(), true)?;
    let (head, mut reply) = response.await?.into_parts();
    while let Some(data) = reply.data().await {
        reply.flow_control().release_capacity(data?.len())?;
    }
    let trailers = reply.trailers().await?.unwrap_or(head.headers);
    let status = trailers.get("grpc-status").context("etcd's reply has no status")?;
    ensure!(status == "0", "etcd refuses a put: {trailers:?}");
    Ok(())
}

impl Drop for Etcd {
    fn drop(&mut self) {
        for member in &mut self.members {
            member.kill().and_then(|()| member.wait()).ok();
        }
    }
}

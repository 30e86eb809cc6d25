//! A proxy on each link, which can break it in the ways that networks do.

use jeton_net::Seat;
use std::sync::{Arc, Mutex};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

/// What a proxy does with bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weather {
    Clear,
    /// Holds them back.
    Paused,
    /// Loses them. A connection that has lost any carries no more, and says nothing.
    Cut,
    /// Changes one.
    Noisy,
}

pub struct Proxy {
    /// The positions of the node that listens and of the one that dials.
    pub ends: [usize; 2],
    weather: watch::Sender<Weather>,
    resets: watch::Sender<()>,
    /// The first bytes that the dialling node sent.
    pub overheard: Mutex<Vec<u8>>,
}

impl Proxy {
    /// Puts a proxy between every two `seats`.
    pub async fn between(seats: &mut [Seat]) -> Vec<Arc<Self>> {
        let mut proxies = Vec::new();
        for (later, seat) in seats.iter_mut().enumerate() {
            for (earlier, address) in seat.cluster.addresses[..later].iter_mut().enumerate() {
                let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
                let target = std::mem::replace(address, listener.local_addr().unwrap().to_string());
                let proxy = Arc::new(Self {
                    ends: [earlier, later],
                    weather: watch::Sender::new(Weather::Clear),
                    resets: watch::Sender::new(()),
                    overheard: Mutex::default(),
                });
                proxies.push(proxy.clone());
                tokio::spawn(async move {
                    while let Ok((caller, _)) = listener.accept().await {
                        tokio::spawn(proxy.clone().relay(caller, target.clone()));
                    }
                });
            }
        }
        proxies
    }

    pub fn set(&self, weather: Weather) {
        self.weather.send_replace(weather);
    }

    pub fn is_connected(&self) -> bool {
        self.resets.receiver_count() > 0
    }

    /// Resets its connections, with whatever bytes they hold.
    pub fn reset(&self) {
        self.resets.send_replace(());
    }

    async fn relay(self: Arc<Self>, mut caller: TcpStream, target: String) {
        let Ok(mut callee) = TcpStream::connect(target).await else { return };
        let mut resets = self.resets.subscribe();
        for stream in [&caller, &callee] {
            stream.set_nodelay(true).ok();
        }
        let ((from_caller, to_caller), (from_callee, to_callee)) = (caller.split(), callee.split());
        let copies = async {
            tokio::try_join!(
                self.copy(from_caller, to_callee, true),
                self.copy(from_callee, to_caller, false)
            )
        };
        if tokio::select! { _ = copies => false, _ = resets.changed() => true } {
            caller.set_zero_linger().and(callee.set_zero_linger()).ok();
        }
    }

    async fn copy(
        &self,
        mut from: ReadHalf<'_>,
        mut to: WriteHalf<'_>,
        overhears: bool,
    ) -> std::io::Result<()> {
        // Smaller than a large frame, so that faults also fall inside frames.
        let (mut buffer, mut changes) = ([0; 5000], self.weather.subscribe());
        loop {
            let length = from.read(&mut buffer).await?;
            let weather = *changes.wait_for(|&weather| weather != Weather::Paused).await.unwrap();
            match weather {
                Weather::Cut => return std::future::pending().await,
                _ if length == 0 => return to.shutdown().await,
                Weather::Noisy => buffer[length - 1] ^= 1,
                Weather::Clear | Weather::Paused => {}
            }
            if overhears
                && let Ok(mut overheard) = self.overheard.lock()
                && overheard.len() < 1 << 16
            {
                overheard.extend(&buffer[..length]);
            }
            to.write_all(&buffer[..length]).await?;
        }
    }
}

//! One TCP connection under the Noise protocol.

use crate::Key;
use snow::StatelessTransportState;
use std::io::{Error, ErrorKind, Result};
use std::sync::Arc;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};

/// Both ends prove that they hold the key, and each connection gets fresh keys of its own.
const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
/// Names the wire format. Ends that differ on it fail the handshake.
const PROLOGUE: &[u8] = b"jeton 2";
const SEAL: usize = 16;
/// An ephemeral public key and an authentication tag: the most that is read from an unknown caller.
const HANDSHAKE: usize = 32 + SEAL;
/// The most that Noise puts in one frame.
pub(super) const MAX_FRAME: usize = u16::MAX as usize - SEAL;

/// A connection whose other end holds the key.
pub(super) struct Secured {
    pub reader: Reader,
    pub writer: Writer,
}

pub(super) struct Reader {
    stream: BufReader<OwnedReadHalf>,
    keys: Arc<StatelessTransportState>,
    nonce: u64,
    sealed: Vec<u8>,
    plain: Vec<u8>,
}

pub(super) struct Writer {
    stream: OwnedWriteHalf,
    keys: Arc<StatelessTransportState>,
    nonce: u64,
    sealed: Vec<u8>,
}

impl Secured {
    /// Shakes hands on `stream`. The end that `dialled` speaks first.
    pub async fn new(mut stream: TcpStream, key: &Key, dialled: bool) -> Result<Self> {
        stream.set_nodelay(true)?;
        let mut noise = snow::Builder::new(PATTERN.parse().map_err(Error::other)?)
            .prologue(PROLOGUE)
            .and_then(|noise| noise.psk(0, &key.0))
            .and_then(if dialled {
                snow::Builder::build_initiator
            } else {
                snow::Builder::build_responder
            })
            .map_err(Error::other)?;
        let mut message = [0; HANDSHAKE];
        while !noise.is_handshake_finished() {
            if noise.is_my_turn() {
                noise.write_message(&[], &mut message).map_err(Error::other)?;
                stream.write_all(&message).await?;
            } else {
                stream.read_exact(&mut message).await.map_err(|cause| match cause.kind() {
                    ErrorKind::UnexpectedEof if dialled => {
                        Error::other("it hung up in the handshake, as it would with another key")
                    }
                    _ => hung_up(cause),
                })?;
                let proof = noise.read_message(&message, &mut []);
                proof.map_err(|_| Error::other("it does not hold the cluster's key"))?;
            }
        }
        let keys = Arc::new(noise.into_stateless_transport_mode().map_err(Error::other)?);
        let (read, write) = stream.into_split();
        let (stream, sealed, plain) = (BufReader::new(read), Vec::new(), Vec::new());
        Ok(Self {
            reader: Reader { stream, keys: keys.clone(), nonce: 0, sealed, plain },
            writer: Writer { stream: write, keys, nonce: 0, sealed: Vec::new() },
        })
    }
}

fn hung_up(cause: Error) -> Error {
    if cause.kind() == ErrorKind::UnexpectedEof { Error::other("it hung up") } else { cause }
}

impl Reader {
    /// The next frame. If this is cancelled, the connection must be given up.
    pub async fn receive(&mut self) -> Result<&[u8]> {
        let length = usize::from(self.stream.read_u16().await.map_err(hung_up)?);
        if self.sealed.len() < length {
            self.sealed.resize(length, 0);
            self.plain.resize(length, 0);
        }
        self.stream.read_exact(&mut self.sealed[..length]).await.map_err(hung_up)?;
        let opened = self.keys.read_message(self.nonce, &self.sealed[..length], &mut self.plain);
        self.nonce += 1;
        Ok(&self.plain[..opened.map_err(|_| Error::other("a frame was damaged on its way"))?])
    }
}

impl Writer {
    /// Sends a frame of at most [`MAX_FRAME`] bytes.
    pub async fn send(&mut self, frame: &[u8]) -> Result<()> {
        let length = frame.len() + SEAL;
        self.sealed.resize(2 + length, 0);
        let (prefix, body) = self.sealed.split_at_mut(2);
        prefix.copy_from_slice(&(length as u16).to_be_bytes());
        self.keys.write_message(self.nonce, frame, body).map_err(Error::other)?;
        self.nonce += 1;
        self.stream.write_all(&self.sealed).await
    }

    /// Tells the other end that nothing more comes.
    pub async fn finish(&mut self) -> Result<()> {
        self.stream.shutdown().await
    }
}

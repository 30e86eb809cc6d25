//! What the two ends of a new connection tell each other, once it is encrypted.

use super::noise::Secured;
use crate::Cluster;
use crate::cluster::Incarnation;
use blake2::{Blake2s256, Digest};
use jeton_core::Port;
use jeton_core::report::Conditions;
use jeton_core::trace::Header;
use serde::{Deserialize, Serialize};
use std::io;

/// What all nodes must agree on. Addresses are left out, since each may reach the others its own way.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Terms(Vec<(String, String)>);

impl Terms {
    pub fn new(cluster: &Cluster, service: &str) -> Self {
        let header = Header::new(&cluster.system, Conditions::default(), "");
        let digest = Blake2s256::digest(serde_json::to_vec(&header).expect("a header is JSON"));
        let terms = [
            ("release of Jeton", env!("CARGO_PKG_VERSION").to_owned()),
            ("algorithm", cluster.system.program.name()),
            ("service", service.to_owned()),
            ("timeout", format!("{:?}", cluster.timing.timeout)),
            ("number of nodes", header.ids.len().to_string()),
            ("set of ids, links and parameters", hex::encode(&digest[..16])),
        ];
        Self(terms.map(|(name, value)| (name.to_owned(), value)).into())
    }

    /// The first term on which `theirs` differ, in words.
    pub fn difference(&self, theirs: &Self) -> Option<String> {
        let mut pairs = self.0.iter().zip(&theirs.0);
        let ((name, here), (_, there)) = pairs.find(|(here, there)| here != there)?;
        Some(format!("it has another {name} ({there}, not {here})"))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub terms: Terms,
    /// The sender's position.
    pub node: u32,
    /// The sender's port, unless it has no link to whoever called it.
    pub port: Option<Port>,
    pub incarnation: Incarnation,
    /// The incarnation that the sender has met on this link before.
    pub expects: Option<Incarnation>,
}

impl Hello {
    pub async fn send(&self, connection: &mut Secured) -> io::Result<()> {
        connection.writer.send(&postcard::to_stdvec(self).map_err(io::Error::other)?).await
    }

    pub async fn receive(connection: &mut Secured) -> io::Result<Self> {
        postcard::from_bytes(connection.reader.receive().await?)
            .map_err(|_| io::Error::other("it does not speak this release's protocol"))
    }
}

//! The secret that the nodes of a cluster share.

use jeton_core::{Error, Result};
use serde::{Deserialize, Serialize};
use std::{fmt, path::Path, str::FromStr};

/// 256 random bits. Whoever holds them can join the cluster.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(pub(crate) [u8; 32]);

impl Key {
    /// A new key from the operating system's randomness.
    pub fn generate() -> Self {
        Self(random())
    }

    /// The key in the file at `path`.
    pub fn load(path: &Path) -> Result<Self> {
        let text = jeton_core::text::read(std::fs::File::open(path))
            .map_err(|cause| Error(format!("cannot read the key {}: {cause}", path.display())))?;
        text.parse().map_err(|cause| Error(format!("{}: {cause}", path.display())))
    }

    /// The key as its file holds it.
    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 32];
        match hex::decode_to_slice(text.trim(), &mut bytes) {
            Ok(()) => Ok(Self(bytes)),
            Err(_) => Err(Error("a key is 64 hexadecimal digits, as `jeton init` writes".into())),
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

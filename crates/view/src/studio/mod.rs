//! The server behind `jeton studio`. It keeps no run: each request holds its scenario and moves.

mod form;
mod http;
mod play;
mod registry;

pub use registry::MAX_NODES;

use crate::html;
use form::Form;
use http::{Answer, Request};
use hyper::StatusCode;
use jeton_core::{Error, Result};
use jeton_workbench::Workbench;
use registry::Registry;
use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Mutex;

/// How many connections are served at once. The others wait their turn.
const WORKERS: usize = 8;

/// What the studio opens with.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The algorithm first shown.
    pub algorithm: Option<String>,
    /// Generators' names, and the only files that it will read. The first is the one first shown.
    pub networks: Vec<String>,
    /// The port on the loopback address; 0 for any free one.
    pub port: u16,
}

/// A studio that is listening.
pub struct Studio<'a> {
    registry: Registry<'a>,
    page: String,
    listener: TcpListener,
    port: u16,
    token: String,
    /// Held by the one check that may run, since each takes every core.
    checking: Mutex<()>,
}

impl<'a> Studio<'a> {
    /// Reads the files that `options` names and listens on the loopback address.
    pub fn bind(workbench: &'a Workbench, options: &Options) -> Result<Self> {
        let registry = Registry::new(workbench, &options.networks)?;
        let form = Form::first(workbench, options)?;
        registry.system(&form)?;
        let failure = |cause| Error(format!("cannot listen on port {}: {cause}", options.port));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(failure)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|cause| Error(format!("cannot draw the studio's token: {cause}")))?;
        Ok(Self {
            page: html::page("studio", &registry.menu(form)),
            registry,
            port: listener.local_addr().map_err(failure)?.port(),
            listener,
            token: format!("token={:032x}", u128::from_le_bytes(secret)),
            checking: Mutex::new(()),
        })
    }

    /// Its address, with the token that every request must carry.
    pub fn url(&self) -> String {
        format!("http://{}:{}/?{}", Ipv4Addr::LOCALHOST, self.port, self.token)
    }

    /// Answers requests until the process ends.
    pub fn serve(&self) {
        let work = || {
            for stream in self.listener.incoming().flatten() {
                // A client that has gone away needs no answer.
                http::serve(stream, |request| self.answer(request)).ok();
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..WORKERS {
                scope.spawn(work);
            }
        });
    }

    fn answer(&self, request: &Request) -> Answer {
        self.admit(request).map_err(|cause| (StatusCode::FORBIDDEN, cause.to_owned()))?;
        let position = match (request.method().as_str(), request.uri().path()) {
            ("GET", "/") => return Ok(("text/html", self.page.clone())),
            ("POST", "/step") => play::step(&self.registry, request.body()),
            ("POST", "/check") => {
                let busy = |_| (StatusCode::CONFLICT, "another check is still running".to_owned());
                let _alone = self.checking.try_lock().map_err(busy)?;
                play::check(&self.registry, request.body())
            }
            _ => return Err((StatusCode::NOT_FOUND, "there is no such page".to_owned())),
        };
        let position = position.map_err(|cause| (StatusCode::BAD_REQUEST, cause.0))?;
        Ok(("application/json", html::json(&position)))
    }

    /// Checks Host against DNS rebinding, Origin against requests from other sites' scripts, and
    /// the token against other users of this machine.
    fn admit(&self, request: &Request) -> Result<(), &'static str> {
        let header = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
        let query = request.uri().query().unwrap_or_default();
        let is_here = |host: &&str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.port)
        };
        let host = header("host").filter(is_here).ok_or("the studio serves this machine only")?;
        if header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err("the studio serves its own page only");
        }
        // Keyed hashes are compared first, so that timing reveals nothing about the token.
        let key = RandomState::new();
        if key.hash_one(query) != key.hash_one(&self.token) || query != self.token {
            return Err("the token is missing or old: open the address that jeton studio printed");
        }
        Ok(())
    }
}

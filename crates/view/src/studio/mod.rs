//! The server behind `jeton studio`. It keeps no run: each request holds its scenario and moves.

mod form;
mod http;
mod play;
mod shelf;

pub use shelf::MAX_NODES;

use crate::html;
use form::Form;
use http::{Request, Response};
use jeton_core::{Error, Result};
use jeton_workbench::Workbench;
use shelf::Shelf;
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
    shelf: Shelf<'a>,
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
        let shelf = Shelf::new(workbench, &options.networks)?;
        let form = Form::first(workbench, options)?;
        shelf.system(&form)?;
        let failure = |cause| Error(format!("cannot listen on port {}: {cause}", options.port));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(failure)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|cause| Error(format!("cannot draw the studio's token: {cause}")))?;
        Ok(Self {
            page: html::page("studio", &shelf.menu(form)),
            shelf,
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
                let Some(request) = Request::read(&stream) else { continue };
                let response = request.and_then(|request| self.answer(&request));
                // A client that has gone away needs no answer.
                let _ = response.unwrap_or_else(|refusal| refusal).send(&stream);
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..WORKERS {
                scope.spawn(work);
            }
        });
    }

    fn answer(&self, request: &Request) -> Result<Response, Response> {
        self.admit(request).map_err(|cause| Response::refusal("403 Forbidden", cause))?;
        let position = match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/") => return Ok(Response::ok("text/html", self.page.clone())),
            ("POST", "/step") => play::step(&self.shelf, &request.body),
            ("POST", "/check") => {
                let busy = |_| Response::refusal("409 Conflict", "another check is still running");
                let _alone = self.checking.try_lock().map_err(busy)?;
                play::check(&self.shelf, &request.body)
            }
            _ => return Err(Response::refusal("404 Not Found", "there is no such page")),
        };
        Ok(Response::ok("application/json", html::json(&position.map_err(Response::bad_request)?)))
    }

    /// Turns away other sites: by Host one that has pointed its name at this machine, by Origin
    /// one whose script calls here, and by the token any other user of the machine.
    fn admit(&self, Request { host, origin, query, .. }: &Request) -> Result<(), &'static str> {
        let is_here = |host: &&str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.port)
        };
        let host = host.as_deref().filter(is_here).ok_or("the studio serves this machine only")?;
        if origin.as_ref().is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err("the studio serves its own page only");
        }
        // Comparing keyed hashes first, the time taken tells nothing of the token.
        let key = RandomState::new();
        if key.hash_one(query) != key.hash_one(&self.token) || *query != self.token {
            return Err("the token is missing or old: open the address that jeton studio printed");
        }
        Ok(())
    }
}

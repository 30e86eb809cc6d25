//! The server behind `jeton studio`. It keeps no run: each request holds its scenario and moves.

mod form;
mod http;
mod play;
mod registry;
mod watch;

pub use form::{MAX_NODES, Options};

use crate::html;
use form::Form;
use http::{Answer, Request};
use hyper::StatusCode;
use jeton_check::Progress;
use jeton_core::{Error, Result};
use jeton_workbench::Workbench;
use registry::Registry;
use serde::de::DeserializeOwned;
use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use watch::Watch;

/// How many connections are served at once. The others wait their turn.
const WORKERS: usize = 8;

/// A studio that is listening.
pub struct Studio<'a> {
    registry: Registry<'a>,
    page: String,
    listener: TcpListener,
    port: u16,
    token: String,
    /// Held by the one check that may run, since each takes every core.
    checking: Mutex<()>,
    /// That of the latest check, to stop it with.
    progress: Mutex<Arc<Progress>>,
}

impl<'a> Studio<'a> {
    /// Reads the files that `options` names and listens on the loopback address.
    pub fn bind(workbench: &'a Workbench, options: &Options) -> Result<Self> {
        let watch = Watch::new(workbench, options);
        let (code, registry) = (watch.last(), Registry::new(watch, &options.networks)?);
        code.admit(options.algorithm.as_deref().unwrap_or_default())?;
        let form = Form::first(&code.workbench, options)?;
        registry.system(&code, &form)?;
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
            progress: Mutex::default(),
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
        let Self { registry, .. } = self;
        let json = match (request.method().as_str(), request.uri().path()) {
            ("GET", "/") => return Ok(("text/html", self.page.clone())),
            ("POST", "/step") => call(request, |work| play::step(registry, work)),
            ("POST", "/check") => call(request, |work| {
                let progress = self.cancel_check();
                let _alone = self.checking.lock();
                play::check(registry, work, progress)
            }),
            ("POST", "/cancel") => call(request, |()| {
                self.cancel_check();
                Ok(())
            }),
            ("POST", "/version") => call(request, |()| Ok(registry.watch.fresh().version())),
            ("POST", "/setup") => {
                call(request, |line| Form::saved(&registry.watch.last().workbench, line))
            }
            _ => return Err((StatusCode::NOT_FOUND, "there is no such page".to_owned())),
        };
        Ok(("application/json", json.map_err(|cause| (StatusCode::BAD_REQUEST, cause.0))?))
    }

    /// Stops any check that is running, and gives the progress of the next.
    fn cancel_check(&self) -> Arc<Progress> {
        let mut latest = self.progress.lock().expect("nothing panics while it is held");
        std::mem::take(&mut *latest).interrupted.store(true, Relaxed);
        latest.clone()
    }

    /// Checks Host against DNS rebinding, Origin against requests from other sites' scripts, and
    /// the token against other users of this machine. The port is free, since it may be forwarded.
    fn admit(&self, request: &Request) -> Result<(), &'static str> {
        let header = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
        let is_loopback = |address: &str| {
            let uri = address.parse::<hyper::Uri>().unwrap_or_default();
            matches!(uri.host(), Some("127.0.0.1" | "localhost" | "[::1]"))
        };
        let host = header("host").filter(|host| is_loopback(host));
        let host = host.ok_or("the studio serves this machine only")?;
        if header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err("the studio serves its own page only");
        }
        // An editor that forwards the port may add parameters of its own.
        let mut parameters = request.uri().query().unwrap_or_default().split('&');
        let query = parameters.find(|it| it.starts_with("token=")).unwrap_or_default();
        // Keyed hashes are compared first, so that timing reveals nothing about the token.
        let key = RandomState::new();
        if key.hash_one(query) != key.hash_one(&self.token) || query != self.token {
            return Err("the token is missing or old: open the address that jeton studio printed");
        }
        Ok(())
    }
}

/// What `handler` makes of the JSON in the body of `request`, as JSON.
fn call<Q: DeserializeOwned, A: serde::Serialize>(
    request: &Request,
    handler: impl FnOnce(Q) -> Result<A>,
) -> Result<String> {
    let question = serde_json::from_slice(request.body())
        .map_err(|cause| Error(format!("the request is malformed: {cause}")))?;
    Ok(html::json(&handler(question)?))
}

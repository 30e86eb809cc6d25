//! Serving one request on each connection, with every size and wait bounded.

use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::{StatusCode, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::{net::TcpStream, time::Duration};
use tokio::time::timeout;

/// Cookies of other local servers come along too, so this is generous.
const MAX_HEAD_BYTES: usize = 1 << 16;
const MAX_BODY_BYTES: usize = 1 << 20;
/// How long a client has to send its headers, and then its body.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than any answer takes. It frees the thread of a client that has stopped reading.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(60);

pub type Request = hyper::Request<Bytes>;
/// A media type and a body, or a status and its cause.
pub type Answer = Result<(&'static str, String), (StatusCode, String)>;

/// Gives the request on `stream` to `answer`, on the calling thread.
pub fn serve(stream: TcpStream, answer: impl Fn(&Request) -> Answer) -> std::io::Result<()> {
    let service = service_fn(|request| async {
        let (status, (media_type, body)) = match read(request).await.and_then(|it| answer(&it)) {
            Ok(content) => (StatusCode::OK, content),
            Err((status, cause)) => (status, ("text/plain", cause)),
        };
        hyper::Response::builder()
            .status(status)
            .header("Content-Type", format!("{media_type}; charset=utf-8"))
            .header("Cache-Control", "no-store")
            .header("X-Content-Type-Options", "nosniff")
            .header("X-Frame-Options", "DENY")
            .body(body)
    });
    let mut server = http1::Builder::new();
    server.keep_alive(false).half_close(true).max_buf_size(MAX_HEAD_BYTES);
    server.timer(TokioTimer::new()).header_read_timeout(READ_TIMEOUT);
    stream.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let stream = TokioIo::new(tokio::net::TcpStream::from_std(stream)?);
        let served = timeout(CONNECTION_TIMEOUT, server.serve_connection(stream, service)).await?;
        served.map_err(std::io::Error::other)
    })
}

async fn read(request: hyper::Request<Incoming>) -> Result<Request, (StatusCode, String)> {
    let (head, body) = request.into_parts();
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err((StatusCode::PAYLOAD_TOO_LARGE, "the request is too large".to_owned()));
    }
    match timeout(READ_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(Request::from_parts(head, body.to_bytes())),
        Ok(Err(cause)) => Err((StatusCode::BAD_REQUEST, cause.to_string())),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "the request never ended".to_owned())),
    }
}

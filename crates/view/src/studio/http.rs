//! Just enough HTTP for one page and its requests, with every size and wait bounded.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

const MAX_HEADERS: usize = 64;
/// Cookies of other local servers come along too, so this is generous.
const MAX_HEAD_BYTES: usize = 1 << 16;
const MAX_BODY_BYTES: usize = 1 << 20;
/// How long a client has to send its whole request.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub host: Option<String>,
    pub origin: Option<String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: &'static str,
    pub media_type: &'static str,
    pub body: String,
}

impl Response {
    pub fn ok(media_type: &'static str, body: String) -> Self {
        Self { status: "200 OK", media_type, body }
    }

    pub fn refusal(status: &'static str, cause: impl ToString) -> Self {
        Self { status, media_type: "text/plain", body: cause.to_string() }
    }

    pub fn bad_request(cause: impl ToString) -> Self {
        Self::refusal("400 Bad Request", cause)
    }

    pub fn send(&self, mut stream: &TcpStream) -> io::Result<()> {
        let Self { status, media_type, body } = self;
        stream.set_write_timeout(Some(PATIENCE))?;
        let text = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {media_type}; charset=utf-8\r\n\
             Content-Length: {}\r\nConnection: close\r\nCache-Control: no-store\r\n\
             X-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(text.as_bytes())
    }
}

impl Request {
    /// The request on `stream`, or the answer to a bad one; none if the client fell silent, as a
    /// browser does on a connection that it opens just in case.
    pub fn read(mut stream: &TcpStream) -> Option<Result<Self, Response>> {
        let deadline = Instant::now() + PATIENCE;
        let (mut bytes, mut chunk) = (Vec::new(), [0; 1 << 14]);
        loop {
            stream.set_read_timeout(Some(deadline.checked_duration_since(Instant::now())?)).ok()?;
            let count = stream.read(&mut chunk).ok().filter(|&count| count > 0)?;
            bytes.extend_from_slice(&chunk[..count]);
            if let Some(parsed) = Self::parse(&bytes).transpose() {
                return Some(parsed);
            }
        }
    }

    /// None if more has to come.
    fn parse(bytes: &[u8]) -> Result<Option<Self>, Response> {
        let too_large = || Response::refusal("413 Content Too Large", "the request is too large");
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(start) = head.parse(bytes).map_err(Response::bad_request)?
        else {
            return if bytes.len() > MAX_HEAD_BYTES { Err(too_large()) } else { Ok(None) };
        };
        let header = |name: &str| {
            let found = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.map(|header| String::from_utf8_lossy(header.value).into_owned())
        };
        let length = header("content-length").map_or(Ok(0), |text| text.parse::<usize>());
        let length = length.map_err(Response::bad_request)?;
        if length > MAX_BODY_BYTES {
            return Err(too_large());
        }
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Ok(bytes.get(start..start + length).map(|body| Self {
            method: head.method.unwrap_or_default().to_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
            host: header("host"),
            origin: header("origin"),
            body: body.to_vec(),
        }))
    }
}

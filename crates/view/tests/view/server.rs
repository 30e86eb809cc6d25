use jeton_view::studio::{Options, Studio};
use jeton_workbench::Workbench;
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::LazyLock;

const NAMED_FILE: &str = "../../examples/backbone.gml";

/// The host and the token of the one studio that these tests start.
static STUDIO: LazyLock<(String, String)> = LazyLock::new(|| {
    let options = Options {
        algorithm: Some("echo".into()),
        networks: vec![NAMED_FILE.into()],
        ..Options::default()
    };
    let studio = Studio::bind(Box::leak(Box::new(Workbench::new())), &options).unwrap();
    let url = studio.url();
    std::thread::spawn(move || studio.serve());
    let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?").unwrap();
    (host.to_owned(), token.to_owned())
});

/// The status and the body of the answer to `request`.
fn send(request: &str) -> (u16, String) {
    let (mut stream, mut answer) = (TcpStream::connect(&STUDIO.0).unwrap(), String::new());
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}

fn post(action: &str, setup: Value, moves: Value) -> (u16, String) {
    let ((host, token), body) = (&*STUDIO, json!({"setup": setup, "moves": moves}).to_string());
    let length = body.len();
    send(&format!(
        "POST /{action}?{token} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {length}\r\n\r\n{body}"
    ))
}

#[test]
fn it_answers_only_its_own_page() {
    let (host, token) = &*STUDIO;
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    for (target, headers, status) in [
        (format!("/?{token}"), format!("Host: {host}"), 200),
        (
            format!("/?{token}"),
            format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}"),
            200,
        ),
        (
            format!("/?editor=1&{token}"),
            "Host: localhost:9000\r\nOrigin: http://localhost:9000".into(),
            200,
        ),
        (format!("/?{token}"), format!("Host: {host}\r\nOrigin: http://localhost:9000"), 403),
        ("/".to_owned(), format!("Host: {host}"), 403),
        (format!("/?{token}0"), format!("Host: {host}"), 403),
        (format!("/?{token}"), format!("Host: other.example:{port}"), 403),
        (format!("/?{token}"), "Accept: */*".to_owned(), 403),
        (format!("/?{token}"), format!("Host: {host}\r\nOrigin: http://other.example"), 403),
        (format!("/?{token}"), format!("Host: {host}\r\nOrigin: null"), 403),
        (format!("/Cargo.toml?{token}"), format!("Host: {host}"), 404),
        (format!("/?{token}"), format!("Host: {host}\r\nContent-Length: 99999999999"), 413),
    ] {
        assert_eq!(
            send(&format!("GET {target} HTTP/1.1\r\n{headers}\r\n\r\n")).0,
            status,
            "{target} {headers}"
        );
    }
}

#[test]
fn it_reads_only_the_files_named_at_its_start() {
    let open = |file: &str| post("step", json!({"algorithm": "echo", "network": file}), json!([]));
    assert_eq!(open(NAMED_FILE).0, 200);
    let (status, cause) = open(&format!("./{NAMED_FILE}"));
    assert!(status == 400 && cause.contains("name it when you start"), "{cause}");
}

#[test]
fn it_refuses_large_or_impossible_requests_by_cause() {
    let on = |network: Value| json!({"algorithm": "echo", "network": network});
    let start = json!({"node": 0, "event": "start"});
    for (setup, moves, cause) in [
        (on(json!("ring:65")), json!([]), "at most 64 nodes"),
        (on(json!("complete:1_000_000_000")), json!([]), "at most 64 nodes"),
        (on(json!("grid:9x9")), json!([]), "at most 64 nodes"),
        (on(json!("hypercube:7")), json!([]), "at most 64 nodes"),
        (
            on(json!({"points": [[0, 0]], "links": [{"ends": [0, 1]}]})),
            json!([]),
            "join two of its nodes",
        ),
        (on(json!({"points": [[0, 0], [1, 1]], "links": []})), json!([]), "several pieces"),
        (on(json!("ring:3")), json!(vec![&start; 2001]), "at most 2000 steps"),
        (on(json!({"header": "{}"})), json!([]), "not a Jeton trace"),
        (json!({"algorithm": "echo", "params": "size=99999"}), json!([]), "at most 1000"),
        (json!({"algorithm": "mine.py"}), json!([]), "unknown algorithm"),
        (json!(7), json!([]), "malformed"),
    ] {
        let (status, said) = post("step", setup, moves);
        assert!(status == 400 && said.contains(cause), "{said}");
    }
}

#[test]
fn moves_are_made_as_far_as_they_apply() {
    let (setup, start) =
        (json!({"algorithm": "echo", "network": "ring:3"}), json!({"node": 0, "event": "start"}));
    for (second, cause) in [
        (&start, "has no start to make"),
        (&json!({"node": 3, "event": "crash"}), "no node at position 3"),
    ] {
        let (_, body) = post("step", setup.clone(), json!([start, second, start]));
        let stop = &serde_json::from_str::<Value>(&body).unwrap()["shortfall"];
        assert!(stop["kept"] == 1 && stop["cause"].as_str().unwrap().contains(cause), "{stop}");
    }
}

#[test]
fn every_algorithm_opens_on_the_network_offered_for_it() {
    let (host, token) = &*STUDIO;
    let (_, page) = send(&format!("GET /?{token} HTTP/1.1\r\nHost: {host}\r\n\r\n"));
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    let offers = data["studio"]["algorithms"].as_array().unwrap();
    assert_eq!(offers.len(), Workbench::new().programs().len());
    for offer in offers {
        let (status, body) = post("step", offer["setup"].clone(), json!([]));
        assert_eq!(status, 200, "{offer}: {body}");
        let position: Value = serde_json::from_str(&body).unwrap();
        let first = json!([position["enabled"][0]["event"]]);
        assert_eq!(post("step", offer["setup"].clone(), first).0, 200, "{offer}");
    }
}

#[test]
fn it_refuses_a_run_of_few_but_huge_steps() {
    // Each request goes to 63 nodes with a matrix of 64 × 64 numbers, which is half a megabyte.
    let setup = json!({"algorithm": "lamport", "network": "complete:64", "layers": "causal"});
    let ask = |node| json!({"node": node, "event": "request", "request": "Acquire"});
    let (status, said) = post("step", setup, (0..64).map(ask).collect());
    assert!(status == 400 && said.contains("at most 10 MB"), "{said}");
}

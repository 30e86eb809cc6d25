//! Whoever is not a node of the cluster is turned away, learns nothing and disturbs nothing.

use super::fail_stop::twin;
use super::proxy::Proxy;
use super::{error, mutexes, run, seats};
use jeton_core::{Rng, Scenario, System};
use jeton_net::{Causal, Key, Mutex, Seat};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// Sends `bytes` to a node, and returns what it says before it hangs up.
async fn knock(address: &str, bytes: &[u8]) -> Vec<u8> {
    let (mut stream, mut answer) = (TcpStream::connect(address).await.unwrap(), Vec::new());
    stream.write_all(bytes).await.ok();
    stream.read_to_end(&mut answer).await.ok();
    answer
}

async fn still_works([one, two]: [Mutex; 2]) {
    drop(two.lock().await.unwrap());
    drop(one.lock().await.unwrap());
    tokio::try_join!(one.close(), two.close()).unwrap();
}

#[test]
fn garbage_replays_and_oversized_frames_are_turned_away() {
    run(async {
        let mut seats = seats::<2>("naimi-trehel", 3.0);
        let address = seats[0].cluster.addresses[0].clone();
        let link = Proxy::between(&mut seats).await.remove(0);
        let nodes = mutexes(seats).await;
        let mut rng = Rng::new(0, "garbage");
        let garbage: Vec<u8> = (0..200_000).map(|_| rng.word() as u8).collect();
        let (stalled, http) =
            (&garbage[..7], b"GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n");
        for bytes in [&garbage[..], &[0xff; 100_000], http, stalled] {
            assert_eq!(knock(&address, bytes).await, b"");
        }
        // A recorded handshake gets its answer, but no frame after it is accepted.
        let recorded = link.overheard.lock().unwrap().clone();
        let oversized = [&recorded[..48], &[0xff; 200_000]].concat();
        for bytes in [recorded, oversized] {
            assert!(knock(&address, &bytes).await.len() <= 48);
        }
        still_works(nodes).await;
    });
}

#[test]
fn stalled_handshakes_keep_no_neighbour_out() {
    run(async {
        let [one, mut two] = seats("naimi-trehel", 3000.0);
        let address = one.cluster.addresses[0].clone();
        let one = tokio::spawn(Mutex::join(one));
        let mut stalled = Vec::new();
        for _ in 0..100 {
            stalled.push(TcpStream::connect(&address).await.unwrap());
        }
        assert_eq!(stalled[0].read(&mut [0]).await.unwrap(), 0, "the oldest made room");
        two.cluster.timing.join_timeout = Duration::from_secs(30);
        let two = Mutex::join(two).await.unwrap();
        still_works([one.await.unwrap().unwrap(), two]).await;
    });
}

#[test]
fn a_peer_with_another_key_or_configuration_is_told_why() {
    type Change = fn(&mut Seat);
    let changes: [(Change, &str); 4] = [
        (|seat| seat.cluster.key = Key::generate(), "another key"),
        (|seat| seat.cluster.timing.timeout *= 2, "another timeout (30s, not 60s)"),
        (
            |seat| seat.cluster.system = seats::<2>("lamport", 1.0)[0].cluster.system.clone(),
            "another algorithm (naimi-trehel, not lamport)",
        ),
        (
            |seat| {
                let system = &mut seat.cluster.system;
                let mut scenario = Scenario::clone(&system.scenario);
                scenario.ids.reverse();
                *system = System::new(&system.program, scenario).unwrap();
            },
            "another set of ids",
        ),
    ];
    run(async {
        let [one, two] = seats("naimi-trehel", 30.0);
        let one = tokio::spawn(Mutex::join(one));
        let odd = changes.map(|(change, cause)| {
            let mut odd = twin(&two);
            change(&mut odd);
            odd.cluster.timing.join_timeout = Duration::from_secs(2);
            (tokio::spawn(Mutex::join(odd)), cause)
        });
        for (join, cause) in odd {
            let told = error(join.await.unwrap());
            assert!(told.contains(cause), "{told}");
        }
        let two = Mutex::join(two).await.unwrap();
        still_works([one.await.unwrap().unwrap(), two]).await;
    });
}

#[test]
fn the_wire_shows_no_plain_text() {
    run(async {
        let mut seats = seats::<2>("causal-matrix", 30.0);
        let link = Proxy::between(&mut seats).await.remove(0);
        let [one, two] = super::each(seats, Causal::<String>::join).await.map(Result::unwrap);
        let secret = "swordfish".repeat(500);
        two.send(1, &secret).await.unwrap();
        assert_eq!(one.recv().await.unwrap(), Some((2, secret.clone())));
        let wire = String::from_utf8_lossy(&link.overheard.lock().unwrap()).into_owned();
        assert!(
            wire.len() > secret.len() && !wire.contains("swordfish") && !wire.contains("causal")
        );
    });
}

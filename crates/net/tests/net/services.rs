//! Each service's promise, and what happens to a call that is dropped.

use super::proxy::{Proxy, Weather};
use super::{each, error, mutexes, run, seats, waits};
use jeton_algorithms::mutex::{Enter, Request, central::Central};
use jeton_net::{Causal, Cluster, Error, MAX_MESSAGE, Meeting, Mutex, Peer, Receiver, Rendezvous};
use jeton_net::{Sender, elect};
use std::collections::BTreeSet;

#[test]
fn every_node_learns_the_leader() {
    run(async {
        assert_eq!(each(seats("chang-roberts", 30.0), elect).await, [const { Ok(5) }; 5]);
        assert_eq!(each(seats("chang-roberts", 30.0), elect).await, [const { Ok(2) }; 2]);
        assert_eq!(each(seats("chang-roberts", 30.0), elect).await, [Ok(1)]);
    });
}

#[test]
fn a_service_refuses_another_problem() {
    run(async {
        let [one, two] = seats("echo", 30.0);
        assert!(error(Mutex::join(one).await).contains("mutual-exclusion with no layer, not echo"));
        assert!(error(Causal::<u8>::join(two).await).contains("causal-matrix, not echo"));
    });
}

#[test]
fn a_lone_node_has_its_lock_at_once() {
    run(async {
        let [alone] = mutexes(seats("naimi-trehel", 30.0)).await;
        let first = alone.lock().await.unwrap().fence();
        assert!(alone.lock().await.unwrap().fence() > first);
        alone.close().await.unwrap();
        assert_eq!(alone.lock().await.err(), Some(Error::Closed));
    });
}

#[test]
fn an_abandoned_acquire_is_released_when_granted() {
    run(async {
        let [one, two, three] = mutexes(seats("ricart-agrawala", 30.0)).await;
        let held = one.lock().await.unwrap();
        assert!(waits(one.lock()).await, "tasks of one node exclude each other too");
        assert!(waits(two.lock()).await);
        assert!(waits(three.lock()).await);
        drop(held);
        // Node 2 is granted first and nobody there wants it. Node 3 takes its old request over.
        drop(three.lock().await.unwrap());
        drop(two.lock().await.unwrap());
        tokio::try_join!(one.close(), two.close(), three.close()).unwrap();
    });
}

#[test]
fn a_node_that_has_closed_still_serves_the_others() {
    run(async {
        let [one, two, three] = mutexes(seats("central", 30.0)).await;
        assert!(waits(one.close()).await);
        assert!(waits(two.close()).await);
        drop(three.lock().await.unwrap());
        tokio::try_join!(one.close(), two.close(), three.close()).unwrap();
    });
}

#[test]
fn a_channel_holds_exactly_its_capacity_and_dropped_calls_lose_nothing() {
    run(async {
        let [one, two] = Cluster::loopback("producer-consumer", &[("buffer", "3")]).unwrap();
        let (receiver, sender) =
            tokio::try_join!(Receiver::<String>::join(one), Sender::<str>::join(two)).unwrap();
        assert!(waits(receiver.recv()).await);
        assert!(error(sender.send(&"x".repeat(MAX_MESSAGE)).await).contains("over the limit"));
        for item in ["a", "b", "c"] {
            sender.send(item).await.unwrap();
        }
        assert!(waits(sender.send("dropped")).await);
        assert_eq!(receiver.recv().await.unwrap(), Some((2, "a".into())));
        sender.send("d").await.unwrap();
        assert!(waits(sender.close()).await);
        for item in ["b", "c", "d"] {
            assert_eq!(receiver.recv().await.unwrap(), Some((2, item.into())));
        }
        assert_eq!(receiver.recv().await.unwrap(), None);
        tokio::try_join!(receiver.close(), sender.close()).unwrap();
    });
}

#[test]
fn a_sender_learns_that_its_receiver_has_closed_or_expects_another_type() {
    run(async {
        let [one, two] = Cluster::loopback("static-credits", &[("buffer", "1")]).unwrap();
        let (receiver, sender) =
            tokio::try_join!(Receiver::<u8>::join(one), Sender::join(two)).unwrap();
        sender.send(&1_u8).await.unwrap();
        assert!(waits(receiver.close()).await);
        assert_eq!(sender.send(&2).await, Err(Error::Closed));

        let [one, two] = seats("producer-consumer", 30.0);
        let (receiver, sender) =
            tokio::try_join!(Receiver::<u8>::join(one), Sender::join(two)).unwrap();
        sender.send("text").await.unwrap();
        assert!(error(receiver.recv().await).contains("node 2 sent a value that is no u8"));

        let [_, two, _] = Cluster::loopback("static-credits", &[("buffer", "1")]).unwrap();
        assert!(error(Sender::<u8>::join(two).await).contains("node 3 has no cell"));
    });
}

#[test]
fn meetings_match_and_swap_their_offers() {
    run(async {
        let calls = each(seats::<4>("rendezvous", 30.0), |seat| async move {
            let id = seat.id();
            let others: Vec<_> = (1..=4).filter(|&other| other != id).collect();
            let (mut rendezvous, mut swaps) = (Rendezvous::join(seat).await.unwrap(), Vec::new());
            for call in 0..200 {
                match rendezvous.meet(&others, (id, call)).await {
                    Ok(Meeting { partner, received, unused }) => {
                        assert_eq!((partner, unused), (received.0, None));
                        swaps.push(((id, call), received));
                    }
                    Err(error) => assert_eq!(error, Error::Closed),
                }
            }
            rendezvous.close().await.map(|()| swaps).unwrap()
        });
        let swaps: BTreeSet<_> = calls.await.into_iter().flatten().collect();
        assert!(swaps.len() >= 600, "at most one node is left without a partner");
        assert!(swaps.iter().all(|&(gave, got)| swaps.contains(&(got, gave))));
    });
}

#[test]
fn an_abandoned_rendezvous_is_returned_by_the_next_call() {
    run(async {
        let [mut one, mut two, _three] =
            each(seats("rendezvous", 30.0), Rendezvous::join).await.map(Result::unwrap);
        assert!(error(one.meet(&[], 0).await).contains("at least one partner"));
        assert!(error(one.meet(&[1], 0).await).contains("no link to a node 1"));
        assert!(waits(one.meet(&[2], 10)).await);
        assert_eq!(
            two.meet(&[1, 3], 20).await,
            Ok(Meeting { partner: 1, received: 10, unused: None })
        );
        assert_eq!(
            one.meet(&[3], 11).await,
            Ok(Meeting { partner: 2, received: 20, unused: Some(11) })
        );
    });
}

#[test]
fn an_answer_waits_for_its_question() {
    run(async {
        let mut seats = seats::<3>("causal-matrix", 30.0);
        let proxies = Proxy::between(&mut seats).await;
        let [one, two, three] = each(seats, Causal::join).await.map(Result::unwrap);
        let slow = proxies.iter().find(|link| link.ends == [0, 2]).unwrap();
        slow.set(Weather::Paused);
        one.send(3, &'?').await.unwrap();
        one.send(2, &'?').await.unwrap();
        assert_eq!(two.recv().await, Ok(Some((1, '?'))));
        two.send(3, &'!').await.unwrap();
        assert!(waits(three.recv()).await);
        slow.set(Weather::Clear);
        assert_eq!(three.recv().await, Ok(Some((1, '?'))));
        assert_eq!(three.recv().await, Ok(Some((2, '!'))));
    });
}

#[test]
fn a_node_that_does_not_read_holds_its_sender_back() {
    run(async {
        let [one, two] = each(seats("causal-matrix", 30.0), Causal::join).await.map(Result::unwrap);
        let mebibyte = "x".repeat(1 << 20);
        for _ in 0..4 {
            one.send(2, &mebibyte).await.unwrap();
        }
        assert!(waits(one.send(2, &mebibyte)).await);
        for _ in 0..2 {
            two.recv().await.unwrap();
        }
        one.send(2, &mebibyte).await.unwrap();
    });
}

#[test]
fn a_peer_takes_the_calls_that_its_problem_allows() {
    run(async {
        let [one, two] =
            each(seats("central", 30.0), Peer::<Central>::join).await.map(Result::unwrap);
        assert!(error(two.request(Request::Release).await).contains("cannot ask for Release"));
        two.request(Request::Acquire).await.unwrap();
        assert_eq!(two.indication().await, Ok(Some(Enter)));
        one.request(Request::Acquire).await.unwrap();
        assert!(waits(one.indication()).await);
        two.request(Request::Release).await.unwrap();
        assert_eq!(one.indication().await, Ok(Some(Enter)));
    });
}

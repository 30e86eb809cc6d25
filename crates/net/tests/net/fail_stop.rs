//! A lost or restarted node is an error everywhere, and never a second holder.

use super::proxy::{Proxy, Weather};
use super::{MOMENT, each, error, mutexes, run, seats, waits};
use jeton_net::{Mutex, Seat};
use std::net::TcpListener;
use std::time::Duration;

/// A new life for the node in `seat`, listening elsewhere.
pub fn twin(seat: &Seat) -> Seat {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    Seat::new(seat.cluster.clone(), seat.id() as usize - 1, listener)
}

#[test]
fn a_holder_that_is_cut_off_is_never_replaced() {
    run(async {
        let mut seats = seats::<3>("naimi-trehel", 1.5);
        let proxies = Proxy::between(&mut seats).await;
        let [one, two, three] = mutexes(seats).await;
        let _held = three.lock().await.unwrap();
        proxies.iter().filter(|link| link.ends.contains(&2)).for_each(|it| it.set(Weather::Cut));
        let (first, second, holder) = tokio::join!(one.lock(), two.lock(), three.failure());
        for waiter in [error(first), error(second)] {
            assert!(waiter.contains("node 3 at") && waiter.contains("silent for 1.5s"), "{waiter}");
        }
        assert!(holder.to_string().contains("is lost"), "{holder}");
        assert!(three.lock().await.is_err(), "a call behind the guard fails too");
    });
}

#[test]
fn the_word_of_a_stop_reaches_nodes_that_are_not_neighbours() {
    run(async {
        let [centre, left, right] = mutexes(seats("central", 200.0)).await;
        drop(left);
        let cause = "node 2 stopped: its service was dropped without being closed";
        assert_eq!(right.failure().await.to_string(), cause);
        assert_eq!(error(centre.lock().await), cause);
    });
}

#[test]
fn a_second_life_of_a_node_is_refused_and_disturbs_nothing() {
    run(async {
        let seats = seats::<3>("naimi-trehel", 30.0);
        let again = twin(&seats[2]);
        let [one, two, three] = mutexes(seats).await;
        assert!(error(Mutex::join(again).await).contains("knows an earlier node 3"));
        for mutex in [&three, &one, &two] {
            drop(mutex.lock().await.unwrap());
        }
        tokio::try_join!(one.close(), two.close(), three.close()).unwrap();
    });
}

#[test]
fn a_survivor_of_an_earlier_cluster_disturbs_nothing() {
    run(async {
        let mut cluster = seats::<2>("naimi-trehel", 3.0)[0].cluster.clone();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        cluster.addresses[0] = listener.local_addr().unwrap().to_string();
        let life = || {
            let one = Seat::new(cluster.clone(), 0, listener.try_clone().unwrap());
            [one, Seat::new(cluster.clone(), 1, TcpListener::bind("127.0.0.1:0").unwrap())]
        };
        let mut earlier = life();
        let link = Proxy::between(&mut earlier).await.remove(0);
        let [gone, survivor] = mutexes(earlier).await;
        link.set(Weather::Cut);
        drop(gone);
        tokio::time::sleep(5 * MOMENT).await;
        let [one, two] = mutexes(life()).await;
        link.set(Weather::Clear);
        link.reset();
        let cause = survivor.failure().await.to_string();
        assert!(cause.contains("it was restarted"), "{cause}");
        drop(two.lock().await.unwrap());
        tokio::try_join!(one.close(), two.close()).unwrap();
    });
}

#[test]
fn nodes_that_see_only_each_other_make_no_token() {
    // On the ring 1-2-3-4-5, node 1 starts the token and both its neighbours are there.
    run(async {
        let [one, two, three, _absent, five] = seats("token-ring", 30.0);
        let mut joins = [one, two, three, five].map(|seat| tokio::spawn(Mutex::join(seat)));
        tokio::time::sleep(3 * MOMENT).await;
        assert!(waits(&mut joins[0]).await);
        assert!(joins.iter().all(|join| !join.is_finished()));
    });
}

#[test]
fn a_node_that_never_comes_is_named() {
    run(async {
        let [mut one, _absent] = seats("naimi-trehel", 30.0);
        one.cluster.timing.join_timeout = MOMENT;
        let cause = error(Mutex::join(one).await);
        assert!(cause.starts_with("node 2 at") && cause.contains("did not join"), "{cause}");
    });
}

#[test]
fn nodes_start_in_any_order_and_fences_grow_across_restarts() {
    run(async {
        let mut last = 0;
        for waits_ms in [[0, 50, 100], [100, 50, 0], [50, 0, 100]] {
            let fences = each(seats::<3>("ricart-agrawala", 30.0), |seat| async move {
                tokio::time::sleep(Duration::from_millis(waits_ms[seat.id() as usize - 1])).await;
                let mutex = Mutex::join(seat).await.unwrap();
                let fence = mutex.lock().await.unwrap().fence();
                mutex.close().await.map(|()| fence).unwrap()
            });
            let fences = fences.await;
            assert!(fences.iter().all(|&fence| fence > last));
            last = fences.into_iter().max().unwrap();
        }
    });
}

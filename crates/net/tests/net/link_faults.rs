//! Links stay FIFO and exactly-once through resets, pauses, damage and partitions.

use super::proxy::{Proxy, Weather};
use super::{each, mutexes, run, seats, waits};
use jeton_core::Rng;
use jeton_net::{Cluster, Receiver, Sender};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::sleep;

/// Waits for a live connection, and does it one random harm that then passes.
async fn strike(proxies: &[Arc<Proxy>], rng: &mut Rng) {
    let link = &proxies[rng.below(proxies.len() as u64) as usize];
    while !link.is_connected() {
        sleep(Duration::from_millis(1)).await;
    }
    let node = link.ends[rng.below(2) as usize];
    let (weather, struck) = match rng.below(4) {
        0 => return link.reset(),
        1 => (Weather::Paused, vec![link]),
        2 => (Weather::Noisy, vec![link]),
        _ => (Weather::Cut, proxies.iter().filter(|link| link.ends.contains(&node)).collect()),
    };
    struck.iter().for_each(|link| link.set(weather));
    sleep(Duration::from_millis(rng.below(4))).await;
    for link in struck {
        link.set(Weather::Clear);
        if weather == Weather::Cut {
            link.reset();
        }
    }
}

/// Three nodes add to a counter that only the lock protects, with a fault for each 100 additions.
async fn count_under_faults(algorithm: &str, faults: u64) {
    const BETWEEN_FAULTS: u64 = 100;
    #[derive(Default)]
    struct Shared {
        is_held: AtomicBool,
        counter: AtomicU64,
        fence: AtomicU64,
        holder: AtomicU64,
        moves: AtomicU64,
    }
    let mut seats = seats::<3>(algorithm, 30.0);
    let proxies = Proxy::between(&mut seats).await;
    let proxies: Vec<_> =
        proxies.into_iter().filter(|link| algorithm != "central" || link.ends[0] == 0).collect();
    let (shared, total) = (Arc::new(Shared::default()), faults * BETWEEN_FAULTS);
    // Each fault lets 100 more additions start, so that the two are spread evenly over each other.
    let tickets = Arc::new(Semaphore::new(0));
    let storm = async {
        let mut rng = Rng::new(1, algorithm);
        for fault in 0..faults {
            while shared.counter.load(SeqCst) + BETWEEN_FAULTS / 2 < fault * BETWEEN_FAULTS {
                sleep(Duration::from_millis(1)).await;
            }
            tickets.add_permits(BETWEEN_FAULTS as usize);
            strike(&proxies, &mut rng).await;
        }
        while tickets.available_permits() > 0 {
            sleep(Duration::from_millis(1)).await;
        }
        tickets.close();
    };
    let [one, two, three] = mutexes(seats).await;
    let workers = each([(1, one), (2, two), (3, three)], |(id, mutex)| {
        let (shared, tickets) = (shared.clone(), tickets.clone());
        async move {
            let mut made = 0;
            while let Ok(ticket) = tickets.acquire().await {
                ticket.forget();
                let guard = mutex.lock().await.unwrap();
                assert!(!shared.is_held.swap(true, SeqCst), "two nodes hold the lock");
                assert!(shared.fence.swap(guard.fence(), SeqCst) < guard.fence());
                shared.moves.fetch_add(u64::from(shared.holder.swap(id, SeqCst) != id), SeqCst);
                let before = shared.counter.load(SeqCst);
                tokio::task::yield_now().await;
                shared.counter.store(before + 1, SeqCst);
                shared.is_held.store(false, SeqCst);
                made += 1;
            }
            mutex.close().await.unwrap();
            made
        }
    });
    let ((), made) = tokio::join!(storm, workers);
    let (counter, moves) = (shared.counter.load(SeqCst), shared.moves.load(SeqCst));
    println!("{algorithm}: {faults} faults, {counter} additions, {moves} moves of the lock");
    assert_eq!((counter, made.iter().sum()), (total, total));
    assert!(moves > total / 10, "the lock moved only {moves} times");
}

#[test]
fn a_thousand_faults_in_100_000_locked_additions_lose_nothing() {
    run(count_under_faults("naimi-trehel", 1000));
}

#[test]
fn every_other_lock_survives_faults_too() {
    for algorithm in ["lamport", "ricart-agrawala", "carvalho-roucairol", "central", "token-ring"] {
        run(count_under_faults(algorithm, 15));
    }
}

#[test]
fn items_of_many_frames_arrive_once_and_in_order() {
    const ITEMS: usize = 150;
    let item = |number: usize| format!("{number} ").repeat(number * number % 40_000);
    run(async {
        let mut seats = Cluster::loopback::<2>("producer-consumer", &[("buffer", "16")]).unwrap();
        let proxies = Proxy::between(&mut seats).await;
        let [first, second] = seats;
        let (receiver, sender) =
            tokio::try_join!(Receiver::<String>::join(first), Sender::join(second)).unwrap();
        let produce = async {
            let mut rng = Rng::new(2, "items");
            for number in 0..ITEMS {
                sender.send(&item(number)).await.unwrap();
                strike(&proxies, &mut rng).await;
            }
            sender.close().await.unwrap();
        };
        let consume = async {
            for number in 0..ITEMS {
                assert!(receiver.recv().await.unwrap() == Some((2, item(number))), "item {number}");
            }
            assert_eq!(receiver.recv().await.unwrap(), None);
            receiver.close().await.unwrap();
        };
        tokio::join!(produce, consume);
    });
}

#[test]
fn a_partition_that_heals_without_a_word_is_noticed() {
    run(async {
        let mut seats = seats::<2>("naimi-trehel", 4.0);
        let link = Proxy::between(&mut seats).await.remove(0);
        let [_one, two] = mutexes(seats).await;
        link.set(Weather::Cut);
        assert!(waits(two.lock()).await);
        link.set(Weather::Clear);
        drop(two.lock().await.unwrap());
    });
}

#[test]
fn an_idle_cluster_outlives_its_timeout() {
    run(async {
        let [one, two] = mutexes(seats("ricart-agrawala", 1.5)).await;
        sleep(Duration::from_secs(3)).await;
        drop(two.lock().await.unwrap());
        tokio::try_join!(one.close(), two.close()).unwrap();
    });
}

//! Every interleaving and weak-memory outcome of two threads that fill the store, under loom.

use super::{IdAllocator, Store};
use std::sync::Arc;

/// Inserts `states`, and gives the number of each and whether it was new.
fn fill(store: &Store, states: [[u64; 2]; 2]) -> [(u32, bool); 2] {
    let mut ids = IdAllocator::default();
    states.map(|state| {
        let is_new = store.insert(&state, store.hash(&state), 0, &mut ids).unwrap();
        (store.find(&state, store.hash(&state)).expect("it was just stored"), is_new)
    })
}

#[test]
fn a_state_is_new_to_one_thread_and_has_one_number() {
    loom::model(|| {
        // With no bit of the hash used, every state contends for the same slots.
        let store = Arc::new(Store::new(2, 0));
        let other = store.clone();
        let thread = loom::thread::spawn(move || fill(&other, [[1, 2], [0, 0]]));
        let (ours, theirs) = (fill(&store, [[0, 0], [1, 2]]), thread.join().unwrap());
        for (ours, theirs) in ours.into_iter().zip(theirs.into_iter().rev()) {
            assert_eq!((ours.0, ours.1), (theirs.0, !theirs.1));
        }
        assert_ne!(ours[0].0, ours[1].0);
    });
}

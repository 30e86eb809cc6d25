//! The sets that hold permits and deferred replies, against the standard library's.

use jeton_core::{Port, PortSet, Rng};
use std::collections::BTreeSet;

#[test]
fn a_port_set_behaves_as_a_sorted_set() {
    let mut rng = Rng::new(0, "ports");
    let ports = [0, 1, 63, 64, 65, 127, 128, 4000, 4001, 99_999].map(Port::new);
    let (mut set, mut model) = (PortSet::default(), BTreeSet::new());
    for _ in 0..5000 {
        let port = ports[rng.below(ports.len() as u64) as usize];
        assert_eq!(set.contains(port), model.contains(&port));
        if rng.chance(0.3) {
            assert_eq!(set.insert(port), model.insert(port));
        } else {
            assert_eq!(set.remove(port), model.remove(&port));
        }
        assert!(set.iter().eq(model.iter().copied()));
        assert_eq!((set.len(), set.is_empty()), (model.len(), model.is_empty()));
        assert_eq!((set.first(), set.last()), (model.first().copied(), model.last().copied()));
        assert_eq!(set, model.iter().copied().collect());
    }
}

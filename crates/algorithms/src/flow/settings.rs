//! Reading the sizes of buffers.

use jeton_core::{Result, Scenario, refuse};

/// The number of producers.
pub(super) fn producers(scenario: &Scenario) -> usize {
    scenario.nodes() - 1
}

/// The cells of the consumer's buffer: as given, or the sum of the `shares`, or one more
/// than there are producers.
pub(super) fn capacity(scenario: &Scenario, shares: Option<&[u32]>) -> Result<u32> {
    crate::application::need_two_nodes(scenario, "flow control")?;
    let shared = shares.map(|shares| shares.iter().copied().map(u64::from).sum::<u64>());
    let cells = match (scenario.optional_param::<u64>("buffer")?, shared) {
        (Some(cells), Some(shared)) if cells != shared => {
            refuse!("--param shares add up to {shared}, but --param buffer is {cells}")
        }
        (given, shared) => given.or(shared).unwrap_or(scenario.nodes() as u64),
    };
    match u32::try_from(cells) {
        Ok(cells) if 0 < cells && cells < u32::MAX => Ok(cells),
        _ => refuse!("the buffer needs from 1 to {} cells, not {cells}", u32::MAX - 1),
    }
}

/// The setting `name`, which is one number for all producers or a list with one for each.
pub(super) fn for_each_producer(scenario: &Scenario, name: &str) -> Result<Option<Vec<u32>>> {
    let Some(text) = scenario.params.get(name) else { return Ok(None) };
    let producers = producers(scenario);
    match text.split(',').map(|size| size.trim().parse()).collect::<Result<Vec<u32>, _>>() {
        Ok(sizes) if sizes.len() == producers => Ok(Some(sizes)),
        Ok(sizes) if sizes.len() == 1 => Ok(Some(vec![sizes[0]; producers])),
        _ => refuse!(
            "--param {name}={text}: give one whole number, or one for each of the {producers} producers"
        ),
    }
}

//! From families and sizes to the names of networks.

use crate::SweepSpec;
use crate::spec::items;
use jeton_core::{Error, Result, refuse};
use jeton_topology::{FAMILIES, family};

/// A network as `jeton run` takes it, and the family that it was drawn from.
pub(crate) struct Named {
    pub family: Option<&'static str>,
    pub name: String,
}

/// Every network of `spec`, family by family.
pub(crate) fn networks(spec: &SweepSpec) -> Result<Vec<Named>> {
    let sizes = spec.sizes.clone().unwrap_or_default();
    let mut networks: Vec<Named> = Vec::new();
    for word in &spec.networks {
        let families: Option<Vec<_>> = items(word, &[',']).into_iter().map(family).collect();
        let Some(families) = families.filter(|families| !families.is_empty()) else {
            if word.chars().all(char::is_alphabetic) && !std::path::Path::new(word).exists() {
                return Err(Error::unknown("family", word, FAMILIES.map(|(family, _)| family)));
            }
            networks.push(Named { family: None, name: word.clone() });
            continue;
        };
        for family in families {
            for &nodes in &sizes.0 {
                let name = member(family, nodes, spec.degree.into())?;
                networks.push(Named { family: Some(family), name });
            }
        }
    }
    if spec.sizes.is_some() && networks.iter().all(|network| network.family.is_none()) {
        refuse!("--sizes needs a family such as ring, but {} has one size", spec.networks[0]);
    }
    networks.dedup_by(|a, b| a.name == b.name);
    Ok(networks)
}

fn member(family: &str, nodes: u64, degree: u64) -> Result<String> {
    Ok(match family {
        "grid" | "torus" => {
            // Exactly so many nodes if the sides can be within a factor of two, else nearly.
            let side = nodes.isqrt();
            let rows =
                ((nodes / 2).isqrt().max(1)..=side).rfind(|&rows| nodes.is_multiple_of(rows));
            let rows = rows.unwrap_or(side);
            format!("{family}:{rows}x{}", nodes.saturating_add(rows / 2) / rows)
        }
        "hypercube" if !nodes.is_power_of_two() => {
            refuse!("--sizes counts nodes, and no hypercube has {nodes}; try --sizes 8..1024")
        }
        "hypercube" => format!("hypercube:{}", nodes.ilog2()),
        "random" => format!("random:{nodes},{}", nodes.saturating_mul(degree.min(nodes - 1)) / 2),
        _ => format!("{family}:{nodes}"),
    })
}

//! How long messages take, in whole ticks.

use foldhash::HashMap;
use jeton_core::network::Weights;
use jeton_core::{Channels, Error, Network, Place, Port, Result, Rng, Scenario, refuse};

/// How long messages take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Delay {
    /// Each takes 1.
    Unit,
    /// Each draws a whole number between these two, both included.
    Uniform(u32, u32),
    /// Each takes its link's weight.
    Weight,
}

impl Delay {
    /// The calendar has a bucket for each tick of the longest delay.
    pub const LONGEST: u32 = 100_000;

    pub(crate) fn is_constant(self) -> bool {
        match self {
            Delay::Unit => true,
            Delay::Uniform(least, most) => least == most,
            Delay::Weight => false,
        }
    }

    fn checked(self) -> Result<Self> {
        match self {
            Delay::Uniform(least, most) if least == 0 || least > most || most > Self::LONGEST => {
                refuse!("a delay uniform:A..B needs 1 <= A <= B <= {}", Self::LONGEST)
            }
            _ => Ok(self),
        }
    }
}

impl Default for Delay {
    fn default() -> Self {
        Delay::Uniform(1, 100)
    }
}

impl std::fmt::Display for Delay {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Delay::Unit => f.write_str("unit"),
            Delay::Uniform(least, most) => write!(f, "uniform:{least}..{most}"),
            Delay::Weight => f.write_str("weight"),
        }
    }
}

impl std::str::FromStr for Delay {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, range) = text.split_once(':').unwrap_or((text, ""));
        match (name, range) {
            ("unit", "") => Ok(Delay::Unit),
            ("weight", "") => Ok(Delay::Weight),
            ("uniform", "") => Ok(Delay::default()),
            ("uniform", range) => match range.split_once("..").map(|(a, b)| (a.parse(), b.parse()))
            {
                Some((Ok(least), Ok(most))) => Delay::Uniform(least, most).checked(),
                _ => refuse!("write two whole numbers, as in uniform:1..100"),
            },
            _ => Err(Error::unknown("delay", text, ["unit", "uniform:1..100", "weight"])),
        }
    }
}

/// Draws each message's delay and keeps FIFO links in order.
pub(crate) struct Delays {
    /// The largest delay, which is the unit of reported time.
    pub longest: u32,
    least: u32,
    /// How many delays there are to draw from.
    choices: u64,
    /// Ticks for each unit of weight, if delays are weights.
    weight_scale: Option<f64>,
    rng: Rng,
    /// The last arrival on each link, modulo 2^32. Empty unless links are FIFO and not too many.
    pub last_arrivals: Vec<u32>,
    /// The same for the busy links of a large complete network, and for nodes' links to themselves.
    sparse_arrivals: Option<HashMap<(usize, Port), u64>>,
}

impl Delays {
    /// Above this many ports, a complete network keeps arrivals for busy links only.
    const DENSE_PORTS: u64 = 1 << 22;

    pub fn new(delay: Delay, scenario: &Scenario, seed: u64) -> Result<Self> {
        let network = &*scenario.network;
        let (least, longest, weight_scale) = match delay.checked()? {
            Delay::Uniform(least, most) if least < most => (least, most, None),
            Delay::Unit | Delay::Uniform(..) => (1, 1, None),
            Delay::Weight => weight_range(network).map(|(most, scale)| (1, most, Some(scale)))?,
        };
        let may_overtake = least < longest && weight_scale.is_none();
        let clamps = may_overtake && scenario.channels == Channels::Fifo;
        let is_sparse = network.adjacency().1.is_empty() && network.slots() > Self::DENSE_PORTS;
        Ok(Self {
            longest,
            least,
            choices: u64::from(longest - least + 1),
            weight_scale,
            rng: Rng::new(seed, "delays"),
            last_arrivals: vec![0; if clamps && !is_sparse { network.slots() as usize } else { 0 }],
            sparse_arrivals: clamps.then(HashMap::default),
        })
    }

    /// The delay of a message that enters the link at `slot` at `now`, by this `port`.
    #[inline(always)]
    pub fn draw(&mut self, slot: usize, now: u64, place: &Place, port: Port) -> u32 {
        let drawn = self.least + self.rng.below(self.choices) as u32;
        let Some(last) = self.last_arrivals.get_mut(slot) else {
            std::hint::cold_path();
            return self.adjust(drawn, now, place, port);
        };
        // An arrival in the past wraps round to far more than the longest delay.
        let ahead = last.wrapping_sub(now as u32);
        let delay = drawn.max(std::hint::select_unpredictable(ahead <= self.longest, ahead, 0));
        *last = (now as u32).wrapping_add(delay);
        delay
    }

    #[inline(never)]
    fn adjust(&mut self, drawn: u32, now: u64, place: &Place, port: Port) -> u32 {
        if let Some(scale) = self.weight_scale.filter(|_| port != Port::OWN) {
            let weight = place.scenario().network.weight(place.position(), port);
            return ((weight * scale).round() as u32).clamp(1, self.longest);
        }
        let Some(arrivals) = &mut self.sparse_arrivals else { return drawn };
        if arrivals.len() == arrivals.capacity() {
            arrivals.retain(|_, arrival| *arrival > now);
            arrivals.reserve(arrivals.len());
        }
        let last = arrivals.entry((place.position(), port)).or_default();
        *last = (now + u64::from(drawn)).max(*last);
        (*last - now) as u32
    }
}

/// The longest delay in ticks, and the ticks for each unit of weight.
fn weight_range(network: &Network) -> Result<(u32, f64)> {
    match &network.weights {
        Weights::Unit => Ok((1, 1.0)),
        Weights::Drawn(_) => Ok((Weights::HEAVIEST_DRAWN as u32, 1.0)),
        Weights::Listed(weights) => {
            if let Some(negative) = weights.iter().find(|&&weight| weight < 0.0) {
                refuse!("--delay weight needs weights of 0 or more, but a link weighs {negative}");
            }
            let heaviest = weights.iter().fold(0.0, |most: f64, &weight| most.max(weight));
            let longest = f64::from(Delay::LONGEST);
            let are_ticks =
                heaviest <= longest && weights.iter().all(|weight| weight.fract() == 0.0);
            Ok(if are_ticks {
                ((heaviest as u32).max(1), 1.0)
            } else {
                (Delay::LONGEST, longest / heaviest)
            })
        }
    }
}

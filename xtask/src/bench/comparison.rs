//! Our quality and time beside the peers'.

use std::fmt;

use anyhow::Result;

use super::PeerResult;
use crate::terminal;
use crate::timing::duration;

/// How well and how fast one program did on one table. NaN stands for "does not apply".
#[derive(Clone, Debug)]
pub struct Measurement {
    name: String,
    quality: f64,
    seconds: f64,
}

impl Measurement {
    /// The measurement of the program called `name`.
    pub fn new(name: impl Into<String>, quality: f64, seconds: f64) -> Self {
        Self { name: name.into(), quality, seconds }
    }
}

/// One task on several tables. It prints each peer's time as a multiple of ours, and the geometric
/// means of those ratios.
#[derive(Clone, Debug)]
pub struct Comparison {
    title: String,
    quality_name: String,
    contests: Vec<Contest>,
}

#[derive(Clone, Debug)]
struct Contest {
    table: String,
    ours: Measurement,
    peers: Vec<Measurement>,
}

impl Comparison {
    /// A comparison on no tables yet, whose quality is measured as `quality_name`.
    pub fn new(title: impl Into<String>, quality_name: impl Into<String>) -> Self {
        Self { title: title.into(), quality_name: quality_name.into(), contests: Vec::new() }
    }

    /// Whether it has no table.
    pub fn is_empty(&self) -> bool {
        self.contests.is_empty()
    }

    /// Adds a table's measurements.
    pub fn add(&mut self, table: impl Into<String>, ours: Measurement, peers: Vec<Measurement>) {
        self.contests.push(Contest { table: table.into(), ours, peers });
    }

    /// Adds a table's measurements, taking each peer's from the two named fields of its result.
    pub fn add_results(
        &mut self,
        table: impl Into<String>,
        ours: Measurement,
        peers: &[PeerResult],
        [quality, seconds]: [&str; 2],
    ) -> Result<()> {
        let peers = peers.iter().map(|peer| peer.measurement(quality, seconds));
        self.add(table, ours, peers.collect::<Result<_>>()?);
        Ok(())
    }

    /// The ratios of each peer on every table that timed it, then those of each table's fastest.
    fn ratios(&self) -> Vec<(&str, Vec<f64>)> {
        let mut by_peer: Vec<(&str, Vec<f64>)> = Vec::new();
        let mut fastest = Vec::new();
        for Contest { ours, peers, .. } in &self.contests {
            let ratios = peers.iter().map(|peer| (peer.name.as_str(), peer.seconds / ours.seconds));
            let ratios = ratios.filter(|(_, ratio)| ratio.is_finite());
            fastest.extend(ratios.clone().map(|(_, ratio)| ratio).reduce(f64::min));
            for (name, ratio) in ratios {
                match by_peer.iter_mut().find(|(known, _)| *known == name) {
                    Some((_, known)) => known.push(ratio),
                    None => by_peer.push((name, vec![ratio])),
                }
            }
        }
        if by_peer.len() > 1 {
            by_peer.push(("fastest peer", fastest));
        }
        by_peer
    }
}

fn times(ratio: f64) -> String {
    format!("{ratio:.*}x", if ratio < 10.0 { 2 } else { 1 })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cell = |value: f64, show: fn(f64) -> String| {
            if value.is_nan() { String::new() } else { show(value) }
        };
        let mut rows = Vec::new();
        for Contest { table, ours, peers } in &self.contests {
            rows.extend([ours].into_iter().chain(peers).map(
                |Measurement { name, quality, seconds }| {
                    let quality = cell(*quality, |value| format!("{value:.4}"));
                    let ratio = cell(seconds / ours.seconds, times);
                    vec![table.clone(), name.clone(), quality, cell(*seconds, duration), ratio]
                },
            ));
        }
        for (name, ratios) in self.ratios() {
            let mean =
                (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
            let label = format!("geometric mean of {}", ratios.len());
            rows.push(vec![label, name.to_owned(), String::new(), String::new(), times(mean)]);
        }
        let header = ["Table", "Program", &self.quality_name, "Time", "Time / ours"];
        write!(f, "{}\n\n{}", self.title, terminal::table(&header, rows))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_are_geometric_and_skip_untimed_peers() {
        let mut comparison = Comparison::new("Queries", "Accuracy");
        let timed = |name, seconds| Measurement::new(name, 0.9, seconds);
        comparison.add("one", timed("ours", 1.0), vec![timed("a", 2.0), timed("b", 4.0)]);
        comparison.add(
            "two",
            timed("ours", 2.0),
            vec![timed("a", 16.0), timed("b", 9.0), timed("c", f64::NAN)],
        );
        let text = comparison.to_string().replace(' ', "");
        for row in [
            "|two|a|0.9000|16.0s|8.00x|",
            "|two|c|0.9000|||",
            "of2|a|||4.00x|",
            "of2|fastestpeer|||3.00x|",
        ] {
            assert!(text.contains(row), "{comparison}");
        }
    }
}

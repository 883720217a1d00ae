//! The paper's rule store: concurrence, inclusion, conflict and rule confidence.

use serde::{Deserialize, Serialize};

use crate::condition::{Comparison, Test};

/// A rule with the paper's three counters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredRule {
    /// At most one per column and comparison, in rising order.
    pub tests: Vec<Test>,
    pub class: usize,
    pub appearances: u64,
    pub duration: f64,
    pub conflicts: u64,
}

impl StoredRule {
    /// The rule for a path of tests, keeping only the tightest of each kind.
    pub(super) fn new(path: &[Test], class: usize) -> Self {
        let mut tests = path.to_vec();
        tests.sort_by_key(key);
        tests.dedup_by(|test, kept| {
            let same = key(test) == key(kept);
            if same {
                *kept = tighter(*kept, *test);
            }
            same
        });
        Self { tests, class, appearances: 1, duration: 0.0, conflicts: 0 }
    }

    /// Whether both rules make the same tests, give or take each column's tolerance.
    fn is_near(&self, other: &Self, tolerances: &[f64]) -> bool {
        self.tests.len() == other.tests.len()
            && self.tests.iter().zip(&other.tests).all(|(ours, theirs)| {
                key(ours) == key(theirs)
                    && (ours.value - theirs.value).abs() <= tolerances[ours.column]
            })
    }

    /// The kinds of test that both rules make, each at its tighter threshold.
    fn shared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Test> + 'a {
        self.tests.iter().filter_map(|ours| {
            let theirs = other.tests.iter().find(|theirs| key(theirs) == key(ours))?;
            (ours.implies(theirs) || theirs.implies(ours)).then(|| tighter(*ours, *theirs))
        })
    }

    /// How many tests the rules share, if that is all of the shorter rule's.
    fn inclusion(&self, other: &Self) -> Option<usize> {
        let shorter = self.tests.len().min(other.tests.len());
        (shorter > 0 && self.shared(other).count() == shorter).then_some(shorter)
    }
}

fn key(test: &Test) -> (usize, Comparison) {
    (test.column, test.comparison)
}

fn tighter(one: Test, other: Test) -> Test {
    if other.implies(&one) { other } else { one }
}

/// Merges one block's rules into the store. Thresholds within a column's tolerance are the same.
pub(super) fn merge(store: &mut Vec<StoredRule>, block: Vec<StoredRule>, tolerances: &[f64]) {
    let earlier = store.len();
    let mut seen = vec![false; earlier];
    let mut conflicts = Vec::new();
    for rule in block {
        let (near, opposed): (Vec<usize>, Vec<usize>) = (0..earlier)
            .filter(|&index| store[index].is_near(&rule, tolerances))
            .partition(|&index| store[index].class == rule.class);
        let matched = near.first().copied().or_else(|| include(&mut store[..earlier], &rule));
        match matched {
            Some(index) => seen[index] = true,
            None => store.push(rule),
        }
        let result = matched.unwrap_or(store.len() - 1);
        for other in opposed {
            store[other].conflicts += 1;
            store[result].conflicts += 1;
            conflicts.push((other.min(result), other.max(result)));
        }
    }
    for (rule, seen) in store.iter_mut().zip(seen) {
        rule.appearances += u64::from(seen);
        rule.duration = if seen { rule.duration + 1.0 } else { rule.duration / 2.0 };
    }

    let confidences = confidences(store);
    let mut kept = vec![true; store.len()];
    for (older, newer) in conflicts {
        kept[if confidences[newer] < confidences[older] { newer } else { older }] = false;
    }
    let mut kept = kept.into_iter();
    store.retain(|_| kept.next() == Some(true));
}

/// Narrows the stored rule that shares most tests with `rule`, the oldest on a tie.
fn include(store: &mut [StoredRule], rule: &StoredRule) -> Option<usize> {
    let alike = store.iter().enumerate().filter(|(_, stored)| stored.class == rule.class);
    let included = alike.filter_map(|(index, stored)| Some((index, stored.inclusion(rule)?)));
    let (index, _) = included.rev().max_by_key(|&(_, shared)| shared)?;
    store[index].tests = store[index].shared(rule).collect();
    Some(index)
}

/// Each rule's share of the most appearances and of the longest duration, less its conflicts.
pub(super) fn confidences(store: &[StoredRule]) -> Vec<f64> {
    let most = store.iter().map(|rule| rule.appearances).max().unwrap_or(1).max(1) as f64;
    let longest = store.iter().map(|rule| rule.duration).fold(0.0, f64::max);
    let lasting = |rule: &StoredRule| if longest > 0.0 { rule.duration / longest } else { 0.0 };
    store.iter().map(|r| r.appearances as f64 / most + lasting(r) - r.conflicts as f64).collect()
}

/// Drops the rules of lowest confidence, the oldest on a tie.
pub(super) fn cap(store: &mut Vec<StoredRule>, max_rules: usize) {
    let mut confidences = confidences(store);
    while store.len() > max_rules {
        let by_confidence = |&a: &usize, &b: &usize| confidences[a].total_cmp(&confidences[b]);
        let Some(lowest) = (0..store.len()).min_by(by_confidence) else { break };
        store.remove(lowest);
        confidences.remove(lowest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Comparison::{Above, AtMost, Is};

    fn rule(tests: &[(usize, Comparison, f64)], class: usize) -> StoredRule {
        let test = |&(column, comparison, value)| Test { column, comparison, value };
        StoredRule::new(&tests.iter().map(test).collect::<Vec<_>>(), class)
    }

    fn merged(blocks: &[&[StoredRule]]) -> Vec<StoredRule> {
        let mut store = Vec::new();
        blocks.iter().for_each(|block| merge(&mut store, block.to_vec(), &[0.0; 3]));
        store
    }

    #[test]
    fn counters_follow_the_papers_example() {
        let first = rule(&[(0, AtMost, 5.0)], 0);
        let second = |class| rule(&[(0, Above, 5.0), (1, AtMost, 2.0)], class);
        let third = rule(&[(0, Above, 5.0), (1, Above, 2.0)], 0);
        let tree = [first.clone(), second(1), third];
        // The newcomer shares no full set of tests with a rule of its class, so it only conflicts.
        let store = merged(&[&tree, &tree, &[first, second(0)]]);

        let counters: Vec<_> =
            store.iter().map(|r| (r.appearances, r.duration, r.conflicts)).collect();
        assert_eq!(counters, [(3, 2.0, 0), (2, 0.5, 1), (2, 0.5, 0)]);
        for (found, expected) in confidences(&store).iter().zip([2.0, -1.0 / 12.0, 11.0 / 12.0]) {
            assert!((found - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn inclusion_keeps_the_shared_tests_at_their_tightest() {
        let long = rule(&[(0, AtMost, 50.0), (1, AtMost, 40.0), (2, AtMost, 2.0)], 0);
        let short = rule(&[(0, AtMost, 60.0), (1, AtMost, 30.0)], 0);
        let store = merged(&[&[long], &[short]]);
        assert_eq!(store.len(), 1);
        assert_eq!(store[0].tests, rule(&[(0, AtMost, 50.0), (1, AtMost, 30.0)], 0).tests);
        assert_eq!(store[0].appearances, 2);
    }

    #[test]
    fn different_categories_never_merge() {
        assert_eq!(merged(&[&[rule(&[(0, Is, 0.0)], 0)], &[rule(&[(0, Is, 1.0)], 0)]]).len(), 2);
    }

    #[test]
    fn a_cap_drops_the_least_confident_rule() {
        let rules = [rule(&[(0, AtMost, 1.0)], 0), rule(&[(0, Above, 1.0)], 1)];
        let mut store = merged(&[&rules, &rules[1..]]);
        cap(&mut store, 1);
        assert_eq!(store.iter().map(|rule| rule.class).collect::<Vec<_>>(), [1]);
    }
}

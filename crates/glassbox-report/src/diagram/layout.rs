//! Layered graph layout, after Sugiyama, Tagawa and Toda (1981).
//!
//! Nodes go into layers so that edges point onwards; a long edge gets a waypoint in each layer
//! that it crosses; each layer is ordered to avoid crossings, then spaced to keep edges short.

const GAP: f64 = 12.0;
const SWEEPS: usize = 24;

/// Places for the given nodes, followed by those of the waypoints.
pub(super) struct Layout {
    pub(super) layer: Vec<usize>,
    /// The middle of each place, measured along its layer.
    pub(super) position: Vec<f64>,
    /// The places that each edge passes, ends included; empty if the edge would close a cycle.
    pub(super) routes: Vec<Vec<usize>>,
    /// The length of the longest layer.
    pub(super) extent: f64,
}

impl Layout {
    /// Lays out nodes that take up `breadths` along their layers.
    pub(super) fn new(breadths: &[f64], edges: &[(usize, usize)]) -> Self {
        let mut layer = layers(breadths.len(), edges);
        let mut routes = Vec::new();
        for &(from, to) in edges {
            let first = layer.len();
            layer.extend(layer[from] + 1..layer[to]);
            let route = [from].into_iter().chain(first..layer.len()).chain([to]);
            routes.push(if layer[from] < layer[to] { route.collect() } else { Vec::new() });
        }
        let places = layer.len();
        let (mut parents, mut children) = (vec![Vec::new(); places], vec![Vec::new(); places]);
        for step in routes.iter().flat_map(|route: &Vec<usize>| route.windows(2)) {
            children[step[0]].push(step[1]);
            parents[step[1]].push(step[0]);
        }
        let mut rows = vec![Vec::new(); layer.iter().max().map_or(0, |last| last + 1)];
        for (place, &at) in layer.iter().enumerate() {
            rows[at].push(place);
        }
        let mut breadths = breadths.to_vec();
        breadths.resize(places, 0.0);

        let mut position = if parents.iter().all(|parents| parents.len() <= 1) {
            place_trees(&rows, &parents, &children, &breadths)
        } else {
            place_graph(rows, &parents, &children, &breadths)
        };
        let ends =
            |side: f64| position.iter().zip(&breadths).map(move |(at, size)| at + side * size);
        let start = ends(-0.5).reduce(f64::min).unwrap_or(0.0);
        let extent = ends(0.5).fold(start, f64::max) - start;
        position.iter_mut().for_each(|middle| *middle -= start);
        Self { layer, position, routes, extent }
    }
}

/// Gives each subtree a strip of its own, with its root in the middle.
fn place_trees(
    rows: &[Vec<usize>],
    parents: &[Vec<usize>],
    children: &[Vec<usize>],
    breadths: &[f64],
) -> Vec<f64> {
    let together =
        |strips: &[f64], nodes: &[usize]| nodes.iter().map(|&node| strips[node]).sum::<f64>();
    let mut strips = vec![0.0; breadths.len()];
    for &node in rows.iter().rev().flatten() {
        strips[node] = together(&strips, &children[node]).max(breadths[node] + GAP);
    }
    let mut position = vec![0.0; breadths.len()];
    let line_up = |position: &mut [f64], nodes: &[usize], middle: f64| {
        let mut start = middle - together(&strips, nodes) / 2.0;
        for &node in nodes {
            position[node] = start + strips[node] / 2.0;
            start += strips[node];
        }
    };
    let roots: Vec<_> = (0..parents.len()).filter(|&node| parents[node].is_empty()).collect();
    line_up(&mut position, &roots, 0.0);
    for &node in rows.iter().flatten() {
        let middle = position[node];
        line_up(&mut position, &children[node], middle);
    }
    position
}

/// Sweeps to and fro over the layers, drawing each place towards its neighbours in the last one.
fn place_graph(
    mut rows: Vec<Vec<usize>>,
    parents: &[Vec<usize>],
    children: &[Vec<usize>],
    breadths: &[f64],
) -> Vec<f64> {
    let mut position = vec![0.0; breadths.len()];
    for sweep in 0..SWEEPS {
        let neighbours = if sweep % 2 == 0 { parents } else { children };
        for row in &mut rows {
            let wish = |&place: &usize| match neighbours[place].as_slice() {
                [] => position[place],
                all => all.iter().map(|&other| position[other]).sum::<f64>() / all.len() as f64,
            };
            // The later sweeps keep the order, so that the positions settle.
            if sweep < SWEEPS / 2 {
                row.sort_by(|a, b| wish(a).total_cmp(&wish(b)));
            }
            let spaced = space(row.iter().map(|place| (wish(place), breadths[*place])));
            for (&place, middle) in row.iter().zip(spaced) {
                position[place] = middle;
            }
        }
        rows.reverse();
    }
    position
}

/// The length of the longest path to each node. A cycle is cut at its first node.
fn layers(nodes: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut waiting = vec![0; nodes];
    edges.iter().for_each(|&(_, to)| waiting[to] += 1);
    let (mut layer, mut placed) = (vec![0; nodes], vec![false; nodes]);
    while let Some(next) =
        (0..nodes).filter(|&node| !placed[node]).min_by_key(|&node| waiting[node] > 0)
    {
        placed[next] = true;
        for &(_, to) in edges.iter().filter(|&&(from, to)| from == next && !placed[to]) {
            waiting[to] -= 1;
            layer[to] = layer[to].max(layer[next] + 1);
        }
    }
    layer
}

/// The middles nearest to the wished ones that keep `(wish, breadth)` items in order and apart.
///
/// Less each item's offset in a tight row, this is isotonic regression: pool adjacent violators.
fn space(items: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
    let (mut offsets, mut end) = (Vec::new(), 0.0);
    let mut pools: Vec<(f64, usize)> = Vec::new();
    let mean = |(sum, count): (f64, usize)| sum / count as f64;
    for (wish, breadth) in items {
        let offset = end + breadth / 2.0;
        offsets.push(offset);
        end += breadth + GAP;
        let mut pool = (wish - offset, 1);
        while let Some(last) = pools.pop_if(|last| mean(*last) > mean(pool)) {
            pool = (pool.0 + last.0, pool.1 + last.1);
        }
        pools.push(pool);
    }
    let shifts = pools.into_iter().flat_map(|pool| std::iter::repeat_n(mean(pool), pool.1));
    shifts.zip(offsets).map(|(shift, offset)| shift + offset).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_keeps_its_order_and_no_nodes_overlap() {
        let edges: Vec<_> = (1..127).map(|node| ((node - 1) / 2, node)).collect();
        let layout = Layout::new(&[50.0; 127], &edges);
        for node in (1..127).filter(|&node| layout.layer[node] == layout.layer[node - 1]) {
            assert!(layout.position[node] - layout.position[node - 1] > 50.0);
        }
        assert!((layout.position[0] - layout.extent / 2.0).abs() < 1e-6);
    }

    #[test]
    fn a_long_edge_passes_beside_the_nodes_between() {
        let layout = Layout::new(&[50.0; 3], &[(0, 1), (1, 2), (0, 2)]);
        assert_eq!(layout.routes[2], [0, 3, 2]);
        assert!((layout.position[3] - layout.position[1]).abs() > 25.0);
    }
}

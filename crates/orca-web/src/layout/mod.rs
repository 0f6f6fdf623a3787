//! Where each task and dependency goes in the graph.
//!
//! Waves stand side by side. Within a wave, each group of connected tasks is arranged on its own,
//! the groups are packed, and tasks with no edges fill a grid. Every node has one size and stands
//! in a column, so the gaps between columns are always free for edges to run in.
//!
//! A layout depends on the [`Topology`] alone, so a change of status moves nothing.

mod geometry;
mod layered;
mod route;
mod simple;

use std::collections::{BTreeMap, HashMap};

use self::geometry::{COLUMN_GAP, COLUMN_PITCH, Cluster, Edge, ROW_GAP, WAVE_GAP, WAVE_HEADER};
pub(crate) use self::geometry::{NODE_HEIGHT, NODE_WIDTH, Point, WAVE_PADDING};

/// The shape of a graph. Nodes are numbered from 0, wave after wave.
#[derive(Debug, Default, Hash)]
pub(crate) struct Topology {
    /// How many nodes each wave has.
    pub(crate) waves: Vec<usize>,
    /// From a dependency to its dependant.
    pub(crate) edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WaveFrame {
    pub(crate) x: i32,
    pub(crate) width: i32,
    pub(crate) height: i32,
}

/// A drawing of a [`Topology`]. Each list is in the topology's order.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) width: i32,
    pub(crate) height: i32,
    /// The top left corner of each node.
    pub(crate) nodes: Vec<Point>,
    /// The SVG path of each edge.
    pub(crate) edges: Vec<String>,
    pub(crate) waves: Vec<WaveFrame>,
    /// Whether some group was too large for the layout that untangles edges.
    pub(crate) simplified: bool,
}

/// Nodes of one wave that are connected, with their edges renumbered to match.
#[derive(Default)]
struct Group {
    nodes: Vec<usize>,
    edges: Vec<Edge>,
}

impl Layout {
    pub(crate) fn of(topology: &Topology) -> Self {
        let node_count = topology.waves.iter().sum();
        let mut layout = Self {
            nodes: vec![Point::default(); node_count],
            ..Self::default()
        };
        let mut crossings = HashMap::new();
        let mut budget = layered::Budget::default();
        for groups in groups_by_wave(topology) {
            let (connected, alone): (Vec<_>, Vec<_>) =
                groups.into_iter().partition(|group| group.nodes.len() > 1);
            let mut clusters = Vec::new();
            for Group { nodes, edges } in connected {
                let cluster =
                    layered::arrange(nodes.len(), &edges, &mut budget).unwrap_or_else(|| {
                        layout.simplified = true;
                        simple::arrange(nodes.len(), &edges)
                    });
                clusters.push((nodes, cluster));
            }
            let alone = alone.into_iter().flat_map(|group| group.nodes).collect();
            layout.place_wave(clusters, alone, &mut crossings);
        }
        let path = |edge: &Edge| {
            let crossings = crossings.get(edge).map_or(&[][..], Vec::as_slice);
            route::path(layout.nodes[edge.0], layout.nodes[edge.1], crossings)
        };
        layout.edges = topology.edges.iter().map(path).collect();
        layout
    }

    /// Roughly the memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        let paths = self
            .edges
            .iter()
            .map(|path| path.capacity() + size_of::<String>());
        size_of_val(self.nodes.as_slice()) + paths.sum::<usize>()
    }

    /// Packs clusters in rows to the right of the waves so far, with the lone nodes under them.
    fn place_wave(
        &mut self,
        mut clusters: Vec<(Vec<usize>, Cluster)>,
        alone: Vec<usize>,
        crossings: &mut HashMap<Edge, Vec<i32>>,
    ) {
        let node_count = alone.len() + clusters.iter().map(|(nodes, _)| nodes.len()).sum::<usize>();
        let widest = clusters
            .iter()
            .map(|(_, cluster)| cluster.columns())
            .max()
            .unwrap_or(0);
        let columns = widest.max(simple::grid_columns(node_count));
        let grid = simple::grid(alone.len(), columns);
        clusters.push((alone, grid));

        let x = if self.waves.is_empty() {
            0
        } else {
            self.width + WAVE_GAP
        };
        let (mut column, mut top, mut bottom, mut used) = (0, WAVE_HEADER, WAVE_HEADER, 1);
        for (nodes, cluster) in clusters.into_iter().filter(|(nodes, _)| !nodes.is_empty()) {
            if column + cluster.columns() > columns {
                (column, top) = (0, bottom + 2 * ROW_GAP);
            }
            for (&node, place) in nodes.iter().zip(&cluster.places) {
                let x = x + WAVE_PADDING + (column + place.0) * COLUMN_PITCH;
                self.nodes[node] = Point {
                    x,
                    y: top + place.1,
                };
            }
            column += cluster.columns();
            used = used.max(column);
            bottom = bottom.max(top + cluster.height());
            crossings.extend(cluster.crossings.into_iter().map(|((from, to), heights)| {
                (
                    (nodes[from], nodes[to]),
                    heights.into_iter().map(|y| top + y).collect(),
                )
            }));
        }
        let width = used * COLUMN_PITCH - COLUMN_GAP + 2 * WAVE_PADDING;
        let height = bottom + WAVE_PADDING;
        self.waves.push(WaveFrame { x, width, height });
        self.width = x + width;
        self.height = self.height.max(height);
    }
}

/// Splits each wave into its connected groups, in the order of their first nodes.
fn groups_by_wave(topology: &Topology) -> Vec<Vec<Group>> {
    let sizes = topology.waves.iter().enumerate();
    let wave_of: Vec<_> = sizes
        .flat_map(|(wave, &size)| std::iter::repeat_n(wave, size))
        .collect();
    let inside = |&&(from, to): &&Edge| from != to && wave_of[from] == wave_of[to];

    let mut leaders: Vec<_> = (0..wave_of.len()).collect();
    for &(from, to) in topology.edges.iter().filter(inside) {
        let (from, to) = (leader(&mut leaders, from), leader(&mut leaders, to));
        leaders[from.max(to)] = from.min(to);
    }

    let mut groups = BTreeMap::<usize, Group>::new();
    let mut numbers = Vec::with_capacity(wave_of.len());
    for node in 0..wave_of.len() {
        let group = groups.entry(leader(&mut leaders, node)).or_default();
        numbers.push(group.nodes.len());
        group.nodes.push(node);
    }
    for &(from, to) in topology.edges.iter().filter(inside) {
        let group = groups.entry(leader(&mut leaders, from)).or_default();
        group.edges.push((numbers[from], numbers[to]));
    }

    let mut waves: Vec<Vec<Group>> = topology.waves.iter().map(|_| Vec::new()).collect();
    for (first, group) in groups {
        waves[wave_of[first]].push(group);
    }
    waves
}

/// The first node of a node's group. Paths are halved on the way, as in any union-find.
fn leader(leaders: &mut [usize], mut node: usize) -> usize {
    while leaders[node] != node {
        leaders[node] = leaders[leaders[node]];
        node = leaders[node];
    }
    node
}

#[cfg(test)]
mod tests;

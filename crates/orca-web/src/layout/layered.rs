//! The layout that untangles edges. This is the only module that knows `dugong`.

use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, NodeLabel, RankDir, WorkControl, WorkError};

use super::geometry::{COLUMN_GAP, Cluster, Edge, NODE_HEIGHT, NODE_WIDTH, ROW_GAP};
use super::simple;

/// Larger groups would use up the budget, so they are not tried.
const MAX_NODES: usize = 700;

/// In a group of 500, finding the very shortest edges takes longer than the rest of the layout.
const MAX_NODES_FOR_SHORTEST_EDGES: usize = 200;

/// A taller column is a ribbon that nobody can read, however quickly it was laid out.
const MAX_COLUMN_NODES: usize = 60;

/// The work that dugong does, and does not count, for each column that an edge crosses.
const WORK_PER_CROSSING: usize = 3000;

/// The work that one graph may take. Counting work instead of time keeps a layout the same on
/// every machine and under any load.
pub(super) struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(20_000_000)
    }
}

impl WorkControl for Budget {
    fn charge(&mut self, units: usize) -> Result<(), WorkError> {
        self.0 = self.0.checked_sub(units).ok_or(WorkError::Interrupted)?;
        Ok(())
    }
}

/// Arranges a connected group, or gives up if that is too much work or would not be readable.
pub(super) fn arrange(node_count: usize, edges: &[Edge], budget: &mut Budget) -> Option<Cluster> {
    if node_count > MAX_NODES {
        return None;
    }
    let depths = simple::depths(node_count, edges);
    let crossings: usize = edges
        .iter()
        .map(|&(from, to)| depths[from].abs_diff(depths[to]))
        .sum();
    budget
        .charge(crossings.saturating_mul(WORK_PER_CROSSING))
        .ok()?;

    let names: Vec<_> = (0..node_count).map(|node| format!("n{node}")).collect();
    let mut graph = build(&names, edges);
    dugong::layout_controlled(&mut graph, budget).ok()?;

    let centre = |name: &String| {
        let node = graph.node(name)?;
        Some((node.x?.round() as i32, node.y?.round() as i32))
    };
    let centres: Vec<_> = names.iter().map(centre).collect::<Option<_>>()?;
    let mut columns: Vec<_> = centres.iter().map(|&(x, _)| x).collect();
    columns.sort_unstable();
    if columns
        .chunk_by(i32::eq)
        .any(|column| column.len() > MAX_COLUMN_NODES)
    {
        return None;
    }
    columns.dedup();

    let mut cluster = Cluster::default();
    for &(x, y) in &centres {
        cluster
            .places
            .push((columns.binary_search(&x).ok()? as i32, y - NODE_HEIGHT / 2));
    }
    for &(from, to) in edges {
        let between = centres[from].0 + 1..centres[to].0;
        let points = &graph.edge(&names[from], &names[to], None)?.points;
        let points = points
            .iter()
            .map(|point| (point.x.round() as i32, point.y.round() as i32));
        let in_column =
            |(x, _): &(i32, i32)| between.contains(x) && columns.binary_search(x).is_ok();
        let heights: Vec<_> = points.filter(in_column).map(|(_, y)| y).collect();
        if !heights.is_empty() {
            cluster.crossings.insert((from, to), heights);
        }
    }
    Some(raised(cluster))
}

fn build(names: &[String], edges: &[Edge]) -> Graph<NodeLabel, EdgeLabel, GraphLabel> {
    let mut graph = Graph::new(GraphOptions {
        multigraph: true,
        compound: true,
        directed: true,
    });
    graph.set_graph(GraphLabel {
        rankdir: RankDir::LR,
        nodesep: ROW_GAP.into(),
        ranksep: COLUMN_GAP.into(),
        edgesep: 8.0,
        ranker: (names.len() > MAX_NODES_FOR_SHORTEST_EDGES).then(|| "tight-tree".to_owned()),
        ..GraphLabel::default()
    });
    for name in names {
        let (width, height) = (NODE_WIDTH.into(), NODE_HEIGHT.into());
        graph.set_node(
            name,
            NodeLabel {
                width,
                height,
                ..NodeLabel::default()
            },
        );
    }
    for &(from, to) in edges {
        // With the default weight of 0, nothing pulls an edge short.
        let label = EdgeLabel {
            weight: 1.0,
            ..EdgeLabel::default()
        };
        graph.set_edge_with_label(&names[from], &names[to], label);
    }
    graph
}

/// Moves a cluster so that its highest node or edge is at 0.
fn raised(mut cluster: Cluster) -> Cluster {
    let tops = cluster.places.iter_mut().map(|(_, top)| top);
    let mut heights: Vec<_> = tops
        .chain(cluster.crossings.values_mut().flatten())
        .collect();
    let highest = heights.iter().map(|height| **height).min().unwrap_or(0);
    heights.iter_mut().for_each(|height| **height -= highest);
    cluster
}

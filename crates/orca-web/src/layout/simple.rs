//! Arrangements that take time in proportion to their size, whatever the shape of the graph.

use std::collections::BTreeMap;

use super::geometry::{Cluster, Edge, ROW_PITCH};

/// How many columns make a grid of this many nodes about as wide as it is tall.
pub(super) fn grid_columns(node_count: usize) -> i32 {
    (node_count as f64 * 0.4).sqrt().ceil().max(1.0) as i32
}

/// Nodes in reading order.
pub(super) fn grid(node_count: usize, columns: i32) -> Cluster {
    let places = (0..node_count as i32).map(|node| (node % columns, node / columns * ROW_PITCH));
    Cluster {
        places: places.collect(),
        ..Cluster::default()
    }
}

/// Puts each node to the right of its dependencies, and wraps a tall rank into several columns.
pub(super) fn arrange(node_count: usize, edges: &[Edge]) -> Cluster {
    let mut ranks = BTreeMap::<usize, Vec<usize>>::new();
    for (node, rank) in depths(node_count, edges).into_iter().enumerate() {
        ranks.entry(rank).or_default().push(node);
    }
    let rows = node_count.div_ceil(grid_columns(node_count) as usize);
    let mut places = vec![(0, 0); node_count];
    for (column, nodes) in (0..).zip(ranks.values().flat_map(|rank| rank.chunks(rows))) {
        for (row, &node) in (0..).zip(nodes) {
            places[node] = (column, row * ROW_PITCH);
        }
    }
    Cluster {
        places,
        ..Cluster::default()
    }
}

/// The longest chain of dependencies behind each node. A cycle is entered at its first node.
pub(super) fn depths(node_count: usize, edges: &[Edge]) -> Vec<usize> {
    let mut dependants = vec![Vec::new(); node_count];
    let mut waiting = vec![0_usize; node_count];
    for &(from, to) in edges {
        dependants[from].push(to);
        waiting[to] += 1;
    }
    let mut depths = vec![0; node_count];
    let mut placed = vec![false; node_count];
    let mut free: Vec<_> = (0..node_count).filter(|&node| waiting[node] == 0).collect();
    let mut remaining = 0..node_count;
    while let Some(node) = free.pop().or_else(|| remaining.find(|&node| !placed[node])) {
        placed[node] = true;
        for &dependant in dependants[node]
            .iter()
            .filter(|&&dependant| !placed[dependant])
        {
            depths[dependant] = depths[dependant].max(depths[node] + 1);
            waiting[dependant] -= 1;
            if waiting[dependant] == 0 {
                free.push(dependant);
            }
        }
    }
    depths
}

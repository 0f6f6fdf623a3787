//! The sizes and shapes that every part of a layout uses.

use std::collections::HashMap;

pub(crate) const NODE_WIDTH: i32 = 208;
pub(crate) const NODE_HEIGHT: i32 = 70;
pub(super) const COLUMN_GAP: i32 = 36;
pub(super) const ROW_GAP: i32 = 16;
pub(super) const COLUMN_PITCH: i32 = NODE_WIDTH + COLUMN_GAP;
pub(super) const ROW_PITCH: i32 = NODE_HEIGHT + ROW_GAP;
/// Between a wave's frame and its nodes. Edges that change level run in it.
pub(crate) const WAVE_PADDING: i32 = 18;
/// The room for a wave's caption, and under it the channel that long edges follow.
pub(super) const WAVE_HEADER: i32 = 56;
pub(super) const WAVE_GAP: i32 = 20;

pub(crate) type Edge = (usize, usize);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Point {
    pub(crate) x: i32,
    pub(crate) y: i32,
}

/// A group of nodes, arranged relative to its own corner.
#[derive(Default)]
pub(super) struct Cluster {
    /// The column and top of each node.
    pub(super) places: Vec<(i32, i32)>,
    /// For an edge that skips columns, the height at which it crosses each.
    pub(super) crossings: HashMap<Edge, Vec<i32>>,
}

impl Cluster {
    pub(super) fn columns(&self) -> i32 {
        self.places
            .iter()
            .map(|(column, _)| column + 1)
            .max()
            .unwrap_or(0)
    }

    pub(super) fn height(&self) -> i32 {
        let nodes = self.places.iter().map(|(_, top)| top + NODE_HEIGHT);
        nodes
            .chain(self.crossings.values().flatten().copied())
            .max()
            .unwrap_or(0)
    }
}

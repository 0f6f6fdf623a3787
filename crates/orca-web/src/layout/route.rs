//! The path of an edge. An edge that ran behind a node would read as a dependency on it, so paths
//! bend only in the gaps between columns.

use std::fmt::Write;

use super::geometry::{COLUMN_GAP, COLUMN_PITCH, NODE_HEIGHT, NODE_WIDTH, Point, WAVE_HEADER};

/// The height of the free channel above every node.
const CHANNEL: i32 = WAVE_HEADER - 16;
/// The radius of a corner.
const BEND: i32 = 6;
/// How far from a node its edges turn towards the channel.
const STUB: i32 = 13;

/// From the right side of one node to the left side of another, crossing the columns between them
/// at the given heights.
pub(super) fn path(from: Point, to: Point, crossings: &[i32]) -> String {
    let start = Point {
        x: from.x + NODE_WIDTH,
        y: from.y + NODE_HEIGHT / 2,
    };
    let end = Point {
        x: to.x,
        y: to.y + NODE_HEIGHT / 2,
    };
    let last_gap = end.x - start.x - COLUMN_PITCH * crossings.len() as i32;
    let mut path = format!("M{} {}", start.x, start.y);
    if (0..NODE_WIDTH).contains(&last_gap) {
        let mut at = start;
        for &y in crossings {
            curve(
                &mut path,
                at,
                Point {
                    x: at.x + COLUMN_GAP,
                    y,
                },
            );
            at = Point {
                x: at.x + COLUMN_PITCH,
                y,
            };
            let _ = write!(path, "H{}", at.x);
        }
        curve(&mut path, at, end);
    } else {
        detour(
            &mut path,
            start,
            end,
            if from == to { from.y - BEND } else { CHANNEL },
        );
    }
    path
}

fn curve(path: &mut String, from: Point, to: Point) {
    let middle = from.x.midpoint(to.x);
    let _ = if from.y == to.y {
        write!(path, "H{}", to.x)
    } else {
        write!(
            path,
            "C{middle} {} {middle} {} {} {}",
            from.y, to.y, to.x, to.y
        )
    };
}

/// Up the gap after one node, along at height `y`, and down the gap before the other.
fn detour(path: &mut String, start: Point, end: Point, y: i32) {
    let (up, down) = (start.x + STUB, end.x - STUB);
    let along = BEND * (down - up).signum();
    let _ = write!(path, "H{}q{BEND} 0 {BEND} -{BEND}", up - BEND);
    let _ = write!(path, "V{}q0 -{BEND} {along} -{BEND}", y + BEND);
    let _ = write!(path, "H{}q{along} 0 {along} {BEND}", down - along);
    let _ = write!(path, "V{}q0 {BEND} {BEND} {BEND}H{}", end.y - BEND, end.x);
}

use super::*;

/// Lays a graph out, and checks what must hold of any drawing.
fn check(waves: &[usize], edges: impl IntoIterator<Item = Edge>) -> Layout {
    let topology = Topology {
        waves: waves.to_vec(),
        edges: edges.into_iter().collect(),
    };
    let layout = Layout::of(&topology);
    assert_eq!(layout.edges.len(), topology.edges.len());

    let mut nodes = layout.nodes.iter();
    for (&size, frame) in waves.iter().zip(&layout.waves) {
        for node in nodes.by_ref().take(size) {
            assert!(frame.x < node.x && node.x + NODE_WIDTH < frame.x + frame.width);
            assert!(WAVE_HEADER <= node.y && node.y + NODE_HEIGHT < frame.height);
        }
    }
    let mut corners: Vec<_> = layout.nodes.iter().map(|node| (node.x, node.y)).collect();
    corners.sort_unstable();
    for &[(x, y), (next_x, next_y)] in corners.array_windows() {
        assert!(next_x >= x + NODE_WIDTH || (next_x == x && next_y >= y + NODE_HEIGHT));
    }
    layout
}

/// One or two dependencies for each node, reaching back at most 30 nodes.
fn sparse(node_count: usize) -> Vec<Edge> {
    let mut random = fastrand::Rng::with_seed(7);
    let ends = (1..node_count).flat_map(|to| std::iter::repeat_n(to, 1 + to % 2));
    let mut edges: Vec<_> = ends
        .map(|to| (random.usize(to.saturating_sub(30)..to), to))
        .collect();
    edges.dedup();
    edges
}

#[test]
fn dependencies_run_left_to_right() {
    let edges = sparse(40);
    let layout = check(&[40], edges.clone());
    assert!(!layout.simplified);
    assert!(
        edges
            .iter()
            .all(|&(from, to)| layout.nodes[from].x < layout.nodes[to].x)
    );
    assert_eq!(layout, check(&[40], edges));
}

#[test]
fn an_edge_that_skips_a_column_passes_beside_its_node() {
    let layout = check(&[3], [(0, 1), (1, 2), (0, 2)]);
    let cluster = layered::arrange(
        3,
        &[(0, 1), (1, 2), (0, 2)],
        &mut layered::Budget::default(),
    );
    let cluster = cluster.unwrap();
    let (skipped, crossing) = (cluster.places[1].1, cluster.crossings[&(0, 2)][0]);
    assert!(!(skipped..=skipped + NODE_HEIGHT).contains(&crossing));
    assert!(
        !layout.edges[2].contains('V'),
        "it needs no detour: {}",
        layout.edges[2]
    );
}

#[test]
fn tasks_without_edges_fill_a_grid() {
    let layout = check(&[40], []);
    assert!(layout.width < 2 * layout.height && layout.height < 2 * layout.width);
}

#[test]
fn cycles_loops_and_edges_between_waves_are_drawn() {
    let layout = check(&[3, 2], [(0, 1), (1, 2), (2, 0), (3, 3), (0, 4), (4, 1)]);
    assert!(layout.waves[0].x + layout.waves[0].width < layout.waves[1].x);
    assert_eq!(check(&[], []), Layout::default());
}

#[test]
fn five_hundred_tasks_are_still_untangled() {
    assert!(!check(&[500], sparse(500)).simplified);
}

#[test]
fn graphs_that_would_take_too_long_are_simplified() {
    assert!(check(&[2000], sparse(2000)).simplified);
    assert!(
        check(
            &[10_000],
            (0..10_000).map(|node| (node, (node + 1) % 10_000))
        )
        .simplified
    );
    assert!(
        check(
            &[150],
            (0..150).flat_map(|to| (0..to).map(move |from| (from, to)))
        )
        .simplified
    );
    let fan = check(&[202], (1..=200).flat_map(|node| [(0, node), (node, 201)]));
    assert!(fan.simplified && fan.height < 2500);
}

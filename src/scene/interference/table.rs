//! The interference graph as a table of nodes.

use crate::replay::ColoringState;
use crate::scene::{Table, TableCell};

pub fn build_node_table(state: ColoringState, limit: usize) -> Table {
    let nodes = state.graph().0;
    let step_node = state.collect_involved_nodes().first().copied();
    let current_row = nodes.iter().position(|&node| Some(node) == step_node);
    Table::new(&["Node", "Neighbors", "Moves"], nodes.len(), current_row, limit, |index| {
        let root = state.find_representative(nodes[index]);
        let adjacency = state.compute_neighborhood(root);
        vec![
            state.format_label(root).into(),
            TableCell::from_list(&adjacency.neighbors, limit, |&node| state.format_label(node)),
            TableCell::from_list(&adjacency.move_edges, limit, |&(_, node)| {
                state.format_label(node)
            }),
        ]
    })
}

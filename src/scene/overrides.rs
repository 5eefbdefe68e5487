//! The user's changes to the layout of the graphs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::RelativePosition;

/// Blocks and nodes are identified by name, so that an override outlasts an edit of the text.
/// A name that the function does not have is ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LayoutOverrides {
    /// The headers of the loops that the flow graph draws as one box.
    pub collapsed_loops: BTreeSet<String>,
    /// The nodes of the interference graph that were dragged.
    pub node_positions: BTreeMap<String, RelativePosition>,
}

impl LayoutOverrides {
    pub const EMPTY: Self =
        Self { collapsed_loops: BTreeSet::new(), node_positions: BTreeMap::new() };

    pub fn toggle_loop(&mut self, header: &str) {
        if !self.collapsed_loops.remove(header) {
            self.collapsed_loops.insert(header.to_owned());
        }
    }
}

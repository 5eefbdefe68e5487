//! The reasons and decision events of the allocators that assign one register to a whole live
//! range: graph coloring and Poletto's linear scan.

use serde::{Deserialize, Serialize};

use crate::ir::{Inst, Point};
use crate::target::Register;
use crate::trace::{MoveEdge, Node};

/// Spill cost in weighted loads and stores. `None` if spilling would not lower register pressure.
pub type Cost = Option<u64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColoringEvent {
    /// SSA construction split `node` into one node per def, numbered from `first`.
    Renamed {
        node: Node,
        first: Node,
        versions: u32,
        phis: u32,
    },
    /// No register is available for the node's whole live range.
    Unallocatable(Node),
    /// `live` nodes competed for `capacity` registers at `point`, or across the call at `point`.
    PressureSpill {
        node: Node,
        point: Point,
        live: u32,
        capacity: u32,
        across_call: bool,
    },
    GraphBuilt {
        round: u32,
        nodes: u32,
        edges: u32,
        move_count: u32,
    },
    CostsComputed,

    Coalesced {
        move_edge: MoveEdge,
        representative: Node,
        merged: Node,
        test: CoalesceTest,
    },
    /// Coalescing `endpoints` might make the graph uncolorable.
    CoalesceRejected {
        move_edge: MoveEdge,
        endpoints: [Node; 2],
        test: CoalesceTest,
    },
    /// The endpoints of the move interfere, or are already coalesced.
    MoveDiscarded {
        move_edge: MoveEdge,
        endpoints: [Node; 2],
    },
    Frozen {
        node: Node,
        degree: u32,
    },
    Simplified {
        node: Node,
        degree: u32,
    },
    /// Every node had significant degree. `node` was removed as a potential spill or, if
    /// `is_actual_spill`, as an actual spill.
    PotentialSpill {
        node: Node,
        degree: u32,
        is_actual_spill: bool,
    },
    /// Maximum cardinality search selected `node`, after `ordered_neighbors` of its neighbors.
    Ordered {
        node: Node,
        ordered_neighbors: u32,
    },

    Colored {
        node: Node,
        register: Register,
        reason: SelectReason,
    },
    Uncolored(Node),
    /// The round failed, and the next may use more callee-saved registers.
    CalleeSavedEnabled,
    Rewritten {
        round: u32,
        spilled: u32,
        temporaries: u32,
    },

    /// Registers were scavenged for the spilled operands of an instruction.
    Scavenged(Inst),
    /// `node` was spilled because no register could be scavenged for another operand of `inst`.
    SpilledForScavenging {
        node: Node,
        inst: Inst,
    },
}

/// The criterion that accepts or rejects a coalesce.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CoalesceTest {
    /// Accepts any endpoints that do not interfere.
    Aggressive,
    /// Counts the coalesced node's neighbors of significant degree, up to the number of registers.
    Briggs {
        significant: u32,
    },
    George,
}

/// Why a node was assigned its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SelectReason {
    FirstFree,
    /// The node at the other end of the move has the same register.
    Biased(MoveEdge, Node),
    /// Other nodes were evicted from the register.
    Evicting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColoringDetail {
    /// `cost_divisor` is the degree of `node` or, without a graph, the length of its live range.
    SpillCandidate {
        node: Node,
        cost: Cost,
        cost_divisor: u32,
    },
    /// A candidate for the next node in the order, ranked by `score` and then by `degree`.
    OrderCandidate {
        node: Node,
        score: u32,
        degree: u32,
    },
    /// A neighbor of significant degree, which counts against a coalesce.
    SignificantNeighbor {
        node: Node,
        degree: u32,
    },
    /// `blocking_node` is the precolored node of `register` if a machine constraint forbids it.
    Blocked {
        register: Register,
        blocking_node: Node,
    },
    /// A pressure spill passed over the node, because the instruction needs it in a register.
    RegisterOperand(Node),
    /// The best move that biases select towards another register than the one it took.
    CompetingBias(MoveEdge, Register),
    /// `node` would be evicted to free `register`.
    EvictionCandidate {
        register: Register,
        node: Node,
        cost: Cost,
    },
    Evicted(Node),
    /// The node was replaced by a spill temporary at each instruction that needs it in a register.
    Spilled(Node),
    /// In later rounds, the instruction's spill temporaries are assigned before all other nodes.
    Preassigned(Inst),
    RegisterEnabled(Register),
    ScavengedRegister {
        node: Node,
        register: Register,
        victim: Option<Node>,
    },
}

impl ColoringEvent {
    /// The nodes that the event names, the principal one first.
    pub fn nodes(self) -> Vec<Node> {
        use ColoringEvent::*;
        match self {
            Coalesced { representative, merged, .. } => vec![representative, merged],
            CoalesceRejected { endpoints, .. } | MoveDiscarded { endpoints, .. } => {
                endpoints.into()
            }
            Renamed { node, .. }
            | Unallocatable(node)
            | PressureSpill { node, .. }
            | Frozen { node, .. }
            | Simplified { node, .. }
            | PotentialSpill { node, .. }
            | Ordered { node, .. }
            | Colored { node, .. }
            | Uncolored(node)
            | SpilledForScavenging { node, .. } => vec![node],
            GraphBuilt { .. }
            | CostsComputed
            | CalleeSavedEnabled
            | Rewritten { .. }
            | Scavenged(_) => Vec::new(),
        }
    }

    /// The move that the event tries to coalesce.
    pub fn move_edge(self) -> Option<MoveEdge> {
        match self {
            Self::Coalesced { move_edge, .. }
            | Self::CoalesceRejected { move_edge, .. }
            | Self::MoveDiscarded { move_edge, .. } => Some(move_edge),
            _ => None,
        }
    }
}

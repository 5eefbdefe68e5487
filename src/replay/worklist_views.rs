//! The first few members of each of the allocator's worklists.

use super::{LocationState, StepState};
use crate::ir::{Inst, Point, Value};
use crate::target::Register;
use crate::trace::{
    Item, MoveEdge, Node, Phase, WorklistDescriptor, WorklistEntry, WorklistId, WorklistStage,
};

/// A member of a worklist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorklistMember {
    Fragment {
        value: Value,
        /// Whether the fragment starts after the start of the value's interval.
        is_split_child: bool,
        register: Option<Register>,
        /// Where a dump has the fragment.
        dump_location: Option<LocationState>,
        resume_point: Option<Point>,
        /// Whether this step added the fragment to the worklist.
        is_new: bool,
    },
    ClobberSite(Inst),
    /// Displayed with [`super::ColoringState::format_label`].
    Node {
        node: Node,
        register: Option<Register>,
        is_new: bool,
    },
    MoveEdge {
        move_edge: MoveEdge,
        is_new: bool,
    },
}

/// The first few members of a worklist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorklistView {
    pub id: WorklistId,
    /// One lower-case word.
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub members: Vec<WorklistMember>,
    pub count: usize,
}

impl StepState<'_> {
    /// The worklists of the allocator, if it has any.
    pub fn build_worklist_views(&self) -> Vec<WorklistView> {
        let descriptors = self.replay.recording.worklists();
        let is_non_empty = |descriptor: &WorklistDescriptor| {
            self.replay.index.worklists.count_entries(descriptor.id, self.step) > 0
        };
        // Worklists of nodes belong to a round, and no round spans the other phases.
        if self.phase() != Phase::Allocate && self.replay.capabilities().coloring_method.is_some() {
            return Vec::new();
        }
        let is_first_stage = descriptors
            .iter()
            .any(|descriptor| descriptor.stage == WorklistStage::First && is_non_empty(descriptor));
        let is_visible = |descriptor: &&WorklistDescriptor| match descriptor.stage {
            WorklistStage::Both => true,
            WorklistStage::First => is_first_stage,
            WorklistStage::Second => !is_first_stage || is_non_empty(descriptor),
        };
        descriptors
            .iter()
            .filter(is_visible)
            .map(|descriptor| self.build_worklist_view(descriptor))
            .collect()
    }

    /// The members of a worklist, in its order.
    pub fn iter_worklist_members(&self, id: WorklistId) -> impl Iterator<Item = WorklistMember> {
        let index = &self.replay.index;
        let is_initial_state = self.phase() < Phase::Allocate || index.is_restart(self.step);
        index.worklists.iter_entries(id, self.step).map(move |(entry, insertion_step)| {
            self.build_member(entry, insertion_step == self.step && !is_initial_state)
        })
    }

    fn build_worklist_view(&self, descriptor: &WorklistDescriptor) -> WorklistView {
        WorklistView {
            id: descriptor.id,
            name: descriptor.name,
            title: descriptor.title,
            description: descriptor.description,
            members: self
                .iter_worklist_members(descriptor.id)
                .take(descriptor.max_visible)
                .collect(),
            count: self.replay.index.worklists.count_entries(descriptor.id, self.step),
        }
    }

    fn build_member(&self, entry: WorklistEntry, is_new: bool) -> WorklistMember {
        let WorklistEntry { item, register, resume_point, .. } = entry;
        match item {
            Item::Fragment(fragment) => WorklistMember::Fragment {
                value: fragment.value,
                is_split_child: self.context().is_split_child(fragment),
                register,
                dump_location: self.dump().and_then(|dump| dump.find_location(fragment)),
                resume_point,
                is_new,
            },
            Item::Inst(inst) => WorklistMember::ClobberSite(inst),
            Item::Node(node) => WorklistMember::Node { node, register, is_new },
            Item::Move(_, move_edge) => WorklistMember::MoveEdge { move_edge, is_new },
        }
    }
}

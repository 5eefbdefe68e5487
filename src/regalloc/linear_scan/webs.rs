//! Webs: sets of values connected by phis, copies and two-address instructions. A web that is
//! assigned a single register needs no moves.

use cranelift_entity::EntityRef;

use super::events::AssignReason;
use super::split_positions::CallSites;
use crate::analysis::Intervals;
use crate::ir::{Inst, Value};
use crate::support::UnionFind;
use crate::target::Register;

#[derive(Clone, Copy)]
struct Web {
    crosses_call: bool,
    /// The member that was most recently assigned a register.
    last_assignment: Option<(Value, Register)>,
    /// The first operand that constrains a member to a fixed register.
    fixed_operand: Option<(Value, Inst, Register)>,
}

/// The index of a dummy web for values without one. Writes to it have no effect on hints.
const NO_WEB: u32 = 0;
const EMPTY_WEB: Web = Web { crosses_call: false, last_assignment: None, fixed_operand: None };

pub struct Webs {
    /// Each value's index in `webs`.
    web_indices: Vec<u32>,
    webs: Vec<Web>,
}

impl Webs {
    /// In each of `pairs`, one value dies where the other is defined. `fixed_operands` lists the
    /// operands with a fixed register constraint, in program order.
    pub fn new(
        pairs: &[[Value; 2]],
        intervals: &Intervals,
        calls: &CallSites,
        fixed_operands: &[(Value, Inst, Register)],
    ) -> Self {
        let value_count = intervals.ranges.key_count();
        let (mut sets, mut web_indices) = (UnionFind::new(value_count), vec![NO_WEB; value_count]);
        pairs.iter().for_each(|&[a, b]| sets.union(a, b));
        let mut webs = Vec::with_capacity(pairs.len() + 1);
        webs.push(EMPTY_WEB);
        for &value in pairs.as_flattened() {
            if web_indices[value.index()] != NO_WEB {
                continue;
            }
            let root = sets.find_root(value);
            let crosses_call = |member: Value| {
                intervals.ranges[member].iter().any(|&range| calls.has_call_within(range))
            };
            if web_indices[root.index()] == NO_WEB {
                web_indices[root.index()] = webs.len() as u32;
                webs.push(Web { crosses_call: root != value && crosses_call(root), ..EMPTY_WEB });
            }
            web_indices[value.index()] = web_indices[root.index()];
            let web = &mut webs[web_indices[value.index()] as usize];
            web.crosses_call = web.crosses_call || crosses_call(value);
        }
        for &operand in fixed_operands.iter().rev() {
            webs[web_indices[operand.0.index()] as usize].fixed_operand = Some(operand);
        }
        Self { web_indices, webs }
    }

    fn find_web(&self, value: Value) -> Option<&Web> {
        let index = self.web_indices[value.index()];
        (index != NO_WEB).then(|| &self.webs[index as usize])
    }

    fn get_web_mut(&mut self, value: Value) -> &mut Web {
        &mut self.webs[self.web_indices[value.index()] as usize]
    }

    pub fn record_assignment(&mut self, value: Value, register: Register) {
        self.get_web_mut(value).last_assignment = Some((value, register));
    }

    /// The register most recently assigned in the web of `value`.
    pub fn find_last_assignment_hint(&self, value: Value) -> Option<(AssignReason, Register)> {
        self.find_web(value)?
            .last_assignment
            .map(|(member, register)| (AssignReason::Web(member), register))
    }

    /// The register to which an instruction constrains a member of the web of `value`.
    pub fn find_fixed_operand_hint(&self, value: Value) -> Option<(AssignReason, Register)> {
        let (member, inst, register) =
            self.find_web(value).filter(|web| !web.crosses_call)?.fixed_operand?;
        Some((AssignReason::WebFixed(member, inst), register))
    }

    /// Whether `a` and `b` are different values of one web.
    pub fn are_connected(&self, a: Value, b: Value) -> bool {
        let index = self.web_indices[a.index()];
        a != b && index != NO_WEB && index == self.web_indices[b.index()]
    }

    pub fn crosses_call(&self, value: Value) -> bool {
        self.webs[self.web_indices[value.index()] as usize].crosses_call
    }
}

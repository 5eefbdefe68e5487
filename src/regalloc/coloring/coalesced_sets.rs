//! Disjoint sets of coalesced nodes.

use cranelift_entity::EntityRef;

use crate::support::UnionFind;
use crate::trace::Node;

pub struct CoalescedSets {
    roots: UnionFind<Node>,
    /// Links the members of each set into a circular list.
    next: Vec<Node>,
}

impl CoalescedSets {
    pub fn new(node_count: usize) -> Self {
        Self { roots: UnionFind::new(node_count), next: (0..node_count).map(Node::new).collect() }
    }

    pub fn find_root(&self, node: Node) -> Node {
        self.roots.find_root(node)
    }

    /// `representative` and `merged` are the roots of different sets.
    pub fn union(&mut self, representative: Node, merged: Node) {
        self.roots.union(representative, merged);
        self.next.swap(representative.index(), merged.index());
    }

    pub fn members(&self, root: Node) -> impl Iterator<Item = Node> + Clone {
        let next = move |node: &Node| Some(self.next[node.index()]).filter(|&next| next != root);
        std::iter::successors(Some(root), next)
    }
}

//! Lazily computed debugger data for one model. It is cached so that an open debugger does
//! not slow down stepping.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::CowRc;
use super::function_model::FunctionModel;
use crate::ir::Value;
use crate::replay::Selection;
use crate::replay::causes::{CauseQuery, CauseReport, SpillRanking};
use crate::replay::search::{SearchEntry, SearchIndex};
use crate::replay::step_index::StepIndex;
use crate::target::RegisterSet;

pub struct DebuggerCache {
    pub model: CowRc<FunctionModel>,
    /// The longest ranking so far, with its limit.
    ranking: RefCell<Option<(usize, Rc<SpillRanking>)>>,
    step_index: OnceCell<StepIndex>,
    search_index: OnceCell<SearchIndex>,
    cause_report: SingleEntryCache<Selection, Option<CauseReport>>,
    pinnable_registers: SingleEntryCache<Value, PinnableRegisters>,
    search_results: SingleEntryCache<String, Vec<Rc<SearchEntry>>>,
}

pub struct PinnableRegisters {
    pub registers: RegisterSet,
    /// If there are none, one reason, as a clause.
    pub conflict: Option<String>,
}

/// Memoizes the result for the most recent key.
struct SingleEntryCache<K, V>(RefCell<Option<(K, Rc<V>)>>);

impl<K: PartialEq, V> SingleEntryCache<K, V> {
    fn get_or_compute(&self, key: K, compute: impl FnOnce() -> V) -> Rc<V> {
        let mut entry = self.0.borrow_mut();
        entry.take_if(|(cached_key, _)| *cached_key != key);
        Rc::clone(&entry.get_or_insert_with(|| (key, Rc::new(compute()))).1)
    }
}

impl DebuggerCache {
    pub(super) fn new(model: CowRc<FunctionModel>) -> Self {
        Self {
            model,
            ranking: RefCell::default(),
            step_index: OnceCell::new(),
            search_index: OnceCell::new(),
            cause_report: SingleEntryCache(RefCell::default()),
            pinnable_registers: SingleEntryCache(RefCell::default()),
            search_results: SingleEntryCache(RefCell::default()),
        }
    }

    fn build_cause_query(&self) -> CauseQuery<'_> {
        let replay = &self.model.replay;
        replay.causes().query(replay)
    }

    /// Has at least the first `limit` spills and peaks.
    pub fn get_ranking(&self, limit: usize) -> Rc<SpillRanking> {
        let mut entry = self.ranking.borrow_mut();
        entry.take_if(|(cached_limit, _)| *cached_limit < limit);
        let compute = || (limit, Rc::new(self.build_cause_query().compute_ranking(limit)));
        Rc::clone(&entry.get_or_insert_with(compute).1)
    }

    pub fn step_index(&self) -> &StepIndex {
        self.step_index.get_or_init(|| StepIndex::new(&self.model.replay))
    }

    pub fn explain_selection(&self, selection: Selection) -> Rc<Option<CauseReport>> {
        self.cause_report
            .get_or_compute(selection, || self.build_cause_query().explain_selection(selection))
    }

    pub fn find_pinnable_registers(&self, value: Value) -> Rc<PinnableRegisters> {
        self.pinnable_registers.get_or_compute(value, || {
            let replay = &self.model.replay;
            let registers: RegisterSet = replay.find_pinnable_registers(value).collect();
            let conflict =
                if registers.is_empty() { replay.explain_first_pin_conflict(value) } else { None };
            PinnableRegisters { registers, conflict }
        })
    }

    pub fn search(&self, query: &str) -> Rc<Vec<Rc<SearchEntry>>> {
        self.search_results.get_or_compute(query.to_owned(), || {
            let index = self.search_index.get_or_init(|| SearchIndex::new(&self.model.replay));
            index.search(query).into_iter().cloned().collect()
        })
    }
}

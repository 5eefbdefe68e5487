//! A deterministic measure of running time, with which tests assert how a pass scales.
//!
//! Element accesses of the IR and of shared containers each count as one unit, which covers most
//! loops. A loop that touches only a pass's private data calls [`count_work`] itself.

#[cfg(debug_assertions)]
thread_local! {
    static WORK_COUNT: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

/// Counts one unit of work on this thread. Does nothing in release builds.
#[inline]
pub fn count_work() {
    #[cfg(debug_assertions)]
    WORK_COUNT.set(WORK_COUNT.get() + 1);
}

/// Returns the result of `operation`, and the units of work that it counted.
#[cfg(debug_assertions)]
pub fn measure_work<T>(operation: impl FnOnce() -> T) -> (T, u64) {
    let initial_count = WORK_COUNT.get();
    let result = operation();
    (result, WORK_COUNT.get() - initial_count)
}

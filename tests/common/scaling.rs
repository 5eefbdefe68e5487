//! Classifies how counted work grows with the size of the input.

use super::environment::get_env_number;

/// The ratio of the large size to the small one.
const SIZE_FACTOR: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// At most `n log n`.
    NearLinear,
    /// More than near-linear, and at most `n² log n`.
    Quadratic,
    SuperQuadratic,
}

/// Returns a small and a large instruction count. `REGSCOPE_INSTRUCTIONS` can raise the large one
/// above `min_size`. Below that, thresholds in the passes would hide their asymptotic growth.
pub fn get_scaling_sizes(min_size: u64) -> [usize; 2] {
    let size = get_env_number("REGSCOPE_INSTRUCTIONS", min_size).max(min_size) as usize;
    [size / SIZE_FACTOR, size]
}

/// Classifies the work counted at the two sizes of [`get_scaling_sizes`], and prints it.
pub fn classify_growth(name: &str, [small_work, large_work]: [u64; 2]) -> Growth {
    /// The allowance for logarithmic factors, such as one more level in a trie.
    const LOGARITHMIC_FACTOR: f64 = 1.375;
    assert!(small_work > 0, "{name} counted no work");
    let ratio = large_work as f64 / small_work as f64;
    println!("{name}: {small_work} and {large_work} units of work, {ratio:.2}x");
    if ratio <= LOGARITHMIC_FACTOR * SIZE_FACTOR as f64 {
        Growth::NearLinear
    } else if ratio <= LOGARITHMIC_FACTOR * SIZE_FACTOR.pow(2) as f64 {
        Growth::Quadratic
    } else {
        Growth::SuperQuadratic
    }
}

//! Teaching features: lessons, step prediction quizzes, manual coloring and generated problems.

pub mod lesson;
pub mod manual_coloring;
pub mod problems;
pub mod quiz;
pub mod worksheet;

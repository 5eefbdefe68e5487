//! Explanation text for the state of a running program.

use serde::{Deserialize, Serialize};

use super::RunReport;
use crate::run::{Collection, Status};
use crate::support::text_format::{capitalize, format_count};

/// A garbage collection is one execution step, but is displayed in three stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GcStage {
    ReadMaps,
    MoveObjects,
    FollowPointers,
}

impl GcStage {
    pub fn next(self) -> Option<Self> {
        [GcStage::MoveObjects, GcStage::FollowPointers].get(self as usize).copied()
    }

    pub fn previous(self) -> Option<Self> {
        [GcStage::ReadMaps, GcStage::MoveObjects].get((self as usize).checked_sub(1)?).copied()
    }
}

impl RunReport {
    /// Returns the title and body of the explanation.
    pub fn explain(&self, stage: GcStage) -> (String, String) {
        match (&self.status, &self.collection) {
            (Status::Trapped(trap), _) => {
                let (cause, help) = (capitalize(&trap.message), capitalize(&trap.help));
                ("The run stops".to_owned(), format!("{cause}. {help}."))
            }
            (_, Some((collection, _))) => explain_collection(collection, stage),
            (Status::Returned(result), None) => {
                let result = result.map(|result| format!(" {result}")).unwrap_or_default();
                (format!("The function returns{result}"), self.format_summary())
            }
            (Status::Exited(code), None) => {
                (format!("The program exits with status {code}"), self.format_summary())
            }
            (Status::Running, None) if self.steps == 0 => (
                "Ready to run".to_owned(),
                "This machine has only its registers and the slots of its frames. The arguments \
                 are where the allocation expects them, and the marked line runs next."
                    .to_owned(),
            ),
            (Status::Running, None) => {
                let frame = &self.snapshot.frames[0];
                (format!("At line {} of {}", frame.line, frame.function), self.format_summary())
            }
        }
    }

    fn format_summary(&self) -> String {
        let objects = format_count(self.snapshot.object_count, "object");
        format!("After {}, the heap holds {objects}.", format_count(self.steps, "instruction"))
    }
}

fn explain_collection(collection: &Collection, stage: GcStage) -> (String, String) {
    let sum_over_frames = |count_in_frame: fn(&crate::run::FrameScan) -> usize| {
        collection.frames.iter().map(count_in_frame).sum()
    };
    let (roots, derived): (usize, usize) =
        (sum_over_frames(|frame| frame.roots.len()), sum_over_frames(|frame| frame.derived.len()));
    let (title, body) = match stage {
        GcStage::ReadMaps => {
            let address = collection.frames.first().map_or(0, |frame| frame.return_address);
            let body = format!(
                "The collector runs at line {}. Nothing in a slot says whether it is a pointer, so \
                 it looks up each frame's return address, here {address}, in the maps. The bits \
                 name {}.",
                collection.line,
                format_count(roots, "root"),
            );
            ("read the maps", body)
        }
        GcStage::MoveObjects => {
            let moved_text = format_count(collection.moved_count, "object");
            let freed = match collection.freed_count {
                0 => "Nothing is left behind.".to_owned(),
                freed => {
                    format!("It frees {} that no root leads to.", format_count(freed, "object"))
                }
            };
            ("move the objects", format!("It copies what the roots lead to: {moved_text}. {freed}"))
        }
        GcStage::FollowPointers => {
            let derived = match derived {
                0 => String::new(),
                _ => " Each derived pointer keeps its distance from its base.".to_owned(),
            };
            let body = format!(
                "Each slot whose bit is 1 gets the new address of its object.{derived} A pointer \
                 that the maps leave out still holds the old address: it is stale."
            );
            ("update the pointers", body)
        }
    };
    (format!("Collection {}: {title}", collection.number), body)
}

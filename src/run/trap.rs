//! Traps and runtime errors, which end a run.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Status;
use crate::allocation::Location;
use crate::ir::Value;
use crate::support::{Diagnostic, Span};

/// The help text for runtime errors that only an invalid allocation can cause.
pub const INVALID_ALLOCATION_HELP: &str =
    "the allocation is invalid here; run the checker for the cause";

/// An error in the program or its allocation, or an exceeded limit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuntimeError {
    /// An index into the module's functions. `value` and `location` belong to this function.
    pub function: usize,
    pub span: Span,
    /// The cause, as a lower-case phrase that starts with the line.
    pub message: String,
    pub help: String,
    pub value: Option<Value>,
    pub location: Option<Location>,
}

impl From<RuntimeError> for Diagnostic {
    fn from(error: RuntimeError) -> Self {
        Diagnostic::new(error.span, error.message, error.help)
    }
}

impl fmt::Display for RuntimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for RuntimeError {}

/// Ends a run from within an operation. Boxed, so that the success path stays cheap.
#[derive(Clone, Debug)]
pub struct Trap(Box<TrapKind>);

pub type TrapResult<T> = Result<T, Trap>;

#[derive(Clone, Debug)]
enum TrapKind {
    Exit(Status),
    /// `source_position` is the function and instruction to report, if not the current ones.
    Fault {
        detail: FaultDetail,
        source_position: Option<(usize, Span)>,
    },
}

#[derive(Clone, Debug)]
struct FaultDetail {
    message: String,
    help: String,
    value: Option<Value>,
    location: Option<Location>,
}

impl Trap {
    /// `message` is a verb phrase that completes "line 7 …".
    #[cold]
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        let detail =
            FaultDetail { message: message.into(), help: help.into(), value: None, location: None };
        Self(Box::new(TrapKind::Fault { detail, source_position: None }))
    }

    pub fn from_exit_status(status: Status) -> Self {
        Self(Box::new(TrapKind::Exit(status)))
    }

    pub fn with_operand(mut self, value: Option<Value>, location: Option<Location>) -> Self {
        if let TrapKind::Fault { detail, .. } = &mut *self.0 {
            (detail.value, detail.location) = (value, location);
        }
        self
    }

    pub fn with_source_position(mut self, function: usize, span: Span) -> Self {
        if let TrapKind::Fault { source_position, .. } = &mut *self.0 {
            *source_position = Some((function, span));
        }
        self
    }

    /// Attributes the fault to the built-in function `callee`.
    pub fn with_builtin_name(mut self, callee: &str) -> Self {
        if let TrapKind::Fault { detail, .. } = &mut *self.0 {
            detail.message = format!("calls {callee}, which {}", detail.message);
        }
        self
    }

    /// Converts a fault that occurs before execution starts.
    pub fn into_diagnostic(self, span: Span) -> Diagnostic {
        match self.into_status(0, span) {
            Status::Trapped(error) => error.into(),
            _ => unreachable!("a run cannot end before it starts"),
        }
    }

    pub fn into_status(self, function: usize, span: Span) -> Status {
        match *self.0 {
            TrapKind::Exit(status) => status,
            TrapKind::Fault {
                detail: FaultDetail { message, help, value, location },
                source_position,
            } => {
                let (function, span) = source_position.unwrap_or((function, span));
                let full_message = format!("line {} {message}", span.line);
                Status::Trapped(RuntimeError {
                    function,
                    span,
                    message: full_message,
                    help,
                    value,
                    location,
                })
            }
        }
    }
}

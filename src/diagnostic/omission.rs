//! Fields that are not written, and why.

use serde::Serialize;

use crate::object::FieldPath;

/// A field that is not written. It stands for everything inside it too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Omission {
    pub field: FieldPath,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Status,
    Bookkeeping,
    Default,
    Allocated,
    Controller,
    Empty,
    Implied,
    Merged,
    Decision,
    Unsupported,
    BuiltIn,
    StaleMark,
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Bookkeeping => "server bookkeeping",
            Self::Default => "server default",
            Self::Allocated => "allocated by the cluster",
            Self::Controller => "left to its controller",
            Self::Empty => "empty, same as absent",
            Self::Implied => "implied by the resource type",
            Self::Merged => "merged into data",
            Self::Decision => "dropped by your decision",
            Self::Unsupported => "no such attribute",
            Self::BuiltIn => "part of every cluster",
            Self::StaleMark => "mark of a tool that has let go",
        }
    }

    /// Whether the user may ask for the field to be written after all.
    pub fn can_be_put_back(self) -> bool {
        matches!(
            self,
            Self::Default | Self::Allocated | Self::Controller | Self::Decision | Self::StaleMark
        )
    }
}

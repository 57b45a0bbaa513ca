//! Objects of an earlier export that this one no longer takes, and what becomes of them.

use crate::object::ObjectId;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Departure {
    pub id: ObjectId,
    /// Whether it has left the cluster too.
    pub gone: bool,
    /// Whether someone has deleted its block.
    pub deleted: bool,
    /// Whether someone has made its block their own.
    pub is_users: bool,
    /// Whether Terraform has destroyed it, so that no block, no state and no cluster has it.
    pub is_destroyed: bool,
    /// Replace its block with a `removed` one. A block of the user's stays, and only the record forgets it.
    pub forget: bool,
}

/// What the next apply does with a departed object.
#[derive(Clone, Copy)]
pub enum Fate {
    /// Nothing is left of it but its line in the record.
    Gone,
    /// A `removed` block lets go of it.
    Released,
    /// It has no block any more.
    Destroyed,
    /// Its block stays, and it no longer exists.
    Recreated,
    /// Its block stays.
    StillManaged,
    /// Its block is the user's, and Landfall stops watching it.
    Unwatched,
}

impl Departure {
    pub fn fate(&self) -> Fate {
        match self {
            Self { is_destroyed: true, .. } => Fate::Gone,
            Self {
                forget: true,
                is_users: true,
                ..
            } => Fate::Unwatched,
            Self { forget: true, .. } => Fate::Released,
            Self { deleted: true, .. } => Fate::Destroyed,
            Self { gone: true, .. } => Fate::Recreated,
            _ => Fate::StillManaged,
        }
    }
}

//! What has been asked of each background job, so that nothing is asked twice.

use std::collections::HashMap;
use std::sync::Arc;

use crate::object::ObjectId;
use crate::schema::Kind;
use crate::tui::jobs::{Row, Showing, Sieve};

/// A key holds everything that the answer depends on. Its numbers are those of [`Clock`].
pub struct Lane<K> {
    asked: Option<K>,
    is_answered: bool,
}

/// Counters that go up when something changes that is too large to compare.
#[derive(Default)]
pub struct Clock {
    /// The source, once it is discovered.
    pub link: u64,
    /// That, the folder, or the user's work.
    pub work: u64,
    /// A marked object, in the cluster.
    pub cluster: u64,
    pub survey: u64,
    /// The value of `work` that the survey was made for.
    pub surveyed: u64,
    /// The kind or the namespace of the list.
    pub list: u64,
    pub listing: u64,
    pub view: u64,
    pub content: u64,
}

/// An object, and its version.
pub type Stamp = (Arc<ObjectId>, Option<String>);

/// Of a view that follows one object: the survey, the object, and whether it is revealed.
type Subject = (u64, Stamp, bool);

#[derive(Default)]
pub struct Lanes {
    pub count: Lane<(u64, Option<String>)>,
    pub watch: Lane<(u64, u64)>,
    pub sift: Lane<(u64, u64, Sieve)>,
    pub assess: Lane<(u64, u64, Vec<Stamp>)>,
    pub detail: Lane<(u64, u64, Stamp, Showing)>,
    pub survey: Lane<(u64, u64)>,
    pub view: Lane<(u64, u64, Option<Subject>)>,
    pub entry: Lane<(u64, usize, bool)>,
    /// The kinds that are watched for their marks, each in a namespace or in all.
    pub guards: HashMap<Kind, Option<String>>,
}

pub fn stamp(row: &Row) -> Stamp {
    (row.id.clone(), row.object.resource_version().map(Into::into))
}

impl<K> Default for Lane<K> {
    fn default() -> Self {
        Self { asked: None, is_answered: true }
    }
}

impl<K: PartialEq> Lane<K> {
    /// Whether to start the job in place of the running one.
    pub fn restart(&mut self, key: K) -> bool {
        let is_new = self.asked.as_ref() != Some(&key);
        if is_new {
            *self = Self { asked: Some(key), is_answered: false };
        }
        is_new
    }

    /// Whether to start the job. The running one finishes first, so that a held key cannot pile work up.
    pub fn ask(&mut self, key: K) -> bool {
        self.is_answered && self.restart(key)
    }

    pub fn finish(&mut self) -> Option<&K> {
        self.is_answered = true;
        self.asked.as_ref()
    }

    pub fn answered(&self) -> Option<&K> {
        self.asked.as_ref().filter(|_| self.is_answered)
    }
}

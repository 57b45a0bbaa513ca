//! What has been asked of each background job, so that nothing is asked twice.

use std::collections::HashMap;
use std::sync::Arc;

use crate::object::ObjectId;
use crate::ownership::Owners;
use crate::schema::Kind;
use crate::tui::jobs::{Folder, ReviewEntry, Row, Showing, Sieve, Store, Survey, Topic, Work};

/// A key holds everything that the answer depends on, so an answer is fresh for as long as its key is the same.
pub struct JobSlot<K> {
    asked: Option<K>,
    is_answered: bool,
}

/// Stands in a key for what is too large to compare. Nothing changes inside an `Arc` that a key holds too.
pub struct Same<T>(pub Arc<T>);

/// All that a conversion depends on: the source, the folder and the user's work.
#[derive(Clone)]
pub struct Inputs {
    pub store: Arc<Store>,
    pub folder: Arc<Folder>,
    pub work: Work,
}

/// An object, and its version.
pub type Stamp = (Arc<ObjectId>, Option<String>);

/// The last survey, whose naming other conversions use.
type Surveyed = Option<Same<Survey>>;
/// Of a view that follows one object: the survey, the object, and whether it is revealed.
type Subject = (Surveyed, Stamp, bool);
/// The marked objects that the cluster last changed.
type Touched = Same<Vec<Arc<ObjectId>>>;
/// The rows, their owners, the filter, and the name of the object to go to.
type Sifting = (Same<Vec<Arc<Row>>>, Same<Owners>, Sieve, Option<String>);

#[derive(Default)]
pub struct JobSlots {
    pub count: JobSlot<(Same<Store>, Option<String>)>,
    pub watch: JobSlot<(Same<Store>, Kind, Option<String>)>,
    pub owners: JobSlot<(Same<Store>, Same<Folder>)>,
    pub sift: JobSlot<Sifting>,
    pub assess: JobSlot<(Inputs, Surveyed, Vec<Stamp>)>,
    pub detail: JobSlot<(Inputs, Surveyed, Stamp, Showing)>,
    pub survey: JobSlot<(Inputs, Touched)>,
    pub view: JobSlot<(Inputs, Topic, Option<Subject>)>,
    pub entry: JobSlot<(Same<ReviewEntry>, bool)>,
    /// The kinds that are watched for their marks, each in a namespace or in all.
    pub guards: HashMap<Kind, Option<String>>,
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl PartialEq for Inputs {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.store, &other.store)
            && Arc::ptr_eq(&self.folder, &other.folder)
            && self.work.is_same_as(&other.work)
    }
}

pub fn stamp(row: &Row) -> Stamp {
    (row.id.clone(), row.object.resource_version().map(Into::into))
}

impl<K> Default for JobSlot<K> {
    fn default() -> Self {
        Self {
            asked: None,
            is_answered: true,
        }
    }
}

impl<K: PartialEq> JobSlot<K> {
    /// Whether to start the job in place of the running one.
    pub fn restart(&mut self, key: K) -> bool {
        let is_new = self.asked.as_ref() != Some(&key);
        if is_new {
            *self = Self {
                asked: Some(key),
                is_answered: false,
            };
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

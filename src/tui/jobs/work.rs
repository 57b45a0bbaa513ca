//! What the user has marked and decided on the screen.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::diagnostic::Decisions;
use crate::object::ObjectId;
use crate::select::{Query, Selection, pattern_of};
use crate::workspace::Picks;

pub type Marks = BTreeSet<Arc<ObjectId>>;

/// What the user has marked and decided. A copy costs nothing.
#[derive(Clone, Default, PartialEq)]
pub struct Work {
    pub marks: Arc<Marks>,
    /// The namespaces and kinds that were marked as a whole since the last save, each with the objects that it marked.
    pub queries: Arc<Vec<(Query, Arc<Marks>)>>,
    pub decisions: Arc<Decisions>,
    pub picks: Arc<Picks>,
    /// Departed objects that get a `removed` block.
    pub forgotten: Arc<BTreeSet<ObjectId>>,
    /// What was taken out in a review. A query that the folder records would take it again.
    pub taken_out: Arc<BTreeSet<ObjectId>>,
}

impl Work {
    /// With a query, a later export also takes the objects that come after these.
    pub fn mark(&mut self, ids: Marks, query: Option<Query>) {
        Arc::make_mut(&mut self.marks).extend(ids.iter().cloned());
        if let Some(query) = query {
            let queries = Arc::make_mut(&mut self.queries);
            queries.retain(|(earlier, _)| *earlier != query);
            queries.push((query, Arc::new(ids)));
        }
    }

    /// Also for an object that came after its namespace or kind was marked.
    pub fn take_out(&mut self, id: &ObjectId) {
        Arc::make_mut(&mut self.taken_out).insert(id.clone());
        if !Arc::make_mut(&mut self.marks).remove(id) {
            for (_, ids) in Arc::make_mut(&mut self.queries) {
                Arc::make_mut(ids).insert(Arc::new(id.clone()));
            }
        }
    }

    /// The marks, and each query without what has been unmarked since.
    pub fn selection(&self) -> Selection {
        let narrowed = |(query, ids): &(Query, Arc<Marks>)| {
            let mut query = query.clone();
            query
                .exclude
                .extend(ids.difference(&self.marks).map(|id| pattern_of(id)));
            (query.exclude.len() < ids.len()).then_some(query)
        };
        let objects = self.marks.iter().map(|id| ObjectId::clone(id)).collect();
        Selection {
            queries: self.queries.iter().filter_map(narrowed).collect(),
            objects,
        }
    }

    /// Whether nothing has been edited between the two. It takes no look at the contents.
    pub fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.marks, &other.marks)
            && Arc::ptr_eq(&self.queries, &other.queries)
            && Arc::ptr_eq(&self.decisions, &other.decisions)
            && Arc::ptr_eq(&self.picks, &other.picks)
            && Arc::ptr_eq(&self.forgotten, &other.forgotten)
            && Arc::ptr_eq(&self.taken_out, &other.taken_out)
    }
}

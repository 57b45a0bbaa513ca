//! What the engine needs to convert an object, in a shape that a background job can own.

use std::sync::Arc;

use super::work::Work;
use super::{Folder, Store};
use crate::convert::Facts;
use crate::export::{Forget, Job, Naming, Request};

#[derive(Clone)]
pub struct JobContext {
    pub store: Arc<Store>,
    pub folder: Arc<Folder>,
    pub naming: Arc<Naming>,
    pub work: Work,
    pub request: Arc<Request>,
}

impl JobContext {
    pub fn new(store: Arc<Store>, folder: Arc<Folder>, naming: Arc<Naming>, work: Work, objects_exist: bool) -> Self {
        let request = Request {
            decisions: work.decisions.clone(),
            picks: work.picks.clone(),
            forget: Forget::These(work.forgotten.clone()),
            objects_exist,
            ..folder.request.clone()
        };
        let request = Arc::new(request);
        store.use_request(request.clone());
        Self {
            store,
            folder,
            naming,
            work,
            request,
        }
    }

    pub fn job<'a>(&'a self, facts: &'a Facts) -> Job<'a> {
        self.request.job(facts)
    }
}

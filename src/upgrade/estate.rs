//! All that an upgrade goes by: the code, its state, who shares it, and the few objects that only the cluster can judge.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use futures::{StreamExt, stream};

use super::UpgradeError;
use super::constraints::old_lock_removals;
use super::hidden_keys::HiddenKeys;
use super::imports::needs_object;
use super::remote::{RemoteModule, remote_modules};
use super::secrets::sensitive_values;
use super::sharing::sharers;
use super::types::is_old;
use crate::files::recover;
use crate::object::{Object, ObjectId};
use crate::provider::{HELM_RELEASE, Provider};
use crate::schema::Kind;
use crate::secret::SensitiveValues;
use crate::source::Connection;
use crate::terraform::{CodeFile, CodeTree, Instance, LOCK_FILE, NoState, Terraform, typed_object};

const REQUESTS_AT_ONCE: usize = 16;

pub struct Estate {
    pub code: CodeTree,
    pub sensitive: SensitiveValues,
    /// The instances of the two providers' resources, or why there is no state at hand.
    pub(super) state: Result<Vec<Instance>, NoState>,
    /// For each module that others use too, a phrase that names them.
    pub(super) sharers: BTreeMap<usize, String>,
    pub(super) remote: Vec<RemoteModule>,
    pub(super) lock: CodeFile,
    pub(super) hidden_keys: HiddenKeys,
    /// By UID.
    pub(super) objects: HashMap<String, Object>,
}

impl Estate {
    /// It reads the cluster only where the state does not tell whether an import is exact.
    pub async fn read(folder: &Path, connection: &Connection) -> Result<Self, UpgradeError> {
        // A save that reaches a module outside the root is staged above both.
        for above in folder.canonicalize().unwrap_or_default().ancestors() {
            recover(above)?;
        }
        let code = CodeTree::read(folder)?;
        let is_ours = |resource_type: &str| resource_type.starts_with("kubernetes_") || resource_type == HELM_RELEASE;
        let terraform = Terraform::default();
        let state = terraform.state(folder).await?.map(|state| state.instances(is_ours));
        let instances = state.as_deref().unwrap_or_default();
        let hidden_keys = HiddenKeys::in_code(&code);
        let doubtful = instances
            .iter()
            .filter(|it| is_old(&it.address.resource_type) && needs_object(it, &hidden_keys));
        let doubtful = doubtful.filter_map(|it| typed_object(&it.address.resource_type, &it.attributes));
        Ok(Self {
            objects: read_objects(connection, doubtful.collect()).await,
            sensitive: sensitive_values(&code, instances),
            sharers: sharers(&code, &terraform.workspaces(folder).await),
            remote: remote_modules(&code),
            lock: CodeFile::read(folder, LOCK_FILE.into())?,
            hidden_keys,
            state,
            code,
        })
    }
}

/// Whether `init` has chosen version 3 of the Helm provider, or a later one.
pub fn locks_current_helm(root: &Path) -> Result<bool, UpgradeError> {
    Ok(old_lock_removals(&CodeFile::read(root, LOCK_FILE.into())?, Provider::Helm).is_empty())
}

/// Those of the objects that can be read, by UID.
///
/// Landfall cannot tell where a user's provider leads. But an object with the UID that the state has is the right one.
async fn read_objects(connection: &Connection, ids: Vec<ObjectId>) -> HashMap<String, Object> {
    if ids.is_empty() {
        return HashMap::new();
    }
    let connection = connection.as_the_provider();
    let Ok(cluster) = &connection.open().await else {
        return HashMap::new();
    };
    let read = |id: ObjectId| async move {
        let object = cluster
            .get(&Kind::built_in(&id.group, &id.kind)?, &id.namespace, &id.name)
            .await
            .ok()??;
        Some((object.metadata()["uid"].as_str()?.to_owned(), object))
    };
    let objects = stream::iter(ids).map(read).buffer_unordered(REQUESTS_AT_ONCE);
    objects.filter_map(std::future::ready).collect().await
}

//! Planning each root of a folder, and saying what an apply would do to each object.

mod dropped;
mod foresee;
mod other_tools;
mod release;
mod sent;
mod server;
mod trouble;
mod unrecorded;
mod unwritten;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

pub(super) use release::{Seeding, seeding};
pub use verdict::{Verdict, Verified, count_verdicts};

use super::facts::check_cluster;
use super::gather::gather_objects;
use super::{ExportError, Gathered, Progress};
use crate::convert::Address;
use crate::finding::Form;
use crate::object::{FieldPath, Object, ObjectId, SensitiveValues, entries, text_of};
use crate::schema::Kind;
use crate::source::{Cluster, Connection, Discovery, DryRunClient, Source};
use crate::terraform::{Action, Plan, ResourceChange, SharedDownloads, Terraform, yaml_body};
use crate::upgrade::{UpgradeError, as_the_provider};
use crate::workspace::{
    Evidence, PlanTarget, StatePlace, Workspace, expand_home, refuse_faulty_helm_provider, state_place,
};
use foresee::{Subject, foresee};
use server::Server;
use trouble::{Trouble, TroubleCode};

/// From the folder. By its name, git and whatever else skips Terraform's downloads skip it too.
const PROVIDER_CACHE: &str = ".landfall/.terraform";

pub struct Verifier<'a> {
    pub workspace: &'a Workspace,
    pub terraform: &'a Terraform,
    /// Leads to the cluster where the root's own variables do not.
    pub connection: &'a Connection,
    /// Whether each change is also sent to the server, as a dry run.
    pub asks_server: bool,
}

/// The cluster that a plan is for, with the objects that judging it needs.
struct Live {
    cluster: Cluster,
    discovery: Discovery,
    gathered: Gathered,
}

impl Live {
    /// What the server makes of one planned change. `None` for a change that is not sent.
    async fn ask(
        &self,
        server: &Server<'_>,
        change: &ResourceChange,
        id: Option<&ObjectId>,
        object: Option<&Object>,
    ) -> Option<Vec<Trouble>> {
        let id = id.filter(|id| matches!(change.action, Action::Update | Action::Create) && !id.is_release())?;
        let Some(kind) = self.discovery.kind_of(id) else {
            return Some(vec![Trouble {
                code: TroubleCode::NotYet,
                fields: Vec::new(),
                remedy: "its CRD has to be applied first".into(),
            }]);
        };
        let kind = in_planned_version(kind, change);
        let object = object.filter(|_| change.action == Action::Update || change.address.part().is_some());
        if object.is_none() && change.action == Action::Update {
            return None;
        }
        if object.is_some_and(|object| object.api_version() != kind.api_version()) {
            let in_version = self.cluster.get(&kind, &id.namespace, &id.name).await.ok()??;
            return Some(server.troubles(change, id, &kind, Some(&in_version)).await);
        }
        Some(server.troubles(change, id, &kind, object).await)
    }
}

impl Verifier<'_> {
    pub async fn verify(&self, progress: Progress<'_>) -> Result<Vec<Verified>, ExportError> {
        let Workspace { record, folder, .. } = self.workspace;
        let mut roots = record.root_order();
        // The user's own Terraform may stand beside an export, or alone.
        if !roots.contains(&String::new()) && !matches!(state_place(folder), StatePlace::Nowhere) {
            roots.push(String::new());
        }
        if roots.is_empty() && !record.exists() {
            return Err(UpgradeError::NoTerraform(folder.clone()).into());
        }
        let terraform = &self.runner();
        for root in &roots {
            terraform.check_may_plan(&folder.join(root))?;
        }
        let show = |step: &str, root: &str, done: usize| {
            let root = folder.join(root);
            let doing = format!("{} {step} in {}", terraform.name(&root), root.display());
            progress(&doing, done, roots.len() * 2);
        };
        let mut downloads = SharedDownloads::new((roots.len() > 1).then(|| folder.join(PROVIDER_CACHE)));
        for (done, root) in roots.iter().enumerate() {
            show("init", root, done);
            downloads.init(terraform, &folder.join(root)).await?;
            refuse_faulty_helm_provider(&folder.join(root))?;
        }

        let plans = roots.iter().enumerate().map(|(position, root)| async move {
            let plan = terraform.plan(&folder.join(root)).await?;
            Ok::<_, ExportError>((position, self.verify_plan(root, &plan).await?))
        });
        let mut plans = stream::iter(Vec::from_iter(plans)).buffer_unordered(plans_at_once());
        let mut by_position = BTreeMap::new();
        while let Some(awaited) = (0..roots.len()).find(|position| !by_position.contains_key(position)) {
            show("plan", &roots[awaited], roots.len() + by_position.len());
            by_position.extend(plans.try_next().await?);
        }
        Ok(by_position.into_values().flatten().collect())
    }

    /// The runner of this folder's plans, which go to the cluster that the user has named.
    pub(super) fn runner(&self) -> Terraform {
        let Connection {
            kubeconfig, context, ..
        } = self.connection.clone();
        // A context is one of the kubeconfig that kubectl would read, unless the plan is told of another.
        let of_context = std::env::var_os("KUBECONFIG")
            .map(PathBuf::from)
            .filter(|path| context.is_some() && path.is_file())
            .filter(|_| ["TF_VAR_kubeconfig_path", "KUBE_CONFIG_PATH"].map(std::env::var_os) == [None, None]);
        let target = PlanTarget {
            kubeconfig: kubeconfig.or(of_context),
            context,
            is_users_own: !self.workspace.record.exists(),
        };
        self.terraform.for_plans(&self.workspace.sensitive, target)
    }

    async fn verify_plan(&self, root: &str, plan: &Plan) -> Result<Vec<Verified>, ExportError> {
        // A cluster that cannot be reached shows in the verdicts that needed it.
        if self.workspace.record.cluster.is_some()
            && let Err(error @ ExportError::WrongCluster { .. }) = self.cluster_of(plan).await
        {
            return Err(error);
        }
        let recorded = self.recorded_in(root);
        let of_users: Vec<_> = plan.resources.iter().map(unrecorded::updated_object).collect();
        let changes: Vec<_> = plan
            .resources
            .iter()
            .zip(&of_users)
            .map(|(change, of_user)| (change, recorded.get(&change.address).copied().or(of_user.as_ref())))
            .collect();
        let needed = changes
            .iter()
            .filter_map(|(change, id)| id.filter(|id| self.needs_object(change, id)));
        let live = match self.read_live(plan, needed.cloned().collect()).await {
            Err(error) if self.asks_server => return Err(error),
            live => live.ok().flatten(),
        };
        let read = live.iter().flat_map(|live| &live.gathered.objects);
        let objects: HashMap<_, _> = read.map(|object| (&object.id, &**object)).collect();
        let is_recorded = |change: &ResourceChange| recorded.contains_key(&change.address);
        let object_of = |change: &ResourceChange, id: Option<&ObjectId>| {
            let object = objects.get(id?).copied()?;
            (is_recorded(change) || unrecorded::holds(change, object)).then_some(object)
        };
        let judge = |(change, id): &(&ResourceChange, Option<&ObjectId>)| match id.filter(|_| is_recorded(change)) {
            Some(id) => self.judge(root, change, id, object_of(change, Some(id)).zip(live.as_ref())),
            None => unrecorded::judge(self.workspace, root, change, object_of(change, *id)),
        };
        let mut verified: Vec<_> = changes.iter().map(judge).collect();

        if let Some(live) = live.as_ref().filter(|_| self.asks_server) {
            let server = Server {
                client: DryRunClient::of(&live.cluster).await,
                facts: &live.gathered.facts,
                sensitive: &self.sensitive_values(plan, &live.gathered),
            };
            let answers = changes
                .iter()
                .map(|(change, id)| live.ask(&server, change, *id, object_of(change, *id)));
            for (entry, troubles) in verified.iter_mut().zip(join_all(answers).await) {
                entry.add_troubles(troubles.unwrap_or_default());
            }
        }
        self.ask_other_tools(plan, &mut verified).await;
        Ok(verified)
    }

    /// The object of each address in a root.
    pub(super) fn recorded_in(&self, root: &str) -> HashMap<Address, &ObjectId> {
        let (workspace, record) = (self.workspace, &self.workspace.record);
        let mut recorded = HashMap::new();
        for id in record.resources.keys().filter(|id| record.root_of(id) == root) {
            // A block that people have made their own is found where it is now, if that is one instance.
            let addresses = match workspace.users_claim(id) {
                None => workspace.addresses(id),
                Some(claim) if matches!(claim.evidence, Evidence::Literals | Evidence::Import | Evidence::Moved) => {
                    vec![claim.address]
                }
                Some(_) => Vec::new(),
            };
            recorded.extend(addresses.into_iter().map(|address| (address, id)));
        }
        for id in record.modules.keys().filter(|_| root.is_empty()) {
            recorded.extend(workspace.module_claim(id).map(|claim| (claim.address, id)));
        }
        recorded
    }

    fn needs_object(&self, change: &ResourceChange, id: &ObjectId) -> bool {
        match change.action {
            _ if id.is_release() => matches!(change.action, Action::Update | Action::Create),
            Action::Update => true,
            Action::Create => change.address.part().is_some() || self.asks_server,
            Action::Keep => self.workspace.is_edited(id, &change.address),
            Action::Replace => change.address.form() != Some(Form::Typed),
            Action::Destroy | Action::Forget => false,
        }
    }

    /// `None` where no object is needed.
    async fn read_live(&self, plan: &Plan, objects: BTreeSet<ObjectId>) -> Result<Option<Live>, ExportError> {
        if objects.is_empty() {
            return Ok(None);
        }
        let cluster = self.cluster_of(plan).await?;
        let source = Source::Cluster(cluster.clone());
        let discovery = source.kinds().await?;
        let gathered = gather_objects(&source, &discovery, objects, &|_, _, _| {}).await?;
        Ok(Some(Live {
            cluster,
            discovery,
            gathered,
        }))
    }

    /// The cluster that the plan is for.
    pub(super) async fn cluster_of(&self, plan: &Plan) -> Result<Cluster, ExportError> {
        let connection = match self.workspace.record.exists() {
            true => connection_of(plan, self.connection),
            false => connection_of(plan, &as_the_provider(self.connection)),
        };
        let cluster = connection.open().await?;
        check_cluster(&self.workspace.record, &Source::Cluster(cluster.clone())).await?;
        Ok(cluster)
    }

    fn judge(&self, root: &str, change: &ResourceChange, id: &ObjectId, live: Option<(&Object, &Live)>) -> Verified {
        let (workspace, address) = (self.workspace, &change.address);
        let mut fields = changed_fields(change, live.map(|(object, _)| object));
        let mut troubles = Vec::new();
        match live {
            _ if id.is_release() => {
                let object = live.map(|(object, _)| object);
                troubles = release::troubles(workspace, &workspace.folder.join(root), change, object);
            }
            Some((object, live)) if matches!(change.action, Action::Update | Action::Keep) => {
                let subject = Subject {
                    workspace,
                    address,
                    change,
                    object,
                    facts: &live.gathered.facts,
                };
                let mut foresight = foresee(&subject, !fields.is_empty());
                foresight.removed.retain(|removed| {
                    !fields
                        .iter()
                        .any(|field| field.covers(removed) || removed.covers(field))
                });
                fields.extend(foresight.removed);
                troubles = foresight.troubles;
            }
            None if self.needs_object(change, id) && change.action != Action::Create => {
                let code = if self.asks_server {
                    TroubleCode::NotAsked
                } else {
                    TroubleCode::Unchecked
                };
                troubles.push(Trouble {
                    code,
                    fields: Vec::new(),
                    remedy: "check --kubeconfig and --context".into(),
                });
            }
            _ => {}
        }
        let imports = workspace.record.imports;
        let verdict = verdict(change, &fields, address.part().is_some() && live.is_some() && imports);
        let is_fault = matches!(verdict, Verdict::Changes | Verdict::Replaces | Verdict::Destroys)
            || verdict == Verdict::Creates && imports
            || troubles.iter().any(Trouble::is_fault);
        Verified {
            object: Some(id.clone()),
            root: root.into(),
            address: address.clone(),
            verdict,
            fields,
            troubles,
            is_fault,
        }
    }

    /// What a message of the server must not quote: the values of the folder, the cluster and the plan.
    fn sensitive_values(&self, plan: &Plan, live: &Gathered) -> SensitiveValues {
        let mut sensitive = self.workspace.sensitive.clone();
        sensitive.extend(&live.facts.sensitive);
        for ResourceChange { address, after, .. } in &plan.resources {
            if address.resource_type.starts_with("kubernetes_secret") {
                entries(&after["data"]).for_each(|(key, value)| sensitive.learn_entry(key, text_of(value)));
            } else if let Ok(object) = Object::new(yaml_body(after)) {
                sensitive.learn(&object);
            }
        }
        sensitive
    }
}

/// A plan often waits for the server, so more run than a small machine has cores. Each takes some hundred megabytes.
fn plans_at_once() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).clamp(4, 8)
}

/// The kind in the API version that the resource speaks, which need not be the server's preferred one.
fn in_planned_version(kind: &Kind, change: &ResourceChange) -> Kind {
    let from_yaml = yaml_body(&change.after);
    let planned = change.after["manifest"]["apiVersion"]
        .as_str()
        .or(from_yaml["apiVersion"].as_str());
    let version = planned.and_then(|api_version| api_version.rsplit('/').next());
    Kind {
        version: version.unwrap_or(&kind.version).into(),
        ..kind.clone()
    }
}

/// Without the object, whatever the plan leaves in doubt counts as a change.
fn changed_fields(change: &ResourceChange, object: Option<&Object>) -> Vec<FieldPath> {
    let is_live = |(field, value): &(FieldPath, Value)| {
        let live = object.and_then(|object| field.get(&object.body));
        // Past 63 bits, YAML and JSON give one number in two types.
        let is_same_huge = |live: &Value| live.is_u64() && value.is_f64() && live.as_f64() == value.as_f64();
        live.is_some_and(|live| live == value || live.is_object() && value.is_object() || is_same_huge(live))
    };
    let changed = change
        .fields
        .iter()
        .filter(|field| !field.unless_live.as_ref().is_some_and(is_live));
    changed.map(|field| field.field.clone()).collect()
}

/// `adopts_part` is for a resource that is created to take over a part of an object that exists.
fn verdict(change: &ResourceChange, fields: &[FieldPath], adopts_part: bool) -> Verdict {
    match change.action {
        Action::Keep if change.importing => Verdict::Imports,
        Action::Keep => Verdict::Unchanged,
        Action::Create if !adopts_part => Verdict::Creates,
        Action::Update | Action::Create if fields.is_empty() => Verdict::StateOnly,
        Action::Update | Action::Create => Verdict::Changes,
        Action::Replace => Verdict::Replaces,
        Action::Destroy => Verdict::Destroys,
        Action::Forget => Verdict::Forgotten,
    }
}

fn connection_of(plan: &Plan, fallback: &Connection) -> Connection {
    let kubeconfig = plan
        .kubeconfig
        .as_ref()
        .map(|path| expand_home(path.as_ref()))
        .filter(|path| path.is_file());
    Connection {
        kubeconfig: kubeconfig.or(fallback.kubeconfig.clone()),
        context: plan.context.clone().or(fallback.context.clone()),
        ..fallback.clone()
    }
}

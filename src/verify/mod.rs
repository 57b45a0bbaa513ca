//! Planning each root of a folder, and saying what an apply would do to each object.

mod dropped;
mod foresee;
mod judge;
mod object;
mod other_tools;
mod planned;
mod release;
mod rendering;
mod sent;
mod server;
mod unwritten;
mod verdict;
mod write_only;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use futures::{FutureExt, StreamExt, stream};

pub use release::{Seeding, seeding};
pub use verdict::{Verdict, Verification, Verified, count_verdicts};
pub use write_only::awaits_seed;

use crate::config::Tools;
use crate::diagnostic::Code;
use crate::export::{ExportError, Live, Progress, check_cluster};
use crate::files::expand_home;
use crate::object::ObjectId;
use crate::source::{Cluster, Connection, Source};
use crate::terraform::{Address, CodeError, Plan, PlanTarget, SharedDownloads, StatePlace, Terraform, state_place};
use crate::workspace::{Evidence, Workspace, refuse_faulty_helm_provider};
use judge::Judge;
use planned::Planned;

/// From the folder. By its name, git and whatever else skips Terraform's downloads skip it too.
const PROVIDER_CACHE: &str = ".landfall/.terraform";

pub struct Verifier<'a> {
    pub workspace: &'a Workspace,
    pub terraform: &'a Terraform,
    pub tools: &'a Tools,
    /// Leads to the cluster where the root's own variables do not.
    pub connection: &'a Connection,
    /// Whether each change is also sent to the server, as a dry run.
    pub asks_server: bool,
}

impl<'a> Verifier<'a> {
    /// One that sends the server nothing.
    pub fn new(
        workspace: &'a Workspace,
        terraform: &'a Terraform,
        tools: &'a Tools,
        connection: &'a Connection,
    ) -> Self {
        Self {
            workspace,
            terraform,
            tools,
            connection,
            asks_server: false,
        }
    }

    pub async fn verify(&self, progress: Progress<'_>) -> Result<Verification, ExportError> {
        let roots = self.initialise(progress).await?;
        self.verify_each(&roots, progress).await.into_iter().collect()
    }

    /// Runs `init` in each root, and gives their paths.
    pub async fn initialise(&self, progress: Progress<'_>) -> Result<Vec<String>, ExportError> {
        let Workspace { record, folder, .. } = self.workspace;
        let (roots, terraform) = (self.roots(), &self.runner());
        if roots.is_empty() && !record.exists() {
            return Err(CodeError::NoTerraform(folder.clone()).into());
        }
        for root in &roots {
            terraform.check_may_plan(&folder.join(root))?;
        }
        let mut downloads = SharedDownloads::new((roots.len() > 1).then(|| folder.join(PROVIDER_CACHE)));
        for (done, root) in roots.iter().enumerate() {
            progress(&self.doing("init", root), done, roots.len() * 2);
            downloads.init(terraform, &folder.join(root)).await?;
            refuse_faulty_helm_provider(&folder.join(root))?;
        }
        Ok(roots)
    }

    /// For roots that are initialised. The answers are in their order.
    pub(super) async fn verify_each(
        &self,
        roots: &[String],
        progress: Progress<'_>,
    ) -> Vec<Result<Verification, ExportError>> {
        let terraform = &self.runner();
        let verify = async |root: &String| {
            let plan = terraform.plan(&self.workspace.folder.join(root)).await?;
            self.verify_plan(root, &plan).await
        };
        let numbered = roots.iter().enumerate();
        let plans = numbered.map(|(position, root)| verify(root).map(move |answer| (position, answer)));
        let mut plans = stream::iter(Vec::from_iter(plans)).buffer_unordered(plans_at_once());
        let mut by_position = BTreeMap::new();
        while let Some(awaited) = (0..roots.len()).find(|position| !by_position.contains_key(position)) {
            let done = roots.len() + by_position.len();
            progress(&self.doing("plan", &roots[awaited]), done, roots.len() * 2);
            by_position.extend(plans.next().await);
        }
        by_position.into_values().collect()
    }

    fn doing(&self, step: &str, root: &str) -> String {
        let root = self.workspace.folder.join(root);
        format!("{} {step} in {}", self.terraform.name(&root), root.display())
    }

    /// Judges a plan that was made elsewhere: the file of `plan -out`, or what `show -json` prints of it.
    pub async fn verify_saved(&self, file: &Path) -> Result<Verification, ExportError> {
        let (folder, roots) = (&self.workspace.folder, self.roots());
        let is_beside = |root: &&String| {
            let [of_file, of_root] =
                [file, &folder.join(root).join("plan")].map(|path| path.parent()?.join(".").canonicalize().ok());
            of_file == of_root
        };
        let usual = roots
            .iter()
            .find(is_beside)
            .or(roots.last())
            .cloned()
            .unwrap_or_default();
        let plan = self.runner().saved_plan(&folder.join(&usual), file).await?;
        // A plan does not name its root, but its addresses tell.
        let known_addresses = |root: &&String| {
            let recorded = self.recorded_in(root);
            let count = plan
                .resources
                .iter()
                .filter(|it| recorded.contains_key(&it.address))
                .count();
            (count, **root == usual)
        };
        let root = roots.iter().max_by_key(known_addresses).unwrap_or(&usual);
        self.verify_plan(root, &plan).await
    }

    pub(super) fn roots(&self) -> Vec<String> {
        let mut roots = self.workspace.record.root_order();
        // The user's own Terraform may stand beside an export, or alone.
        if !roots.contains(&String::new()) && !matches!(state_place(&self.workspace.folder), StatePlace::Nowhere) {
            roots.push(String::new());
        }
        roots
    }

    /// The runner of this folder's plans, which go to the cluster that the user has named.
    pub(super) fn runner(&self) -> Terraform {
        let target = plan_target(self.connection, !self.workspace.record.exists());
        self.terraform.for_plans(&self.workspace.sensitive, target)
    }

    async fn verify_plan(&self, root: &str, plan: &Plan) -> Result<Verification, ExportError> {
        let recorded = self.recorded_in(root);
        let mut planned: Vec<_> = plan
            .resources
            .iter()
            .map(|change| Planned::of(change, &recorded))
            .collect();
        let live = match planned.iter().any(|it| it.id.is_some()) {
            true => self.read_live(root, plan, &mut planned).await?,
            false => Err("the plan names no object".into()),
        };
        let mut judge = Judge::new(self.workspace, root, plan, live);
        judge.render_releases(&mut planned).await;
        planned.iter_mut().for_each(|planned| judge.fill_in_values(planned));
        let mut resources: Vec<_> = planned.iter().map(|planned| judge.verdict_on(planned)).collect();
        judge.note_second_holders(&planned, &mut resources);
        if self.asks_server {
            judge.ask_server(&planned, &mut resources).await;
        }
        let path = self.workspace.folder.join(root);
        let incomplete = plan
            .incompleteness
            .iter()
            .map(|why| Code::IncompletePlan.says(format!("the plan of {} {why}", path.display())));
        Ok(Verification {
            resources,
            outputs: plan
                .changed_outputs
                .iter()
                .map(|name| format!("{root}output.{name}"))
                .collect(),
            gaps: incomplete.collect(),
        })
    }

    /// A cluster that cannot be reached gives the reason, which shows in the verdicts that needed it.
    async fn read_live(
        &self,
        root: &str,
        plan: &Plan,
        planned: &mut [Planned<'_>],
    ) -> Result<Result<Live, String>, ExportError> {
        let opened = async { Live::open(Source::Cluster(self.cluster_of(root, plan).await?)).await };
        let mut live = match opened.await {
            Ok(live) => live,
            Err(error @ ExportError::WrongCluster { .. }) => return Err(error),
            Err(error) if self.asks_server => return Err(error),
            Err(error) => return Ok(Err(error.to_string())),
        };
        live.facts.tools = self.tools.clone();
        planned.iter_mut().for_each(|planned| planned.settle_id(&live));
        live.read(planned.iter().filter_map(Planned::wanted).collect()).await;
        live.ask_tools().await;
        Ok(Ok(live))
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

    /// The cluster that the plan is for.
    pub(super) async fn cluster_of(&self, root: &str, plan: &Plan) -> Result<Cluster, ExportError> {
        let usual = self.workspace.connection(self.connection);
        // The provider runs in the root, so a relative path leads from there.
        let in_root = |path: &String| self.workspace.folder.join(root).join(expand_home(path.as_ref()));
        let kubeconfig = plan.kubeconfig.as_ref().map(in_root).filter(|path| path.is_file());
        let connection = Connection {
            kubeconfig: kubeconfig.or(usual.kubeconfig),
            context: plan.context.clone().or(usual.context),
            ..usual
        };
        let cluster = connection.open().await?;
        check_cluster(&self.workspace.record, &Source::Cluster(cluster.clone())).await?;
        Ok(cluster)
    }
}

/// The cluster that the user has named, for Terraform's own commands.
pub fn plan_target(connection: &Connection, is_users_own: bool) -> PlanTarget {
    let Connection {
        kubeconfig, context, ..
    } = connection.clone();
    // A context is one of the kubeconfig that kubectl would read, unless the plan is told of another.
    let of_context = std::env::var_os("KUBECONFIG")
        .map(PathBuf::from)
        .filter(|path| context.is_some() && path.is_file())
        .filter(|_| ["TF_VAR_kubeconfig_path", "KUBE_CONFIG_PATH"].map(std::env::var_os) == [None, None]);
    PlanTarget {
        kubeconfig: kubeconfig.or(of_context),
        context,
        is_users_own,
    }
}

/// A plan often waits for the server, so more run than a small machine has cores. Each takes some hundred megabytes.
fn plans_at_once() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).clamp(4, 8)
}

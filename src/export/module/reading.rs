//! Reading each environment of a module, and deciding whether they share a root.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Comparison;
use crate::config::{Layout, Overrides, Tools};
use crate::convert::Style;
use crate::export::pipeline::Reading;
use crate::export::{Exceptions, ExportError, Progress, Request};
use crate::files::{folder_name, list};
use crate::hcl::is_identifier;
use crate::module::{Environment, ModuleError, labels_of};
use crate::object::{Object, ObjectId, file_name, snake};
use crate::ownership::StateSource;
use crate::secret::SensitiveValues;
use crate::select::{Query, Selection};
use crate::source::{Connection, Files, Source, cluster_mark};
use crate::terraform::NewBackend;
use crate::workspace::{Picks, Record, Workspace};

/// All that decides what module is found.
#[derive(Clone, Default)]
pub struct ModuleRequest {
    pub name: String,
    pub folder: PathBuf,
    pub environments: Vec<EnvironmentSource>,
    pub connection: Connection,
    /// The sample or files, in place of the connection's cluster.
    pub stand_in: Option<Source>,
    /// Whether the objects of files exist already.
    pub imports: bool,
    /// The config file's settings, then the flags'.
    pub layers: [Overrides; 2],
    pub exceptions: Exceptions,
    pub picks: Picks,
    pub states: Vec<StateSource>,
    pub tools: Tools,
    /// For each root that has none.
    pub backend: Option<NewBackend>,
}

#[derive(Clone)]
pub struct EnvironmentSource {
    /// Without one, it is what tells its location from the others.
    pub label: Option<String>,
    pub location: Location,
}

#[derive(Clone)]
pub enum Location {
    Namespace { context: Option<String>, name: String },
    Files { path: PathBuf, objects: Vec<Arc<Object>> },
}

/// A module that is there, with one of the roots that call it.
pub(super) struct Existing {
    pub workspace: Workspace,
    /// Among that root's modules.
    pub position: usize,
}

/// By the name of their context.
type Sources = BTreeMap<Option<String>, Source>;

pub(super) fn refused(why: impl Into<String>) -> ExportError {
    ModuleError::Refused(why.into()).into()
}

impl ModuleRequest {
    pub async fn open(&self, context: Option<&String>) -> Result<Source, ExportError> {
        if let Some(stand_in) = &self.stand_in {
            return Ok(stand_in.clone());
        }
        let connection = Connection {
            context: context.cloned().or(self.connection.context.clone()),
            ..self.connection.clone()
        };
        Ok(Source::Cluster(connection.open().await?))
    }

    pub async fn read(mut self, progress: Progress<'_>) -> Result<Comparison, ExportError> {
        if !is_identifier(&self.name) {
            return Err(refused(
                "a module's name starts with a letter, and holds only letters, digits, _ and -",
            ));
        }
        let existing = self.existing()?;
        let mut labels = self.labels(existing.is_some())?;
        if let Some(existing) = &existing {
            labels = self.keep_new_environments(existing, labels)?;
        }
        let mut sources = Sources::new();
        for environment in &self.environments {
            if let Location::Namespace { context, .. } = &environment.location
                && !sources.contains_key(context)
            {
                sources.insert(context.clone(), self.open(context.as_ref()).await?);
            }
        }
        let mut roots = Vec::new();
        let has_root_each = existing.as_ref().is_some_and(|it| it.workspace.folder != self.folder);
        let has_one_root = !has_root_each && self.fit_one_cluster(&sources).await;
        if has_one_root {
            roots.push(
                self.read_root(
                    &self.folder,
                    self.backend.clone(),
                    &self.environments,
                    &sources,
                    progress,
                )
                .await?,
            );
        } else {
            self.refuse_flat_export()?;
            for (environment, label) in self.environments.chunks(1).zip(&labels) {
                let folder = self.folder.join(file_name(label));
                let backend = self.backend.as_ref().map(|it| it.for_root(&file_name(label)));
                roots.push(
                    self.read_root(&folder, backend, environment, &sources, progress)
                        .await?,
                );
            }
        }

        let mut sensitive = SensitiveValues::default();
        for root in &roots {
            sensitive.extend(&root.gathered.facts.sensitive);
        }
        let mut comparison = Comparison {
            request: self,
            environments: Vec::new(),
            sensitive,
            roots,
            has_one_root,
            existing,
        };
        comparison.environments = comparison.share_out(labels)?;
        Ok(comparison)
    }

    /// The module's folder, from the folder and ending in a slash.
    pub(super) fn home(&self) -> String {
        format!("modules/{}/", self.name)
    }

    /// `None` for a new module.
    fn existing(&self) -> Result<Option<Existing>, ExportError> {
        let home = self.home();
        if list(&self.folder.join(&home))?.is_empty() {
            return Ok(None);
        }
        for root in [self.folder.clone()].into_iter().chain(roots_inside(&self.folder)?) {
            let path = if root == self.folder {
                home.clone()
            } else {
                format!("../{home}")
            };
            let workspace = Workspace::open(&root)?;
            let position = workspace.modules.iter().position(|module| module.path == path);
            if let Some(position) = position.filter(|it| !workspace.members_of(*it).is_empty()) {
                return Ok(Some(Existing { workspace, position }));
            }
        }
        Err(refused(format!(
            "{} exists, and no export here calls it in a way that Landfall can follow; choose another name or another folder",
            self.folder.join(home).display()
        )))
    }

    /// Drops the environments that have a call, and gives the labels of the others.
    fn keep_new_environments(&mut self, existing: &Existing, labels: Vec<String>) -> Result<Vec<String>, ExportError> {
        let mut new = Vec::new();
        for (environment, label) in std::mem::take(&mut self.environments).into_iter().zip(labels) {
            let has_call = match existing.workspace.folder == self.folder {
                true => environment
                    .location
                    .is_held(existing, &format!("{}_{}", self.name, snake(&label)))?,
                false => !Record::read(&self.folder.join(file_name(&label)))?.modules.is_empty(),
            };
            if !has_call {
                self.environments.push(environment);
                new.push(label);
            }
        }
        match new.is_empty() {
            true => Err(refused(format!(
                "the module {} holds objects of each of these already; name a new environment, or take in their changes with `landfall export` or `convert`",
                self.name
            ))),
            false => Ok(new),
        }
    }

    fn labels(&self, has_module: bool) -> Result<Vec<String>, ExportError> {
        if self.environments.len() < if has_module { 1 } else { 2 } {
            return Err(refused(
                "a module is found by comparing, so name at least two environments",
            ));
        }
        let places: Vec<_> = self.environments.iter().map(|it| it.location.to_string()).collect();
        let found = labels_of(&Vec::from_iter(places.iter().map(String::as_str)));
        let label = |(environment, found): (&EnvironmentSource, String)| environment.label.clone().unwrap_or(found);
        let labels: Vec<_> = self.environments.iter().zip(found).map(label).collect();
        // Each becomes part of a name in Terraform, or a folder beside `modules`.
        let mut taken = HashSet::from([String::new(), "modules".into()]);
        match labels.iter().find(|label| !taken.insert(snake(label))) {
            Some(label) => Err(refused(format!(
                "`{label}` cannot be the label of an environment here; give each its own, as in dev=shop-dev"
            ))),
            None => Ok(labels),
        }
    }

    /// Files fit one cluster unless two environments have the same object, other than a cluster-wide one in common.
    async fn fit_one_cluster(&self, sources: &Sources) -> bool {
        let mut marks = Vec::new();
        for source in sources.values() {
            marks.extend(cluster_mark(source).await);
        }
        let mut seen: HashMap<&ObjectId, &Object> = HashMap::new();
        for object in self.environments.iter().flat_map(|it| it.location.objects()) {
            let clashes = |earlier: &Object| !object.id.namespace.is_empty() || earlier.body != object.body;
            if seen.insert(&object.id, object).is_some_and(clashes) {
                return false;
            }
        }
        (sources.is_empty() || seen.is_empty()) && marks.windows(2).all(|pair| pair[0].is(&pair[1]))
    }

    /// No `moved` block leads from one root to another.
    fn refuse_flat_export(&self) -> Result<(), ExportError> {
        match Workspace::open(&self.folder)?.record.exists() {
            true => Err(refused(format!(
                "these environments need a root each, and {} holds an export; move that into a subfolder with its environment's label, or choose another folder",
                folder_name(&self.folder)
            ))),
            false => Ok(()),
        }
    }

    /// The roots beside one that an environment is to have to itself.
    fn other_environments(&self, root: &Path) -> Result<Vec<PathBuf>, ExportError> {
        match root == self.folder || root.exists() {
            true => Ok(Vec::new()),
            false => Ok(roots_inside(&self.folder)?),
        }
    }

    async fn read_root(
        &self,
        folder: &Path,
        backend: Option<NewBackend>,
        environments: &[EnvironmentSource],
        sources: &Sources,
        progress: Progress<'_>,
    ) -> Result<Reading, ExportError> {
        let workspace = Workspace::open(folder)?;
        let settings = workspace.settings_with(&self.layers[0], &self.layers[1]);
        if settings.layout == Layout::Roots {
            return Err(refused(
                "the calls of a module share a root, so it needs another --layout than roots",
            ));
        }
        let (mut source, mut query, mut files) = (None, Query::default(), Files::default());
        for EnvironmentSource { location, .. } in environments {
            files.objects.extend(location.objects().iter().cloned());
            if let Location::Namespace { context, name } = location {
                source = source.or(sources.get(context));
                if !query.namespaces.insert(name.clone()) {
                    return Err(refused(format!(
                        "two environments are the namespace {name} of one cluster; name it only once"
                    )));
                }
            }
        }
        let request = Request {
            objects_exist: self.imports || source.is_some_and(|source| source.target().is_some()),
            style: Style {
                without_line_map: true,
                ..Style::default()
            },
            picks: Arc::new(self.picks.clone()),
            exceptions: self.exceptions.clone(),
            states: self.states.clone(),
            tools: self.tools.clone(),
            backend,
            other_environments: self.other_environments(folder)?,
            ..Request::new(Arc::new(workspace), settings)
        };
        let Some(source) = source else {
            let mut seen = HashSet::new();
            files.objects.retain(|object| seen.insert(object.id.clone()));
            return request.read_files(files);
        };
        request.read_source(source, Selection::of(query), progress).await
    }
}

impl Comparison {
    /// Gives each environment those of the objects that are its alone, and that a module could hold.
    fn share_out(&self, labels: Vec<String>) -> Result<Vec<Environment>, ExportError> {
        let locations = || self.request.environments.iter().map(|it| &it.location);
        let mut inputs_with: HashMap<&ObjectId, usize> = HashMap::new();
        for object in locations().flat_map(Location::objects).filter(|_| self.has_one_root) {
            *inputs_with.entry(&object.id).or_default() += 1;
        }
        let mut environments = Vec::new();
        for (position, (location, label)) in locations().zip(labels).enumerate() {
            let Reading { request, gathered, .. } = self.root_of(position);
            let (job, namespace) = (request.job(&gathered.facts), location.namespace());
            let in_files: HashSet<_> = location.objects().iter().map(|object| &object.id).collect();
            let is_own = |id: &ObjectId| match location {
                Location::Namespace { .. } => id.home() == namespace,
                Location::Files { .. } => in_files.contains(id) && inputs_with.get(id).is_none_or(|count| *count == 1),
            };
            let own: Vec<_> = gathered.objects.iter().filter(|object| is_own(&object.id)).collect();
            let held = |id: &ObjectId| Some(request.workspace.module_claim(id)?.describe());
            let taken = own.iter().find_map(|it| Some((&it.id, held(&it.id)?)));
            if let Some((id, why)) = taken.filter(|_| self.existing.is_some()) {
                return Err(refused(format!(
                    "{location} has {id}, and {why}; skip it with --exclude"
                )));
            }
            let objects: Vec<_> = own
                .iter()
                .copied()
                .filter(|it| job.can_go_into_module(&it.id))
                .cloned()
                .collect();
            if objects.is_empty() {
                if let Some(unread) = gathered.unreadable.first() {
                    return Err(unread.error.clone().into());
                }
                let why = own
                    .first()
                    .and_then(|object| job.passes_over(&object.id).or(held(&object.id)));
                let why = why.unwrap_or("check its name; an export of it says what is skipped or held already".into());
                return Err(refused(format!("{location} has no object to take ({why})")));
            }
            environments.push(Environment {
                call: self.call_name(&label),
                label,
                namespace,
                objects,
            });
        }
        Ok(environments)
    }
}

/// The subfolders that hold an export.
pub(super) fn roots_inside(folder: &Path) -> Result<Vec<PathBuf>, ExportError> {
    let mut roots: Vec<_> = list(folder)?.into_iter().map(|name| folder.join(name)).collect();
    roots.retain(|root| Record::read(root).is_ok_and(|record| record.exists()));
    roots.sort();
    Ok(roots)
}

impl Location {
    /// Whether the module holds objects of it. If not, the name of its call must be free.
    fn is_held(&self, Existing { workspace, position }: &Existing, call: &str) -> Result<bool, ExportError> {
        let is_its = |id: &ObjectId| match self {
            Self::Namespace { name, .. } => id.home() == name,
            // Several environments may have one cluster-wide object.
            Self::Files { objects, .. } => !id.namespace.is_empty() && objects.iter().any(|object| object.id == *id),
        };
        let is_held = workspace.members_of(*position).iter().any(|(id, _)| is_its(id));
        if !is_held && workspace.calls_module(call) {
            return Err(refused(format!(
                "the folder has a module.{call} already; give {self} another label"
            )));
        }
        Ok(is_held)
    }

    /// Those that are at hand without a cluster.
    fn objects(&self) -> &[Arc<Object>] {
        match self {
            Self::Namespace { .. } => &[],
            Self::Files { objects, .. } => objects,
        }
    }

    /// For files, the one that most of their objects are in.
    fn namespace(&self) -> String {
        if let Self::Namespace { name, .. } = self {
            return name.clone();
        }
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for object in self.objects().iter().filter(|it| !it.id.namespace.is_empty()) {
            *counts.entry(&object.id.namespace).or_default() += 1;
        }
        let most_used = counts.into_iter().max_by_key(|(_, count)| *count);
        most_used.map_or("default", |(namespace, _)| namespace).into()
    }
}

/// As the command line has it.
impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Namespace { context: None, name } => f.write_str(name),
            Self::Namespace {
                context: Some(context),
                name,
            } => write!(f, "{context}:{name}"),
            Self::Files { path, .. } => path.display().fmt(f),
        }
    }
}

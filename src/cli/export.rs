//! `landfall export`: from a cluster to a folder.

use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::backend::BackendFlags;
use super::finish::{finish, save};
use super::flags::{ExceptionFlags, ResultFlags, StateFlags, refuse_inline_secrets};
use super::output::Bar;
use super::{Failure, Status, block_on};
use crate::config::{Config, Overrides};
use crate::convert::Style;
use crate::diagnostic::ChartSource;
use crate::export::{Exceptions, ExportError, Forget, Prepared, Request};
use crate::object::ObjectId;
use crate::select::{Query, Selection};
use crate::source::{Connection, Source};
use crate::terraform::{StatePlace, state_place};
use crate::workspace::Workspace;

/// Each would change what is committed.
const NOT_WITH_VALUES_ONLY: [&str; 19] = [
    "targets",
    "namespace",
    "all_namespaces",
    "selector",
    "releases",
    "chart",
    "include",
    "restart",
    "accept",
    "forms",
    "layout",
    "labels",
    "secrets",
    "provider",
    "switch_cluster",
    "forget",
    "backend",
    "strict",
    "report",
];

/// Export objects from the cluster into a folder, or bring an earlier export up to date
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  landfall export -n shop -o terraform\n  landfall export deployment/cart services -n shop -o terraform\n  landfall export -o terraform    # again, as landfall.yaml records it\n  landfall export -o terraform --backend s3 --backend-config bucket=states --backend-config key=prod.tfstate\n  landfall export -o terraform --values-only    # in a clone"
)]
pub(super) struct Args {
    #[command(flatten)]
    scope: Scope,
    /// Write a removed block for each object that has left the selection or the cluster
    #[arg(long)]
    forget: bool,
    /// Write only what git ignores, as a clone needs it: the sensitive values, and this machine's way to the cluster
    #[arg(long, conflicts_with_all = NOT_WITH_VALUES_ONLY)]
    values_only: bool,
    #[command(flatten)]
    backend: BackendFlags,
    #[command(flatten)]
    result: ResultFlags,
}

/// What to export, and where.
#[derive(clap::Args)]
pub(super) struct Scope {
    /// Kinds or objects to take, also as KIND/NAMESPACE/NAME; every kind if there are none
    #[arg(value_name = "KIND[/NAME]")]
    targets: Vec<String>,
    /// A namespace to take; may be repeated [default: the context's]
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    namespace: Vec<String>,
    /// Take every namespace, and cluster-wide objects
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Take only objects with these labels, such as app=cart
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// The folder [default: the current one]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Take each Helm release as one helm_release
    #[arg(long)]
    releases: bool,
    /// Where a release's chart is: a repository's URL, an OCI reference or a folder; may be repeated
    #[arg(long, value_name = "NAMESPACE/RELEASE=SOURCE")]
    chart: Vec<String>,
    #[command(flatten)]
    exceptions: ExceptionFlags,
    #[command(flatten)]
    states: StateFlags,
    #[command(flatten)]
    settings: Overrides,
    /// Confirm that the folder is to follow another cluster than the one it was exported from
    #[arg(long)]
    switch_cluster: bool,
}

pub(super) fn run(args: &Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let mut request = args.scope.request(config)?;
    request.picks = Arc::new(args.result.picks());
    if args.forget {
        request.forget = Forget::All;
    }
    request.backend = args.backend.backend()?;
    request.values_only = args.values_only;
    if args.values_only && !request.workspace.record.exists() {
        return Err(ExportError::NoExport(request.workspace.folder.clone()).into());
    }
    let prepared = args.scope.prepare(request, connection)?;
    if args.values_only {
        return super::values::finish(&prepared);
    }
    // The process ends next, and freeing a large cluster's objects one by one would only delay that.
    let prepared = ManuallyDrop::new(prepared);
    finish(&args.result, &prepared, connection, || save(&prepared))
}

impl Scope {
    /// Opens the folder.
    pub fn request(&self, config: &Config) -> Result<Request, Failure> {
        let workspace = Workspace::open(self.folder())?;
        let has_files = || {
            self.folder()
                .read_dir()
                .is_ok_and(|mut all| all.any(|it| it.is_ok_and(|it| it.file_name() != ".git")))
        };
        let has_terraform = workspace.record.exists() || !matches!(state_place(self.folder()), StatePlace::Nowhere);
        if self.output.is_none() && !has_terraform && has_files() {
            let problem =
                "the current folder has other files, and no Terraform; name the folder with -o, such as -o terraform";
            return Err(Failure::Usage(problem.into()));
        }
        self.request_for(workspace, config)
    }

    fn folder(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("."))
    }

    /// For a command whose argument is the folder, unless `-o` names that.
    pub fn take_folder(&mut self) -> Result<PathBuf, Failure> {
        match (&self.output, self.targets.len()) {
            (None, 1) => self.output = self.targets.pop().map(Into::into),
            (None, 2..) => {
                return Err(Failure::Usage(
                    "name one folder, or name it with -o before the kinds".into(),
                ));
            }
            _ => {}
        }
        Ok(self.folder().into())
    }

    /// Whether it asks for something else than the selection that the folder records.
    pub fn is_narrowed(&self) -> bool {
        !self.targets.is_empty() || !self.namespace.is_empty() || self.all_namespaces || self.selector.is_some()
    }

    pub fn request_for(&self, workspace: Workspace, config: &Config) -> Result<Request, Failure> {
        refuse_inline_secrets(&self.settings)?;
        let settings = workspace.settings_with(&config.export, &self.settings);
        Ok(Request {
            objects_exist: true,
            style: Style {
                without_line_map: true,
                ..Style::default()
            },
            exceptions: Exceptions {
                releases: self.releases,
                charts: self.charts()?,
                ..self.exceptions.to_exceptions()
            },
            states: self.states.sources(),
            tools: config.tools.clone(),
            ..Request::new(Arc::new(workspace), settings)
        })
    }

    fn charts(&self) -> Result<Vec<(ObjectId, ChartSource)>, Failure> {
        let parse = |text: &String| {
            let parts = text
                .trim_start_matches("Release.helm.sh/")
                .split_once('=')
                .and_then(|(release, source)| Some((release.split_once('/')?, source)));
            let ((namespace, name), source) = parts.ok_or("--chart takes NAMESPACE/RELEASE=SOURCE")?;
            let source = ChartSource::typed(source, self.folder())
                .map_err(|why| format!("--chart {namespace}/{name}: {why}"))?;
            Ok((ObjectId::release(namespace, name), source))
        };
        self.chart
            .iter()
            .map(parse)
            .collect::<Result<_, String>>()
            .map_err(Failure::Usage)
    }

    /// Reads and converts, and writes nothing.
    pub fn prepare(&self, request: Request, connection: &Connection) -> Result<Prepared, Failure> {
        let bar = Bar::new();
        let prepared = block_on(async {
            let cluster = connection.open().await?;
            // These flags widen a query, and a folder's own objects are none.
            let Exceptions { releases, include, .. } = &request.exceptions;
            let usual = match *releases || !include.is_empty() {
                true => request.workspace.record.selection.clone(),
                false => request.workspace.usual_selection(),
            };
            let selection = self.selection(&usual, &cluster.target().namespace);
            let progress = |doing: &str, done, total| bar.show(doing, done, total);
            Ok(request.prepare(&Source::Cluster(cluster), selection, &progress).await?)
        })?;
        let gathered = &prepared.gathered;
        let was_asked_for = |target: &&String| self.split_targets().any(|(_, asked)| asked.ends_with(*target));
        if let Some(missing) = gathered.not_found.iter().find(was_asked_for) {
            return Err(ExportError::NoSuchObject(missing.clone()).into());
        }
        let learnt_nothing = gathered.objects.is_empty()
            && gathered.skipped.is_empty()
            && gathered.held.is_empty()
            && gathered.not_found.is_empty();
        if let Some(unread) = gathered.unreadable.first().filter(|_| learnt_nothing) {
            return Err(unread.error.clone().into());
        }
        match prepared.other_cluster() {
            Some((recorded, current)) if prepared.request.values_only => {
                Err(ExportError::WrongCluster { recorded, current }.into())
            }
            Some((recorded, current)) if !self.switch_cluster => {
                Err(ExportError::OtherCluster { recorded, current }.into())
            }
            _ => Ok(prepared),
        }
    }

    /// Each as KIND or KIND/NAME, after its namespace if it is spelt as a message spells an object.
    fn split_targets(&self) -> impl Iterator<Item = (Option<&str>, String)> {
        let targets = self.targets.iter().flat_map(|targets| targets.split(','));
        targets.map(|target| match target.split('/').collect::<Vec<_>>()[..] {
            [kind, namespace, name] => (Some(namespace), format!("{kind}/{name}")),
            _ => (None, target.to_owned()),
        })
    }

    /// With no scope of its own, an export repeats the recorded one.
    fn selection(&self, recorded: &Selection, usual_namespace: &str) -> Selection {
        let has_namespaces = !self.namespace.is_empty() || self.all_namespaces;
        if !self.is_narrowed() && !recorded.is_empty() {
            return recorded.clone();
        }
        let namespaces = if has_namespaces {
            self.namespace.iter().cloned().collect()
        } else {
            [usual_namespace.into()].into()
        };
        let everything = Query {
            namespaces,
            selector: self.selector.clone(),
            ..Query::default()
        };
        let (mut targets, mut elsewhere) = (BTreeSet::new(), Vec::new());
        for (namespace, target) in self.split_targets() {
            match namespace {
                None => drop(targets.insert(target)),
                Some(namespace) => elsewhere.push(Query {
                    namespaces: [namespace.into()].into(),
                    targets: [target].into(),
                    ..everything.clone()
                }),
            }
        }
        let takes_everything = targets.remove("all") || targets.is_empty() && elsewhere.is_empty();

        // What is named beside `all` may lie outside the namespaces, or be skipped unless it is named.
        let named = (!targets.is_empty()).then(|| Query {
            targets,
            ..everything.clone()
        });
        let queries = named.into_iter().chain(takes_everything.then_some(everything));
        Selection {
            queries: queries.chain(elsewhere).collect(),
            ..Selection::default()
        }
    }
}

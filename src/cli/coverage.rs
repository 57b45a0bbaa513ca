//! `landfall coverage`: what is in Terraform, and what is not yet.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::StateFlags;
use super::output::{self, Bar};
use super::{Failure, Status, block_on};
use crate::config::{Config, Settings};
use crate::diagnostic::Code;
use crate::export::{Counts, Coverage, ExportError, Request, check_cluster, could_not_read};
use crate::files::{RECORD, folder_word, shell_word};
use crate::object::{ObjectId, counted, printable};
use crate::ownership::{Custody, Owners, Ownership};
use crate::select::{Query, Selection};
use crate::source::{Connection, Source};
use crate::workspace::Workspace;

/// Show what is in Terraform and what is not, and exit 3 if an object is held twice or is missing, or something could not be read
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  landfall coverage -A --state ../platform --state apps.tfstate\n  landfall coverage -o terraform --min 100"
)]
pub(super) struct Args {
    /// A namespace to look at; may be repeated [default: the folder's, or else the context's]
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    namespace: Vec<String>,
    /// Look at every namespace, and at cluster-wide objects
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// A folder whose blocks, state and recorded states count [default: the current one, if it is an export]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    states: StateFlags,
    /// Skip KIND, KIND/NAME or NAMESPACE/KIND/NAME, with * for any text; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Also exit 3 if less than this is in Terraform
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min: Option<f64>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let here = Path::new(".");
    let folder = args.output.as_deref().or(here.join(RECORD).exists().then_some(here));
    let workspace = folder.map(Workspace::open).transpose()?.unwrap_or_default();
    output::hide(&workspace.sensitive);
    let request = Request {
        states: args.states.sources(),
        tools: config.tools.clone(),
        ..Request::new(Arc::new(workspace), Settings::default())
    };
    let (coverage, scope, owners) = block_on(measure(args, &request, connection))?;
    if let Some(unread) = coverage.unreadable.first().filter(|_| coverage.objects.is_empty()) {
        return Err(unread.error.clone().into());
    }

    let counts = coverage.counts();
    match args.json {
        true => output::json(coverage.to_json())?,
        false => output::result(&as_text(&coverage))?,
    }
    let mut warnings = [owners.notes.clone(), could_not_read(&coverage.unreadable)].concat();
    for absent in &coverage.not_found {
        warnings.push(Code::NotFound.says(format!("the cluster has no {absent}")));
    }
    if counts.all() == 0 {
        let nothing = Code::NotFound.says("there is no object to count");
        warnings.push(nothing.advising("choose the namespaces with -n or -A"));
    }
    warnings.iter().for_each(output::warning);
    if !args.json && counts.of(Custody::Unmanaged) > 0 {
        let command = args.export_command(folder, &scope, &coverage, connection);
        output::result(&format!("To export what is unmanaged:\n  {}\n", printable(&command)))?;
    }

    let is_below = args.min.is_some_and(|min| counts.percent() < min);
    let has_fault = coverage.objects.values().any(|ownership| ownership.custody.is_fault());
    // A state that is not read may hold what only a block seems to.
    let may_be_applied = counts.of(Custody::Pending) > 0 && !owners.uninitialised_roots.is_empty();
    let saw_all = counts.all() > 0 && coverage.unreadable.is_empty() && !may_be_applied;
    Ok(Status::done_if(saw_all && !is_below && !has_fault))
}

/// Also gives the scope that was looked at, and the owners that it went by.
async fn measure(
    args: &Args,
    request: &Request,
    connection: &Connection,
) -> Result<(Coverage, Query, Owners), Failure> {
    let bar = Bar::new();
    let cluster = connection.open().await?;
    let usual_namespace = cluster.target().namespace.clone();
    let source = Source::Cluster(cluster);
    check_cluster(&request.workspace.record, &source).await?;
    let discovery = source.kinds().await?;
    bar.show("reading the states", 0, 0);
    let owners = request.owners(&source, &discovery).await;
    // Without it, every figure would be wrong.
    if let Some(error) = owners.errors.first() {
        return Err(ExportError::State(error.clone()).into());
    }
    let scope = args.scope(&request.workspace.record.selection, &owners, &usual_namespace);
    let progress = |doing: &str, done, total| bar.show(doing, done, total);
    let coverage = Coverage::of(&source, &discovery, &owners, scope.clone(), &progress).await?;
    Ok((coverage, scope, owners))
}

impl Args {
    fn scope(&self, recorded: &Selection, owners: &Owners, usual_namespace: &str) -> Query {
        let of_queries = recorded.queries.iter().flat_map(|query| &query.namespaces);
        let of_marks = recorded
            .objects
            .iter()
            .map(|id| &id.namespace)
            .filter(|name| !name.is_empty());
        let mut recorded_namespaces: BTreeSet<_> = of_queries.chain(of_marks).cloned().collect();
        recorded_namespaces.extend(owners.own_namespaces());
        let namespaces = if !self.namespace.is_empty() {
            self.namespace.iter().cloned().collect()
        } else if self.all_namespaces || recorded.queries.iter().any(|query| query.namespaces.is_empty()) {
            BTreeSet::new()
        } else if recorded_namespaces.is_empty() {
            [usual_namespace.into()].into()
        } else {
            recorded_namespaces
        };
        Query {
            namespaces,
            exclude: self.exclude.iter().cloned().collect(),
            ..Query::default()
        }
    }

    fn export_command(
        &self,
        folder: Option<&Path>,
        scope: &Query,
        coverage: &Coverage,
        connection: &Connection,
    ) -> String {
        let mut words = vec!["landfall export".to_owned()];
        if scope.namespaces.is_empty() {
            words.push("-A".into());
        }
        let flag = |name: &str, value: &str| format!("{name} {}", shell_word(value));
        words.extend(scope.namespaces.iter().map(|name| flag("-n", name)));
        words.extend(scope.exclude.iter().map(|pattern| flag("--exclude", pattern)));
        if !coverage.finished.is_empty() {
            words.push("--include finished".into());
        }
        for path in &self.states.state {
            words.push(format!(
                "--state {}",
                if path == "-" { "-".into() } else { folder_word(path) }
            ));
        }
        words.extend(connection.flags().iter().map(|(name, value)| flag(name, value)));
        words.push(format!("-o {}", folder_word(folder.unwrap_or(Path::new("terraform")))));
        words.join(" ")
    }
}

/// A line for each namespace, and under it one for each object.
fn as_text(coverage: &Coverage) -> String {
    let mut by_namespace: BTreeMap<&str, Vec<(&ObjectId, &Ownership)>> = BTreeMap::new();
    for (id, ownership) in &coverage.objects {
        by_namespace.entry(id.home()).or_default().push((id, ownership));
    }
    let mut lines = Vec::new();
    for (namespace, mut objects) in by_namespace {
        let counts = objects.iter().map(|(_, ownership)| *ownership).collect();
        let heading = if namespace.is_empty() {
            "(cluster-wide)"
        } else {
            namespace
        };
        lines.push(format!("{heading}: {}", share(counts)));
        objects.sort_by_key(|(_, ownership)| ownership.custody);
        for (id, ownership) in objects {
            let line = format!(
                "  {:<10}  {}/{}  {ownership}",
                ownership.custody.name(),
                id.kind,
                id.name
            );
            lines.push(line.trim_end().into());
        }
    }
    let counts = coverage.counts();
    let others = Custody::ALL
        .iter()
        .copied()
        .filter(|it| *it != Custody::Terraform && counts.of(*it) > 0);
    let others: String = others
        .map(|custody| format!(", {} {}", counts.of(custody), custody.name()))
        .collect();
    lines.push(format!("In all: {}{others}.", share(counts)));
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

fn share(counts: Counts) -> String {
    let (held, all) = (counts.of(Custody::Terraform), counted(counts.all(), "object"));
    format!("{held} of {all} in Terraform ({}%)", counts.percent())
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("write a number from 0 to 100")
}

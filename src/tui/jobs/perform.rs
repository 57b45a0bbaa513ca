//! Carrying out each task, and sending back what came of it.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::time::sleep;

use super::{
    Review, Store, all, assess, detail, diff, draft, every_kind, folder, list, marking, overview, planning, reports,
    review, sift, walk,
};

use crate::select::skips_all;
use crate::source::{Cluster, Connection, Depth, Source, on_own_thread};
use crate::verify::Verification;

use crate::tui::message::{Content, Message, Task};

const NOTICEABLE_WAIT: Duration = Duration::from_millis(800);
const RETRY_PAUSE: Duration = Duration::from_secs(3);
/// Together, these are how long a server can hang before the screen shows it.
const PROBE_PAUSE: Duration = Duration::from_secs(1);
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
/// Few, so that counting never holds up the list and the object that the user is looking at.
const COUNTS_AT_ONCE: usize = 4;

pub type Outbox = Box<dyn Fn(Message) + Send + Sync>;

/// The last message, if it has one beyond those that it sends on the way.
pub async fn perform(task: Task, send: &Outbox) -> Option<Message> {
    let report = |touched| send(Message::Touched(touched));
    let progress = |doing: &str, _, _| send(Message::Checking(doing.into()));
    Some(match task {
        Task::Wait => {
            sleep(NOTICEABLE_WAIT).await;
            Message::Waited
        }
        Task::Connect(connection) if connection.target().is_ok_and(|it| it.interactive_login) => {
            Message::LoginNeeded(connection)
        }
        Task::Connect(connection) => Message::Connected(
            Connection {
                may_prompt: false,
                ..connection
            }
            .open()
            .await
            .map(Source::Cluster),
        ),
        Task::Discover {
            source,
            tools,
            after_pause,
        } => {
            if after_pause {
                sleep(RETRY_PAUSE).await;
            }
            Message::Discovered(Store::discover(source, tools).await)
        }
        Task::Probe(cluster) => {
            probe(&cluster, send).await;
            return None;
        }
        Task::Count(store, namespace) => {
            count(&store, namespace.as_deref(), send).await;
            return None;
        }
        Task::ListNamespaces(store) => Message::Namespaces(namespaces(&store).await),
        Task::Watch(store, kind, namespace) if kind == every_kind() => {
            all::list(&store, namespace.as_deref(), |listing| send(Message::Listed(listing))).await;
            return None;
        }
        Task::Watch(store, kind, namespace) => {
            list::follow(
                &store,
                &kind,
                namespace.as_deref(),
                |listing| send(Message::Listed(listing)),
                report,
            )
            .await;
            return None;
        }
        Task::Guard(store, kind, namespace) => {
            list::follow(&store, &kind, namespace.as_deref(), drop, report).await;
            return None;
        }
        Task::ListMembers(store, id) => Message::Listed(all::members(&store, &id).await),
        Task::FindOwners(store, folder) => {
            Message::FoundOwners(folder.request.owners(&store.source, &store.discovery).await.into())
        }
        Task::Sift(listing, owners, sieve) => {
            Message::Sifted(on_own_thread(move || sift::sift(&listing, owners, sieve)).await)
        }
        Task::Assess(job_context, rows) => Message::Assessed(assess::assess(job_context, rows).await),
        Task::Detail(job_context, row, showing) => Message::Detailed(detail::detail(job_context, row, showing).await),
        Task::Survey(job_context) => Message::Surveyed(assess::survey(job_context).await),
        Task::Open(opening) => Message::Opened(folder::open(*opening).await.map_err(|error| error.to_string())),
        Task::FindNamespace(job_context, namespace) => {
            Message::FoundMarks(marking::namespace(&job_context, namespace).await)
        }
        Task::FindUnmanaged(job_context, namespace) => {
            Message::FoundMarks(marking::unmanaged(&job_context, namespace).await)
        }
        Task::FindNeeds(store, owners, id) => Message::FoundMarks(marking::needs(&store, &owners, id).await),
        Task::FindKept(job_context, object, name) => {
            Message::FoundMarks(marking::kept_with(&job_context, object, name).await)
        }
        Task::NextForm(job_context, id) => Message::Reformed(assess::next_form(job_context, id).await),
        Task::Compare(job_context, id, revealed) => {
            Message::Filled(diff::compare(job_context, id, revealed).await.map(Content::Diff))
        }
        Task::Question(job_context, survey, topic) => Message::Filled(
            walk::question(job_context, survey, topic)
                .await
                .map(|it| Content::Question(it.map(Box::new))),
        ),
        Task::Review(job_context, scope) => Message::Filled(review::review(job_context, scope).await.map(as_content)),
        Task::Overview(job_context, namespace) => {
            Message::Filled(overview::overview(job_context, namespace).await.map(Content::Overview))
        }
        Task::DiffEntry(entry, revealed) => Message::EntryDiffed(on_own_thread(move || entry.diff(revealed)).await),
        Task::Draft(job) => Message::Drafted(draft::perform(*job).await),
        Task::Save(review, connection) => Message::Saved(review::save(review, &connection).await),
        Task::Drift(job_context, connection) => {
            Message::Filled(reports::drift(job_context, connection).await.map(as_content))
        }
        Task::Plan {
            folder,
            connection,
            asks_server,
        } => {
            let plan = planning::verify(&folder, &connection, asks_server, &|_, _, _| {}).await;
            let as_review = |plan: Verification| Review {
                plan: Some(plan.clone()),
                ..Review::of_plan(&plan)
            };
            Message::Filled(plan.map(as_review).map(as_content))
        }
        Task::Status {
            folder,
            connection,
            cluster,
            may_init,
        } => Message::Checked(planning::status(&folder, connection.as_ref(), cluster, may_init, &progress).await),
        Task::Adopt(folder, connection, states) => {
            Message::StepEnded(planning::adopt(&folder, &connection, &states).await)
        }
    })
}

fn as_content(review: Review) -> Content {
    Content::Review(Arc::new(review))
}

/// A watch is as silent on a hung server as on a calm one, so only asking tells them apart.
/// It ends when the login fails, so that a plugin is not run again and again.
async fn probe(cluster: &Cluster, send: &Outbox) {
    let mut last = None;
    while let Ok(answers) = cluster.answers_within(PROBE_PATIENCE).await {
        if last.replace(answers) != Some(answers) {
            send(Message::Probed { answers });
        }
        sleep(PROBE_PAUSE).await;
    }
}

async fn count(store: &Store, namespace: Option<&str>, send: &Outbox) {
    let worth_counting = store
        .discovery
        .kinds
        .iter()
        .filter(|kind| skips_all(&kind.group, &kind.kind).is_none());
    let mut kinds: Vec<_> = worth_counting.cloned().collect();
    kinds.sort_by_key(|kind| !kind.is_built_in());
    let counts = stream::iter(kinds).map(|kind| async move {
        let count = list::count(store, &kind, namespace.filter(|_| kind.namespaced)).await;
        (kind, count)
    });
    let mut batches = counts.buffer_unordered(COUNTS_AT_ONCE).ready_chunks(64);
    while let Some(batch) = batches.next().await {
        send(Message::Counted(batch));
    }
}

/// None for an account that may not list them, whose user types the name.
async fn namespaces(store: &Store) -> Vec<String> {
    let mut names = Vec::new();
    // Files often name namespaces that they do not define.
    let is_source =
        |kind: &&_| store.source.target().is_none() || store.discovery.kind_named("namespaces") == Some(*kind);
    for kind in store.discovery.kinds.iter().filter(is_source).collect::<Vec<_>>() {
        for object in store.source.list(kind, None, Depth::Metadata).await.unwrap_or_default() {
            names.push(
                if object.id.is("", "Namespace") {
                    &object.id.name
                } else {
                    &object.id.namespace
                }
                .clone(),
            );
        }
    }
    names.retain(|name| !name.is_empty());
    names.sort();
    names.dedup();
    names
}

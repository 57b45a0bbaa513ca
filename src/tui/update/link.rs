//! Connecting, logging in again, and switching to another context.

use std::sync::Arc;

use super::{lists, module, pages, upgrade};
use crate::config::Role;
use crate::ownership::Owners;
use crate::source::{ClusterError, Connection, Source, Target};
use crate::tui::jobs::{Listing, Status, Store, UpgradeDraft};
use crate::tui::message::{Effect, Task};
use crate::tui::state::{BlockingJob, Check, History, Link, Output, Purpose, State, View};
use crate::tui::{FirstPage, Launch, Namespace, Origin};

/// The first state, with its first effects. `target` is where the connection leads.
pub fn start(launch: Launch, target: Option<Target>, holds_an_export: bool) -> State {
    let Launch {
        first_page,
        origin,
        namespace,
        start_at,
        folder,
        flags,
        states,
        mut config,
        warnings,
        no_mouse,
    } = launch;
    config.mouse &= !no_mouse;
    let mut state = State {
        config,
        output: Output {
            path: folder,
            flags,
            states,
            ..Output::default()
        },
        ..State::default()
    };
    state.namespace = match namespace {
        Namespace::All => None,
        Namespace::Named(name) => Some(name),
        Namespace::Usual => target.as_ref().map(|target| target.namespace.clone()),
    };
    state.link = match origin {
        Origin::Cluster(connection) => Link {
            connection: Some(connection),
            adopting: true,
            ..Link::default()
        },
        Origin::Memory {
            name,
            objects,
            adopting,
        } => Link {
            name,
            source: Some(Source::Memory(objects)),
            adopting,
            ..Link::default()
        },
    };
    state.link.leaves_context_open = matches!(first_page, FirstPage::Upgrade(_));
    target.iter().for_each(|target| describe(&mut state.link, target));
    state.list.start_at = start_at;
    state.flash = (!warnings.is_empty()).then(|| (Role::Warning, warnings.join("\n")));
    // A module and an upgrade read what they need, so the screen connects only for their checklist.
    match first_page {
        FirstPage::Objects => {
            if holds_an_export && state.list.start_at.is_none() && state.link.connection.is_some() {
                (state.page.view, state.output.status) = (View::Checklist, Check::Due);
            }
            refresh(&mut state);
        }
        FirstPage::Module(request) => module::begin(&mut state, *request, false),
        FirstPage::Upgrade(parts) => {
            let (estate, options, upgrade) = *parts;
            upgrade::begin(&mut state, UpgradeDraft::new(Arc::new(estate), options, upgrade));
        }
    }
    state
}

fn describe(link: &mut Link, target: &Target) {
    link.name.clone_from(&target.context);
    link.contexts.clone_from(&target.contexts);
    // Another program may change the kubeconfig's current context, which must not move this screen.
    let is_pinned = !target.kubeconfig_paths.is_empty() && !link.leaves_context_open;
    if let Some(connection) = link.connection.as_mut().filter(|_| is_pinned) {
        connection.context = Some(target.context.clone());
    }
}

pub fn refresh(state: &mut State) {
    connect(state);
    pages::read_folder(state);
}

fn connect(state: &mut State) {
    state.link.error = None;
    state.link.has_tried_login = true;
    match (state.link.connection.clone(), state.link.source.clone()) {
        (Some(connection), _) => state.run(Task::Connect(connection)),
        (None, source) => source.into_iter().for_each(|source| discover(state, source, false)),
    }
}

fn discover(state: &mut State, source: Source, after_pause: bool) {
    let tools = state.config.tools.clone();
    state.run(Task::Discover {
        source,
        tools,
        after_pause,
    });
}

fn probe(state: &mut State) {
    if let Some(Source::Cluster(cluster)) = state.link.source.clone() {
        state.run(Task::Probe(cluster));
    }
}

/// Logs in again, but only once until a list shows that the login works.
fn log_in_again(state: &mut State, error: &ClusterError) -> bool {
    let is_worth_trying = error.needs_login() && !state.link.has_tried_login;
    if is_worth_trying {
        connect(state);
    }
    is_worth_trying
}

pub fn listed(state: &mut State, listing: Listing) {
    match (state.list.listing.status.clone(), &listing.status) {
        // The rows of the last connection serve until the new list is whole.
        (Status::Listed | Status::Failed(_), Status::Loading) => return,
        (_, Status::Failed(error)) if log_in_again(state, error) => return,
        // Whatever else was read during the outage has failed too.
        (Status::Failed(_), Status::Listed) => {
            if let Some(source) = state.link.source.clone() {
                discover(state, source, false);
            }
        }
        _ => {}
    }
    if let Some((count, kind)) = listing.count.zip(state.list.kind.clone()) {
        state.link.has_tried_login = false;
        state.kinds.counts.insert(kind, Ok(count));
    }
    state.list.listing = listing;
}

pub fn connected(state: &mut State, source: Result<Source, ClusterError>) {
    match source {
        Ok(source) => {
            source
                .target()
                .iter()
                .for_each(|target| describe(&mut state.link, target));
            if state.link.follows_context {
                state.namespace = source.target().map(|target| target.namespace.clone());
                state.link.follows_context = false;
            }
            state.link.source = Some(source.clone());
            probe(state);
            discover(state, source, false);
        }
        Err(error) => fail(state, error),
    }
}

fn fail(state: &mut State, error: ClusterError) {
    if state.link.store.is_some() {
        state.flash = Some((Role::Failure, error.to_string()));
    }
    // The kubeconfig's current context is often not the one that was meant.
    let is_first_failure = state.link.store.is_none() && state.link.error.is_none();
    let is_busy = state.modal.is_some() || !state.queue.inputs.is_empty() || state.is_drafting();
    if let ClusterError::NoContext { contexts, .. } = &error {
        state.link.contexts.clone_from(contexts);
    }
    let has_others = state.link.contexts.iter().any(|name| *name != state.link.name);
    if is_first_failure && has_others && !is_busy {
        state.prompt(Purpose::Context, String::new());
    }
    state.link.error = Some(error);
}

pub fn discovered(state: &mut State, store: Result<Arc<Store>, ClusterError>) {
    let store = match store {
        Ok(store) => store,
        Err(error) => {
            if let Some(source) = state.link.source.clone().filter(|_| !error.needs_login()) {
                discover(state, source, true);
            }
            return fail(state, error);
        }
    };
    abandon_reading(state);
    probe(state);
    state.run(Task::ListNamespaces(store.clone()));
    let unknown: Vec<_> = store.discovery.failed.iter().map(|(api, _)| api.as_str()).collect();
    if !unknown.is_empty() && state.link.store.is_none() && state.flash.is_none() {
        state.flash = Some((
            Role::Warning,
            format!(
                "the kinds of {} are missing, since the API does not answer",
                unknown.join(", ")
            ),
        ));
    }
    (state.link.store, state.link.error) = (Some(store.clone()), None);
    if state.list.kind.is_none() {
        let first = store
            .discovery
            .kind_named("deployments.apps")
            .or(store.discovery.kinds.first());
        first.into_iter().for_each(|kind| lists::show_kind(state, kind.clone()));
        state
            .list
            .start_at
            .take()
            .iter()
            .for_each(|target| lists::jump(state, target));
    }
    lists::arrange_kinds(state);
}

pub fn owners_found(state: &mut State, owners: Owners) {
    state.slots.owners.finish();
    if let Some(error) = owners.errors.first() {
        state.flash = Some((Role::Failure, error.to_string()));
    }
    state.owners = Arc::new(owners);
}

fn abandon_reading(state: &mut State) {
    state.effects.push(Effect::Disconnect);
    state.slots = Default::default();
    if state
        .queue
        .blocking_job
        .take_if(|blocking_job| *blocking_job == BlockingJob::Edit)
        .is_some()
    {
        state.refuse("the connection was renewed midway; try that again");
    }
}

/// Marks and decisions belong to one cluster, so they start again from the folder.
pub fn switch_context(state: &mut State, name: String) {
    let Some(connection) = state.link.connection.take() else {
        return;
    };
    abandon_reading(state);
    state.link = Link {
        connection: Some(Connection {
            context: Some(name.clone()),
            ..connection
        }),
        name,
        contexts: std::mem::take(&mut state.link.contexts),
        follows_context: state.namespace.is_some(),
        adopting: true,
        ..Link::default()
    };
    (state.history, state.survey, state.output.folder) = (History::default(), None, None);
    state.owners = Arc::default();
    (state.output.checklist, state.output.verdicts, state.output.news) = (None, None, None);
    (state.kinds, state.list, state.code, state.namespaces) = Default::default();
    state.open(View::Browse);
    refresh(state);
}

//! Moving among kinds, namespaces and objects.

use std::sync::Arc;

use crate::object::ObjectId;
use crate::schema::Kind;
use crate::select::split_target;
use crate::tui::jobs::{Shown, Sieve, every_kind};
use crate::tui::state::{Focus, List, State, View};

pub fn step_kind(state: &mut State, by: isize) {
    let kinds = &mut state.kinds;
    kinds.cursor.step_among(by, &kinds.lines, |line| line.kind().is_none());
    if let Some(kind) = kinds
        .lines
        .get(kinds.cursor.index)
        .and_then(|line| line.kind())
        .cloned()
    {
        show_kind(state, kind);
    }
}

pub fn step_row(state: &mut State, by: isize) {
    state.list.cursor.step(by, state.list.shown.rows.len());
    state.revealed = false;
}

pub fn arrange_kinds(state: &mut State) {
    let served = state
        .link
        .store
        .as_ref()
        .map_or(&[][..], |store| &store.discovery.kinds);
    state
        .kinds
        .arrange(served, state.list.kind.as_ref(), state.list.sieve.show_skipped);
}

pub fn show_kind(state: &mut State, kind: Kind) {
    if state.list.kind.replace(kind.clone()) != Some(kind) || state.list.release.is_some() {
        restart_list(state);
    }
}

/// Lists the objects of the release under the cursor.
pub fn show_members(state: &mut State) {
    let Some(id) = state.row().map(|row| row.id.clone()).filter(|id| id.is_release()) else {
        return state.refuse("put the cursor on a release first; :helm lists them");
    };
    show_kind(state, every_kind());
    (state.list.release, state.focus) = (Some(id), Focus::List);
}

/// Clears the filter, or else goes back from a release's objects to the release.
pub fn go_back(state: &mut State) {
    match state
        .list
        .release
        .clone()
        .filter(|_| state.list.sieve.filter.is_empty())
    {
        Some(id) => jump(state, &format!("helm/{}", id.name)),
        None => state.list.sieve.filter.clear(),
    }
}

pub fn show_namespace(state: &mut State, namespace: Option<String>) {
    state.open(View::Browse);
    state.focus = Focus::List;
    if std::mem::replace(&mut state.namespace, namespace) != state.namespace {
        state.kinds.counts.clear();
        restart_list(state);
    }
}

fn restart_list(state: &mut State) {
    let List {
        kind, start_at, sieve, ..
    } = std::mem::take(&mut state.list);
    let sieve = Sieve {
        filter: String::new(),
        ..sieve
    };
    state.list = List {
        kind,
        start_at,
        shown: Shown {
            sieve: sieve.clone(),
            ..Shown::default()
        },
        sieve,
        ..List::default()
    };
    (state.code.detail, state.revealed) = (None, false);
    // An answer that is on its way is for the old list.
    (state.slots.watch, state.slots.sift, state.slots.detail) = Default::default();
    arrange_kinds(state);
}

/// To `KIND` or `KIND/NAME`.
pub fn jump(state: &mut State, target: &str) {
    let (name, object) = split_target(target);
    let Some(store) = state.link.store.clone() else {
        return state.refuse_offline();
    };
    let Some(kind) = store
        .discovery
        .kind_named(name)
        .cloned()
        .or((name == "all").then(every_kind))
    else {
        return state.refuse(format!("there is no kind `{name}` here"));
    };
    // A message spells an object with its namespace.
    let in_namespace = object.and_then(|object| object.split_once('/'));
    if let Some((namespace, _)) = in_namespace {
        show_namespace(state, Some(namespace.into()));
    }
    let object = in_namespace.map(|(_, name)| name).or(object);
    show_kind(state, kind);
    state.open(View::Browse);
    state.focus = Focus::List;
    state.list.sieve.filter.clear();
    state.list.sought = object.map(Into::into);
}

pub fn sifted(state: &mut State, shown: Shown) {
    if state.slots.sift.finish().is_none() {
        return;
    }
    let before = state.row().map(|row| row.id.clone());
    let list = &mut state.list;
    let position = |id: &Arc<ObjectId>| {
        let is_unmoved = shown.rows.get(list.cursor.index).is_some_and(|row| row.id == *id);
        is_unmoved
            .then_some(list.cursor.index)
            .or_else(|| shown.rows.iter().position(|row| row.id == *id))
    };
    let sought = list
        .sought
        .as_ref()
        .and_then(|name| shown.rows.iter().position(|row| row.id.name == *name));
    let is_narrowed = shown.sieve.filter != list.shown.sieve.filter && !shown.sieve.filter.is_empty();
    let kept = if is_narrowed {
        Some(0)
    } else {
        before.as_ref().and_then(position)
    };
    list.cursor.index = sought.or(kept).unwrap_or(list.cursor.index);
    let is_over = sought.is_some() || !shown.is_loading();
    let unfound = list.sought.take_if(|_| is_over).filter(|_| sought.is_none());
    list.shown = shown;
    state.revealed &= state.row().map(|row| &row.id) == before.as_ref();
    match unfound {
        Some(name)
            if !state.list.sieve.show_skipped && state.list.listing.rows.iter().any(|row| row.id.name == name) =>
        {
            (state.list.sought, state.list.sieve.show_skipped) = (Some(name), true);
        }
        Some(name) => state.refuse(format!("this list has no `{name}`")),
        None => {}
    }
}

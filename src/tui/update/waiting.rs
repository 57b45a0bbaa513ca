//! What each action needs before it can be taken, so that typing ahead means the same as typing slowly.

use super::prompt;
use super::wants::{is_filled, is_surveyed, shows_owners};
use crate::config::{Action, KeyScope};
use crate::tui::state::{Check, Modal, Purpose, State, stride};

/// What is still on its way, of the things that the action needs. What has failed is not waited for.
pub fn awaited(state: &State, action: Action) -> Option<&'static str> {
    use Action::*;
    let kinds = (state.link.store.is_none() && state.link.error.is_none()).then_some("the cluster");
    let folder = state.output.is_opening.then_some("the folder");
    let is_linked = state.link.store.is_some();
    let content = || kinds.or((is_linked && !is_filled(state)).then_some("the conversion"));
    let list = &state.list;
    let rows = |whole: bool| {
        let is_due = list.shown.sieve != list.sieve
            || list.sought.is_some()
            || list.shown.is_loading() && (whole || list.shown.rows.is_empty());
        kinds.or((is_linked && list.kind.is_some() && is_due).then_some("the list"))
    };
    let owners = || {
        let is_due = state.inputs().is_some() && !list.listing.rows.is_empty() && !shows_owners(state);
        is_due.then_some("the states")
    };
    let detail = || {
        let row = state.row().filter(|_| state.job_context().is_some())?;
        let shown = state.slots.detail.answered();
        let is_current = shown.is_some_and(|(inputs, _, (id, _), showing)| {
            Some(inputs) == state.inputs().as_ref()
                && *id == row.id
                && (showing.revealed, showing.is_unfolded) == (state.revealed, state.code.is_unfolded)
        });
        (!is_current).then_some("the object")
    };
    let is_move = stride(action, 0).is_some();
    match (&state.modal, state.ground(), action) {
        (Some(Modal::Prompt(prompt)), _, Choose | NextPane) => match prompt.purpose {
            Purpose::Jump if !prompt::needs_kinds(&prompt.line.text) => None,
            Purpose::Jump => kinds,
            Purpose::Value { .. } if prompt.value().is_some() => content(),
            Purpose::Rename(_) => (is_linked && !is_surveyed(state)).then_some("the conversion"),
            Purpose::Search => detail(),
            _ => None,
        },
        (Some(_), ..) => None,
        // Each job of a draft holds back all keys.
        _ if state.is_drafting() => None,
        (_, _, Undo | Redo | Overview) => folder,
        (_, KeyScope::Checklist, _) if is_move || matches!(action, Choose | Adopt) => {
            (state.output.status != Check::Idle).then_some("the checklist")
        }
        (_, KeyScope::Report, _) if is_move || action == Mark => {
            kinds.or(state.page.content.is_none().then_some("the comparison"))
        }
        (_, KeyScope::Resolve | KeyScope::Review | KeyScope::Overview, Choose | Mark | MarkAll | Next | Previous) => {
            content()
        }
        (_, KeyScope::Resolve, _) if is_move => content(),
        (_, KeyScope::Review | KeyScope::Overview, _) if is_move && state.page.content.is_none() => content(),
        (_, _, MarkAll | UnmarkAll) => rows(true).or(folder).or_else(owners),
        (_, _, MarkUnmanaged) => kinds.or(folder),
        (_, _, Mark) => rows(false).or(folder).or_else(owners),
        (_, _, MarkNeeds | Form | Reset | Diff | Members) => rows(false).or(folder),
        (_, _, MarkNamespace) if state.namespace.is_some() => kinds.or(folder),
        (_, _, MarkNamespace) => rows(false).or(folder),
        (_, KeyScope::List, Choose | Reveal | Resolve) => rows(false),
        (_, KeyScope::Kinds | KeyScope::List | KeyScope::Code, Rename | Copy | Choose | Next | Previous) => {
            rows(false).or(folder).or_else(detail)
        }
        (_, KeyScope::Code, _) if is_move => rows(false).or(folder).or_else(detail),
        (_, KeyScope::List, _) if is_move => rows(action == Last),
        _ => None,
    }
}

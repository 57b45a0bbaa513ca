//! The blocks of an upgrade: choosing what is upgraded, and going on to the review.

use std::sync::Arc;

use crate::config::Action;
use crate::tui::jobs::{DraftJob, Toggle, UpgradeDraft};
use crate::tui::state::{State, View};
use crate::upgrade::Options;

pub fn begin(state: &mut State, draft: UpgradeDraft) {
    // With only versions to raise, there is no block to look at.
    match draft.upgrade.items.is_empty() {
        true => state.show(View::Review, draft.files.clone()),
        false => state.show(View::Upgrade, draft.blocks.clone()),
    }
    state.upgrade = Some(Arc::new(draft));
}

/// The other keys are those of any review.
pub fn act(state: &mut State, action: Action) {
    let Some(draft) = state.upgrade.clone() else { return };
    let mut options = draft.options.clone();
    match action {
        Action::Back if state.page.in_diff => return state.page.in_diff = false,
        Action::Back => return state.quit(),
        Action::Review if draft.upgrade.files.is_empty() => return state.refuse("no file would change"),
        Action::Review => return state.show(View::Review, draft.files.clone()),
        Action::Mark if choose_block(state, &mut options) => {}
        Action::Mark => return state.say("There is nothing to choose for this block"),
        Action::MarkAll => options.all ^= true,
        Action::RaiseHelm => options.helm ^= true,
        _ => return,
    }
    state.draft(DraftJob::ChangeUpgrade(draft, options));
}

/// Upgrades the block under the cursor although no import can, or takes that back. Tells whether it is such a block.
fn choose_block(state: &State, options: &mut Options) -> bool {
    match state.page.entry().and_then(|entry| entry.toggle.as_ref()) {
        Some(Toggle::Upgrade(place, true)) => _ = options.chosen.insert(place.clone()),
        Some(Toggle::Upgrade(place, false)) => _ = options.chosen.remove(place),
        _ => return false,
    }
    true
}

/// The cursor stays on its block.
pub fn changed(state: &mut State, draft: Arc<UpgradeDraft>) {
    let mut cursor = state.page.cursor;
    let current = state
        .upgrade
        .as_ref()
        .and_then(|last| last.upgrade.items.get(cursor.index));
    let position = current.and_then(|item| draft.upgrade.items.iter().position(|it| it.place == item.place));
    cursor.index = position.unwrap_or(0);
    state.show(View::Upgrade, draft.blocks.clone());
    (state.page.cursor, state.upgrade) = (cursor, Some(draft));
}

//! Asking, before the first state is written, where that and the values of the Secrets are to live.

use super::pages;
use crate::config::SecretMode;
use crate::terraform::{BackendKind, NewBackend};
use crate::tui::state::{Purpose, State, with_a_default};

pub fn ask(state: &mut State) {
    state.output.backend = None;
    state.prompt(Purpose::Backend, String::new());
}

pub fn backend_chosen(state: &mut State, name: &str) {
    match BackendKind::named(name) {
        Some(kind) => ask_for_setting(state, kind, Vec::new()),
        None => ask_about_secrets(state),
    }
}

/// Each that the backend needs, and then any others, until the answer is empty.
fn ask_for_setting(state: &mut State, kind: &'static BackendKind, given: Vec<String>) {
    let name = kind
        .required()
        .chain(with_a_default(kind).map(|(name, _)| name))
        .nth(given.len());
    state.prompt(Purpose::BackendSetting { kind, name, given }, String::new());
}

/// `name` is `None` where the text has both a name and a value.
pub fn setting_given(
    state: &mut State,
    kind: &'static BackendKind,
    name: Option<&str>,
    mut given: Vec<String>,
    text: &str,
) {
    let default = with_a_default(kind).filter(|(setting, _)| Some(*setting) == name);
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    let text = text.or(default.map(|(_, value)| value)).unwrap_or_default();
    if !text.is_empty() {
        given.push(name.map_or(text.into(), |name| format!("{name}={text}")));
        return ask_for_setting(state, kind, given);
    }
    match NewBackend::parse(kind.name, &given) {
        Ok(backend) => {
            state.output.backend = Some(backend);
            ask_about_secrets(state);
        }
        Err(error) => state.refuse(error.to_string()),
    }
}

fn ask_about_secrets(state: &mut State) {
    let record = state.output.folder.as_ref().map(|folder| &folder.workspace.record);
    let has_secrets = record.is_some_and(|it| it.resources.keys().chain(it.modules.keys()).any(|id| id.is_secret()));
    // A flag or the config file has answered already.
    let is_decided = record.is_some_and(|record| record.settings.secrets != SecretMode::File);
    match has_secrets && !is_decided {
        true => state.prompt(Purpose::Secrets, String::new()),
        false => secrets_chosen(state, None),
    }
}

/// `None` leaves them as they are.
pub fn secrets_chosen(state: &mut State, mode: Option<SecretMode>) {
    let mode = mode.filter(|mode| *mode != SecretMode::File);
    state.output.flags.secrets = mode.or(state.output.flags.secrets);
    if state.output.backend.is_some() || mode.is_some() {
        // The answer counts once it is saved.
        return pages::open_review(state);
    }
    state.output.has_chosen_place = true;
    let step = state
        .checklist()
        .and_then(|it| it.steps.get(state.page.cursor.index).cloned());
    step.iter().for_each(|step| pages::open_step(state, step));
}

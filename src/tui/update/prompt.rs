//! Typing in a prompt, and what its Enter does.

use std::sync::Arc;

use super::{code, link, lists, module, pages, resolve, state_place};
use crate::config::{Action, Key};
use crate::export::ModuleRequest;
use crate::files::expand_home;
use crate::tui::message::Task;
use crate::tui::state::{ALL_NAMESPACES, Confirmed, Modal, Prompt, Purpose, SECRET_PLACES, State, TypedLine, stride};

const PAGE: usize = 8;

pub fn needs_kinds(command: &str) -> bool {
    !matches!(command.split_whitespace().next(), Some("ns" | "ctx" | "module" | "q"))
}

pub fn edit(state: &mut State, key: Key) {
    let Some(Modal::Prompt(prompt)) = &mut state.modal else {
        return;
    };
    prompt.line.edit(key);
    prompt.pick = 0;
    match prompt.purpose {
        Purpose::Filter => state.list.sieve.filter.clone_from(&prompt.line.text),
        Purpose::Search => {
            state.code.search.clone_from(&prompt.line.text);
            code::search(state, 0);
        }
        Purpose::Value { .. } => state.page.topic.value = prompt.value(),
        _ => {}
    }
}

pub fn act(state: &mut State, mut prompt: Prompt, action: Action) {
    let mut completions = prompt.completions(state);
    let last = completions.len().saturating_sub(1);
    let picked = (!completions.is_empty()).then(|| completions.swap_remove(prompt.pick.min(last)).text);
    match (action, &prompt.purpose) {
        (Action::Back, Purpose::Filter) => return state.list.sieve.filter.clear(),
        (Action::Back, Purpose::Search) => return state.code.search.clear(),
        (Action::Back, Purpose::Value { .. }) => return state.page.topic.value = None,
        (Action::Back, _) => return,
        (Action::Choose, _) => match prompt.problem(state) {
            None => return commit(state, prompt, picked),
            Some(problem) => state.refuse(problem),
        },
        (Action::NextPane, _) => (prompt.line, prompt.pick) = (picked.map_or(prompt.line, TypedLine::new), 0),
        (_, Purpose::Filter) => lists::step_row(state, stride(action, PAGE).unwrap_or(0)),
        _ => {
            prompt.pick = prompt
                .pick
                .saturating_add_signed(stride(action, PAGE).unwrap_or(0))
                .min(last)
        }
    }
    state.modal = Some(Modal::Prompt(prompt));
}

fn commit(state: &mut State, Prompt { purpose, line, pick }: Prompt, picked: Option<String>) {
    let text = line.text;
    match purpose {
        Purpose::Jump if text.trim().is_empty() && pick == 0 => {}
        Purpose::Jump => command(state, &picked.unwrap_or(text)),
        Purpose::Namespace => switch_namespace(state, &picked.unwrap_or(text)),
        Purpose::Context => switch_context(state, &picked.unwrap_or(text)),
        Purpose::Filter => {}
        Purpose::Search => code::search(state, 0),
        Purpose::Rename(id) => state.edit(format!("Renamed {id} to {text}"), |work| {
            Arc::make_mut(&mut work.decisions).change(&id, |decided| decided.label = Some(text));
        }),
        Purpose::Chart(id) => resolve::name_chart(state, &id, &text),
        Purpose::Value { for_all, .. } => resolve::answer(state, for_all),
        Purpose::Backend => state_place::backend_chosen(state, &picked.unwrap_or(text)),
        Purpose::BackendSetting { kind, name, given } => state_place::setting_given(state, kind, name, given, &text),
        Purpose::Secrets => {
            let chosen = SECRET_PLACES.iter().find(|(name, ..)| Some(*name) == picked.as_deref());
            state_place::secrets_chosen(state, chosen.map(|(_, mode, _)| *mode));
        }
        Purpose::Variable => module::rename(state, &text),
        Purpose::Folder => {
            state.output.path = text.trim().into();
            pages::open_review(state);
        }
    }
}

fn command(state: &mut State, line: &str) {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["ns"] => {
            state
                .link
                .store
                .clone()
                .into_iter()
                .for_each(|store| state.run(Task::ListNamespaces(store)));
            state.prompt(Purpose::Namespace, String::new());
        }
        ["ctx"] if state.link.contexts.is_empty() => state.refuse("there are no contexts to switch between"),
        ["ctx"] => state.prompt(Purpose::Context, String::new()),
        ["module"] => open_module(state, "app"),
        ["module", name] => open_module(state, name),
        ["q"] => state.quit(),
        ["ns", name] => switch_namespace(state, name),
        ["ctx", name] => switch_context(state, name),
        [kind] => lists::jump(state, kind),
        [kind, namespace] => {
            switch_namespace(state, namespace);
            lists::jump(state, kind);
        }
        _ => state.refuse("write a kind, and perhaps a namespace after it"),
    }
}

fn open_module(state: &mut State, name: &str) {
    let State {
        link, output, config, ..
    } = &*state;
    let request = ModuleRequest {
        name: name.into(),
        folder: expand_home(&output.path),
        connection: link.connection.clone().unwrap_or_default(),
        stand_in: link.source.clone().filter(|_| link.connection.is_none()),
        imports: link.adopting,
        layers: [config.export.clone(), output.flags.clone()],
        states: output.states.clone(),
        tools: config.tools.clone(),
        ..ModuleRequest::default()
    };
    module::begin(state, request, true);
}

fn switch_namespace(state: &mut State, name: &str) {
    let is_all = name == ALL_NAMESPACES || name == "all" && !state.namespaces.iter().any(|known| known == name);
    if is_all || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        lists::show_namespace(state, (!is_all).then(|| name.into()));
    } else {
        state.refuse(format!(
            "`{name}` cannot be a namespace, which has only letters, digits and -"
        ));
    }
}

fn switch_context(state: &mut State, name: &str) {
    if !state.link.contexts.iter().any(|known| known == name) {
        state.refuse(format!("the kubeconfig has no context `{name}`"));
    } else if name == state.link.name {
        state.say(format!("This is {name} already"));
    } else if state.history.is_unsaved() {
        let question = format!(
            "Your marks and decisions are not saved, and belong to {}. Switch to {name} and lose them?",
            state.link.name
        );
        state.modal = Some(Modal::Confirm {
            question,
            action: Confirmed::SwitchContext(name.into()),
        });
    } else {
        link::switch_context(state, name.into());
    }
}

//! What the module's screen shows, and how each step changes it.

use std::cell::Cell;
use std::path::PathBuf;

use crate::config::{Config, KeyScope, Role};
use crate::export::{Comparison, EnvironmentSource, Location, ModuleRequest, PreparedModule, Visibility};
use crate::hcl::Side;
use crate::module::{Adjustment, Module, SharedResource};
use crate::tui::jobs::Diff;
use crate::tui::state::{Cursor, TypedLine};
use crate::tui::text::sentence;
use crate::workspace::{FileChange, normalised};

/// How many lines are shown above the one that reads a variable.
const LINES_ABOVE: usize = 2;

pub struct ModuleScreen {
    pub(super) request: ModuleRequest,
    pub(super) config: Config,
    pub(super) page: Page,
    pub(super) cursor: Cursor,
    /// Those of the kubeconfig, the one whose namespaces are listed first.
    pub(super) contexts: Vec<String>,
    pub(super) namespaces: Vec<String>,
    pub(super) found: Option<Found>,
    pub(super) adjustments: Vec<Adjustment>,
    /// The row that waits for another to be joined or paired with.
    pub(super) held_row: Option<usize>,
    pub(super) new_name: Option<TypedLine>,
    pub(super) question: Option<Question>,
    pub(super) prepared: Option<PreparedModule>,
    pub(super) diff: Diff,
    pub(super) revealed: bool,
    pub(super) side_by_side: Option<bool>,
    pub(super) in_text: bool,
    pub(super) shows_help: bool,
    pub(super) scroll: usize,
    /// In the matrix by environments, and in text by columns.
    pub(super) shift: usize,
    /// What the last drawing had room for.
    pub(super) room: Cell<Room>,
    pub(super) flash: Option<String>,
    /// What has happened since the save.
    pub(super) news: Vec<(Role, String)>,
    /// For the loop to start.
    pub(super) job: Option<Job>,
    pub(super) waiting_for: Option<&'static str>,
    pub(super) has_quit: bool,
}

pub(super) struct Found {
    pub comparison: Comparison,
    pub module: Module,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Page {
    Environments,
    Variables,
    Objects,
    Review,
    Saved,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    GiveUpEdits,
    Quit,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    pub list_height: usize,
    pub text_height: usize,
    pub most_scroll: usize,
    pub is_side_by_side: bool,
}

pub(super) enum Job {
    ListNamespaces(Option<String>),
    Compare,
    Verify(Vec<PathBuf>),
}

pub enum JobResult {
    Namespaces(Vec<String>),
    Compared(Box<Comparison>),
    Verified(Vec<(Role, String)>),
}

impl ModuleScreen {
    pub fn new(request: ModuleRequest, config: Config) -> Self {
        let mut contexts = Vec::new();
        if let Some(target) = request.connection.target().ok().filter(|_| request.stand_in.is_none()) {
            contexts = target.contexts;
            contexts.sort_by_key(|name| *name != target.context);
        }
        let mut screen = Self {
            request,
            config,
            page: Page::Environments,
            cursor: Cursor::default(),
            contexts,
            namespaces: Vec::new(),
            found: None,
            adjustments: Vec::new(),
            held_row: None,
            new_name: None,
            question: None,
            prepared: None,
            diff: Diff::default(),
            revealed: false,
            side_by_side: None,
            in_text: false,
            shows_help: false,
            scroll: 0,
            shift: 0,
            room: Cell::default(),
            flash: None,
            news: Vec::new(),
            job: None,
            waiting_for: None,
            has_quit: false,
        };
        match screen.request.environments.is_empty() {
            true => screen.list_namespaces(),
            false => screen.start(Job::Compare),
        }
        screen
    }

    pub(super) fn scope(&self) -> KeyScope {
        match self.page {
            _ if self.question.is_some() => KeyScope::Confirm,
            _ if self.new_name.is_some() => KeyScope::Prompt,
            _ if self.shows_help => KeyScope::Help,
            Page::Environments | Page::Variables | Page::Objects => KeyScope::Module,
            Page::Review => KeyScope::Review,
            Page::Saved => KeyScope::Checklist,
        }
    }

    pub(super) fn rows(&self) -> usize {
        let module = self.found.as_ref().map(|found| &found.module);
        match self.page {
            Page::Environments => self.namespaces.len(),
            Page::Variables => module.map_or(0, |module| module.variables.len()),
            Page::Objects => module.map_or(0, |module| module.resources.len()),
            // The first is the summary.
            Page::Review => 1 + self.files().len(),
            Page::Saved => 0,
        }
    }

    pub(super) fn files(&self) -> Vec<&FileChange> {
        self.prepared
            .iter()
            .flat_map(|prepared| prepared.changes.visible())
            .collect()
    }

    /// The one under the cursor, or the first that reads the variable there.
    pub(super) fn resource(&self) -> Option<&SharedResource> {
        let module = &self.found.as_ref()?.module;
        match self.page {
            Page::Variables => module.resources.get(module.variables.get(self.cursor.index)?.resource),
            _ => module.resources.get(self.cursor.index),
        }
    }

    /// Whether a line of HCL reads the variable under the cursor.
    pub(super) fn is_about_row(&self, line: &str) -> bool {
        let variables = self.found.as_ref().map(|found| &found.module.variables);
        let variable = variables
            .and_then(|all| all.get(self.cursor.index))
            .filter(|_| self.page == Page::Variables);
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
        variable.is_some_and(|it| {
            line.split(|c| !is_in_name(c))
                .any(|word| word.strip_prefix("var.") == Some(&it.name))
        })
    }

    pub(super) fn masked(&self, text: &str) -> String {
        self.found
            .as_ref()
            .map_or(text.into(), |it| it.comparison.sensitive.mask(text).into_owned())
    }

    pub(super) fn open(&mut self, page: Page) {
        (self.page, self.cursor, self.held_row) = (page, Cursor::default(), None);
        (self.in_text, self.revealed, self.shift) = (false, false, 0);
        self.show_row();
    }

    pub(super) fn show_row(&mut self) {
        self.cursor.follow(self.rows(), self.room.get().list_height);
        let resource = self.resource().filter(|_| self.page == Page::Variables);
        let first_use = resource.and_then(|it| it.text.lines().position(|line| self.is_about_row(line)));
        self.scroll = first_use.unwrap_or(0).saturating_sub(LINES_ABOVE);

        let file = self
            .cursor
            .index
            .checked_sub(1)
            .and_then(|row| self.files().get(row).copied());
        if let Some((file, found)) = file.zip(self.found.as_ref()).filter(|_| self.page == Page::Review) {
            let [before, after] = [&file.before, &file.after].map(|it| normalised(it.as_deref().unwrap_or_default()));
            self.diff = match file.is_secret() && !self.revealed {
                true => Diff::of_finding("The values are hidden until you reveal them."),
                false => Diff::of_hcl(
                    &before,
                    &after,
                    0,
                    Visibility::of(self.revealed, &found.comparison.sensitive),
                ),
            };
        }
    }

    pub(super) fn start(&mut self, job: Job) {
        self.waiting_for = Some(match job {
            Job::ListNamespaces(_) => "Listing the namespaces…",
            Job::Compare => "Reading the environments…",
            Job::Verify(_) => "Checking with a plan, which applies nothing…",
        });
        self.job = Some(job);
    }

    pub(super) fn list_namespaces(&mut self) {
        self.namespaces.clear();
        self.open(Page::Environments);
        self.start(Job::ListNamespaces(self.contexts.first().cloned()));
    }

    /// The position among the environments of a namespace of the listed context.
    pub(super) fn position_of(&self, namespace: &str) -> Option<usize> {
        self.request
            .environments
            .iter()
            .position(|environment| match &environment.location {
                Location::Namespace { context, name } => {
                    name == namespace && context.as_ref().is_none_or(|it| Some(it) == self.contexts.first())
                }
                Location::Files { .. } => false,
            })
    }

    pub(super) fn pick(&mut self, name: String) {
        if let Some(position) = self.position_of(&name) {
            self.request.environments.remove(position);
            return;
        }
        // With one context, its name would only be in the way.
        let context = self.contexts.first().cloned().filter(|_| self.contexts.len() > 1);
        self.request.environments.push(EnvironmentSource {
            label: None,
            location: Location::Namespace { context, name },
        });
    }

    /// Finds the module again with these adjustments, and keeps them if it can be. Tells whether it could.
    pub(super) fn adjust(&mut self, adjustments: Vec<Adjustment>) -> bool {
        let Some(found) = &mut self.found else { return false };
        match found
            .comparison
            .module(&adjustments, self.request.picks.all == Some(Side::Disk))
        {
            Ok(module) => (found.module, self.adjustments) = (module, adjustments),
            Err(error) => self.flash = Some(sentence(&error.to_string())),
        }
        self.held_row = None;
        self.show_row();
        self.flash.is_none()
    }

    pub(super) fn review(&mut self) {
        let Some(Found { comparison, module }) = &self.found else {
            return;
        };
        if self.request.picks.all.is_none() && !comparison.edited().is_empty() {
            self.question = Some(Question::GiveUpEdits);
            return;
        }
        match comparison.prepare(module) {
            Ok(prepared) => {
                self.prepared = Some(prepared);
                self.open(Page::Review);
            }
            Err(error) => self.flash = Some(sentence(&error.to_string())),
        }
    }

    pub(super) fn save(&mut self) {
        let Some(prepared) = &self.prepared else { return };
        if let Err(error) = prepared.save() {
            self.flash = Some(sentence(&error.to_string()));
            return;
        }
        let from_a_cluster = prepared
            .roots
            .iter()
            .flat_map(|root| &root.changes)
            .filter(|it| it.record.cluster.is_some());
        let roots: Vec<_> = from_a_cluster.map(|changes| changes.folder.clone()).collect();
        self.open(Page::Saved);
        if self.config.verify && !roots.is_empty() {
            self.start(Job::Verify(roots));
        }
    }

    pub(super) fn on_result(&mut self, result: Result<JobResult, String>) {
        self.waiting_for = None;
        let problem = match result {
            Ok(JobResult::Namespaces(names)) => return self.namespaces = names,
            Ok(JobResult::Verified(news)) => return self.news = news,
            Ok(JobResult::Compared(comparison)) => {
                match comparison.module(&[], self.request.picks.all == Some(Side::Disk)) {
                    Ok(module) => {
                        let comparison = *comparison;
                        self.adjustments.clear();
                        self.found = Some(Found { comparison, module });
                        return self.open(Page::Variables);
                    }
                    Err(error) => error.to_string(),
                }
            }
            Err(problem) => problem,
        };
        match self.page {
            Page::Saved => self.news = vec![(Role::Failure, format!("✗ {}", sentence(&problem)))],
            _ => self.flash = Some(sentence(&problem)),
        }
    }
}

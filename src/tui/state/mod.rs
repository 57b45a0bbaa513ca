//! Everything that the screen knows. Only `update` changes it.

mod cursor;
mod history;
mod kinds;
mod module;
mod output;
mod page;
mod prompt;
mod slots;
mod typed_line;

use std::collections::VecDeque;
use std::sync::Arc;

use ratatui::layout::Size;

pub use cursor::{Cursor, stride};
pub use history::History;
pub use kinds::{KindLine, Kinds, title};
pub use module::{ModuleDraft, ModulePage, reads};
pub use output::{Check, Output};
pub use page::{Page, Report, View};
pub use prompt::{ALL_NAMESPACES, Prompt, Purpose, SECRET_PLACES, with_a_default};
pub use slots::{Inputs, JobSlots, Same, stamp};
pub use typed_line::TypedLine;

use super::jobs::{
    Assessments, Detail, Diff, DraftJob, JobContext, Listing, Review, Row, Shown, Sieve, Store, Survey, UpgradeDraft,
    Work,
};
use super::message::{Content, Effect, Input, Task, TerminalRequest};
use crate::config::{Action, Config, KeyScope, Role};
use crate::object::ObjectId;
use crate::ownership::Owners;
use crate::schema::Kind;
use crate::secret::SensitiveValues;
use crate::source::{ClusterError, Connection, Source};
use crate::status::{Checklist, Step, StepKind};
use crate::tui::text::wrap;

#[derive(Default)]
pub struct State {
    pub config: Config,
    pub size: Size,
    pub link: Link,
    pub output: Output,
    /// `None` for all.
    pub namespace: Option<String>,
    pub namespaces: Vec<String>,
    pub kinds: Kinds,
    /// As they were when the folder was last read. A save asks anew.
    pub owners: Arc<Owners>,
    pub list: List,
    pub code: Code,
    pub focus: Focus,
    pub zoomed: bool,
    /// It lasts until the cursor or the view changes.
    pub revealed: bool,
    /// `None` leaves it to the width.
    pub side_by_side: Option<bool>,
    pub page: Page,
    /// Until it is saved or left, the pages are about it, and not about the marks.
    pub module: Option<ModuleDraft>,
    /// As `module`.
    pub upgrade: Option<Arc<UpgradeDraft>>,
    pub modal: Option<Modal>,
    pub flash: Option<(Role, String)>,
    pub history: History,
    pub survey: Option<Arc<Survey>>,
    /// What the survey was made from.
    pub surveyed: Option<Inputs>,
    /// The marked objects that the cluster last changed.
    pub touched: Arc<Vec<Arc<ObjectId>>>,
    pub queue: Queue,
    pub slots: JobSlots,
    pub effects: Vec<Effect>,
}

/// The way to the objects.
#[derive(Default)]
pub struct Link {
    /// The context, or what stands in for one.
    pub name: String,
    pub contexts: Vec<String>,
    /// `None` for files and for the sample.
    pub connection: Option<Connection>,
    pub has_tried_login: bool,
    /// Whether to move to the namespace of the context that is being opened.
    pub follows_context: bool,
    /// Whether a root's own code picks the context, unless the user has named one.
    pub leaves_context_open: bool,
    pub adopting: bool,
    pub source: Option<Source>,
    pub store: Option<Arc<Store>>,
    pub error: Option<ClusterError>,
    /// Whether the server failed to answer when it was last asked.
    pub is_silent: bool,
}

#[derive(Default)]
pub struct List {
    pub kind: Option<Kind>,
    /// The release whose objects it shows, in place of all that its kind has.
    pub release: Option<Arc<ObjectId>>,
    /// What to open once the kinds are known.
    pub start_at: Option<String>,
    /// The object to put the cursor on once it is listed.
    pub sought: Option<String>,
    pub listing: Listing,
    pub sieve: Sieve,
    pub shown: Shown,
    pub cursor: Cursor,
    pub assessments: Assessments,
}

#[derive(Default)]
pub struct Code {
    pub detail: Option<Result<Detail, String>>,
    pub cursors: [Cursor; 2],
    /// Columns scrolled out to the left.
    pub shift: usize,
    pub search: String,
    /// Whether each field that is not written has its own lines.
    pub is_unfolded: bool,
    /// Until the user moves in an object's code, the size of the panes decides where it opens.
    pub has_moved: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Focus {
    Kinds,
    #[default]
    List,
    Yaml,
    Hcl,
}

pub enum Modal {
    Help { scroll: usize },
    Prompt(Prompt),
    Confirm { question: String, action: Confirmed },
}

pub enum Confirmed {
    Quit,
    Save,
    SwitchContext(String),
    LeaveModule,
    /// A no is an answer too: the edited blocks then stay beside the module.
    GiveUpEdits,
}

/// Input that waits for what it acts on, so that typing ahead means the same as typing slowly.
#[derive(Default)]
pub struct Queue {
    pub inputs: VecDeque<Input>,
    /// Work that a key started, and that all later keys wait for.
    pub blocking_job: Option<BlockingJob>,
    pub waiting_for: Option<&'static str>,
    /// Whether the wait has lasted long enough to be shown, and to be given up.
    pub is_noticeable: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BlockingJob {
    Edit,
    /// With what it is waiting for.
    Draft(&'static str),
    Save,
}

impl Focus {
    /// Which side of the code it is.
    pub fn side(self) -> Option<usize> {
        [Self::Yaml, Self::Hcl].iter().position(|side| *side == self)
    }
}

impl State {
    /// Prose as lines of this width. Every message passes here, so none shows a value that the screen knows of.
    pub fn wrap(&self, text: &str, width: u16) -> Vec<String> {
        let of_folder = self.output.folder.iter().map(|folder| &folder.workspace.sensitive);
        let of_marks = self.survey.iter().map(|survey| &survey.facts.sensitive);
        let unmasked = SensitiveValues::default().make_safe(text);
        let safe = of_folder
            .chain(of_marks)
            .fold(unmasked, |text, known| known.make_safe(&text));
        wrap(&safe, width)
    }

    /// The place under any modal.
    pub fn ground(&self) -> KeyScope {
        match (self.page.view, self.focus) {
            (View::Browse, Focus::Kinds) => KeyScope::Kinds,
            (View::Browse, Focus::List) => KeyScope::List,
            (View::Browse, Focus::Yaml | Focus::Hcl) => KeyScope::Code,
            (View::Diff, _) => KeyScope::Diff,
            (View::Resolve, _) => KeyScope::Resolve,
            (View::Review, _) => KeyScope::Review,
            (View::Checklist, _) => KeyScope::Checklist,
            (View::Report, _) => KeyScope::Report,
            (View::Overview, _) => KeyScope::Overview,
            (View::Upgrade, _) => KeyScope::Upgrade,
            (View::Module(_), _) => KeyScope::Module,
        }
    }

    /// Whether a module or an upgrade is on its way to a save.
    pub fn is_drafting(&self) -> bool {
        self.module.is_some() || self.upgrade.is_some()
    }

    /// The review of a module or an upgrade has no marks, and no other folder to go to.
    pub fn offers(&self, action: Action) -> bool {
        use Action::*;
        let is_about_marks = matches!(action, Jump | Resolve | Undo | Redo | Refresh | Folder | Mark);
        !(is_about_marks && self.is_drafting() && self.page.view == View::Review)
    }

    pub fn module_page(&self) -> Option<(&ModuleDraft, ModulePage)> {
        match self.page.view {
            View::Module(page) => Some((self.module.as_ref()?, page)),
            _ => None,
        }
    }

    pub fn place(&self) -> KeyScope {
        match self.modal {
            Some(Modal::Help { .. }) => KeyScope::Help,
            Some(Modal::Prompt(_)) => KeyScope::Prompt,
            Some(Modal::Confirm { .. }) => KeyScope::Confirm,
            None => self.ground(),
        }
    }

    pub fn row(&self) -> Option<&Arc<Row>> {
        self.list.shown.rows.get(self.list.cursor.index)
    }

    pub fn lists_releases(&self) -> bool {
        self.list.kind.as_ref().is_some_and(Kind::is_release)
    }

    pub fn checklist(&self) -> Option<&Arc<Checklist>> {
        self.output.checklist.as_ref()?.as_ref().ok()
    }

    /// Whether the step would lead to a first state, and nobody has said where that is to live.
    pub fn must_ask_for_place_before(&self, step: &Step) -> bool {
        let leads_to_a_state = matches!(step.kind, StepKind::Init | StepKind::Adopt | StepKind::Apply);
        let has_no_place = self
            .output
            .folder
            .as_ref()
            .is_some_and(|folder| folder.has_no_state_place);
        leads_to_a_state && step.command().is_some() && has_no_place && !self.output.has_chosen_place
    }

    /// Whether the folder holds Terraform, and so has a checklist.
    pub fn has_checklist(&self) -> bool {
        self.output.folder.as_ref().is_some_and(|folder| folder.has_terraform)
    }

    /// Those that are due. A checklist that is being made anew may be out of date.
    pub fn next_commands(&self) -> Vec<String> {
        let is_current = self.output.status == Check::Idle && self.link.connection.is_some();
        let after_save = self.output.receipt.as_ref().filter(|_| self.output.news.is_none());
        match self.checklist().filter(|_| is_current) {
            Some(checklist) => checklist.due_commands(),
            None => after_save.map(|it| it.next.commands.clone()).unwrap_or_default(),
        }
    }

    /// Never one that shows more than the user now asks for.
    pub fn detail(&self) -> Option<&Detail> {
        self.code
            .detail
            .as_ref()?
            .as_ref()
            .ok()
            .filter(|detail| self.row().is_some() && (self.revealed || !detail.revealed))
    }

    /// The diff that the view shows, under the same rule.
    pub fn diff(&self) -> Option<&Diff> {
        let diff = match self.page.content()? {
            Content::Diff(diff) => diff,
            Content::Question(question) => &question.as_ref()?.answers.get(self.page.cursor.index)?.preview,
            Content::Review(_) => self.page.entry_diff.as_ref()?,
            Content::Overview(_) => return None,
        };
        (self.revealed || !diff.revealed).then_some(diff)
    }

    /// `None` until the source and the folder have been read.
    pub fn inputs(&self) -> Option<Inputs> {
        let folder = self.output.folder.clone().filter(|_| !self.output.is_opening)?;
        Some(Inputs {
            store: self.link.store.clone()?,
            folder,
            work: self.history.work.clone(),
        })
    }

    pub fn job_context(&self) -> Option<JobContext> {
        let Inputs { store, folder, work } = self.inputs()?;
        let naming = self
            .survey
            .as_ref()
            .map_or(&folder.naming, |survey| &survey.naming)
            .clone();
        Some(JobContext::new(store, folder, naming, work, self.link.adopting))
    }

    pub fn run(&mut self, task: Task) {
        self.effects.push(Effect::Run(task));
    }

    /// Later keys wait for it.
    pub fn draft(&mut self, job: DraftJob) {
        self.queue.blocking_job = Some(BlockingJob::Draft(job.subject()));
        self.run(Task::Draft(Box::new(job)));
    }

    pub fn ask(&mut self, question: impl Into<String>, action: Confirmed) {
        let question = question.into();
        self.modal = Some(Modal::Confirm { question, action });
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.flash = Some((Role::Plain, text.into()));
    }

    /// Keys that were typed ahead counted on this step, and might save a partial set without it.
    pub fn refuse(&mut self, why: impl Into<String>) {
        let dropped = if self.queue.inputs.is_empty() {
            ""
        } else {
            " (the keys typed after that were not run)"
        };
        self.flash = Some((Role::Failure, why.into() + dropped));
        self.queue.inputs.clear();
    }

    pub fn refuse_offline(&mut self) {
        self.refuse(
            self.link
                .error
                .as_ref()
                .map_or("the cluster has not answered yet".into(), ToString::to_string),
        );
    }

    /// Asks first if work would be lost.
    pub fn quit(&mut self) {
        let unsaved = [
            (self.history.is_unsaved(), "marks and decisions"),
            (
                self.module.as_ref().is_some_and(ModuleDraft::is_adjusted),
                "changes to the module",
            ),
            (
                self.upgrade.as_ref().is_some_and(|it| !it.options.chosen.is_empty()),
                "choices of blocks",
            ),
        ];
        match unsaved.iter().find(|(is_unsaved, _)| *is_unsaved) {
            Some((_, work)) => self.ask(
                format!("Your {work} are not saved. Quit and lose them?"),
                Confirmed::Quit,
            ),
            None => self.effects.push(Effect::Terminal(TerminalRequest::Quit)),
        }
    }

    /// One step that can be undone, which `what` describes.
    pub fn edit(&mut self, what: String, change: impl FnOnce(&mut Work)) {
        self.say(what.clone());
        self.history.edit(what, change);
    }

    pub fn open(&mut self, view: View) {
        self.page = Page {
            view,
            ..Page::default()
        };
        self.revealed &= view == View::Diff;
        self.slots.view = Default::default();
    }

    /// Opens a page whose content is at hand.
    pub fn show(&mut self, view: View, review: Arc<Review>) {
        self.open(view);
        self.page
            .cursor
            .step_among(0, &review.entries, |entry| entry.is_heading());
        self.page.content = Some(Ok(Content::Review(review)));
        self.slots.entry = Default::default();
    }

    pub fn prompt(&mut self, purpose: Purpose, text: String) {
        self.modal = Some(Modal::Prompt(Prompt {
            purpose,
            line: TypedLine::new(text),
            pick: 0,
        }));
    }
}

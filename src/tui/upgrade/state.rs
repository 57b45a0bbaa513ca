//! What the upgrade's screen shows, and what each key does to it.

use std::cell::Cell;
use std::sync::Arc;

use super::UpgradeLaunch;
use crate::config::{Action, Config, Key, KeyScope, Role};
use crate::export::{Adoption, Visibility, folder_name, steps_after_upgrade};
use crate::object::counted;
use crate::source::Connection;
use crate::tui::jobs::Diff;
use crate::tui::message::Verdicts;
use crate::tui::state::{Cursor, stride};
use crate::tui::text::sentence;
use crate::upgrade::{Estate, Item, Options, Place, Upgrade, Way};
use crate::workspace::normalised;

/// How many columns a key scrolls sideways.
const SHIFT: usize = 8;

pub struct UpgradeScreen {
    estate: Estate,
    pub(super) options: Options,
    pub(super) upgrade: Upgrade,
    /// The text of each item, before and after.
    blocks: Vec<[String; 2]>,
    pub(super) config: Config,
    pub(super) connection: Connection,
    pub(super) page: Page,
    pub(super) shows_help: bool,
    /// Among the items, or in the review among the files.
    pub(super) cursor: Cursor,
    pub(super) diff: Diff,
    pub(super) in_diff: bool,
    pub(super) scroll: usize,
    pub(super) shift: usize,
    pub(super) side_by_side: Option<bool>,
    revealed: bool,
    /// What the last drawing had room for.
    pub(super) room: Cell<Room>,
    pub(super) flash: Option<String>,
    /// What has happened since the save.
    pub(super) news: Vec<(Role, String)>,
    pub(super) to_confirm: Option<Arc<Adoption>>,
    /// For the loop to start.
    pub(super) job: Option<Job>,
    pub(super) waiting_for: Option<&'static str>,
    pub(super) awaits_adoption: bool,
    pub(super) has_quit: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Page {
    Blocks,
    Review,
    Saved,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    pub list_height: usize,
    pub text_height: usize,
    pub most_scroll: usize,
    pub is_side_by_side: bool,
}

pub(super) enum Job {
    Verify,
    PrepareAdoption,
    Adopt(Arc<Adoption>),
}

pub enum JobResult {
    Verified(Verdicts),
    Prepared(Arc<Adoption>),
    Adopted(String),
    Failed(String),
}

impl UpgradeScreen {
    pub fn new(
        UpgradeLaunch {
            estate,
            options,
            upgrade,
            config,
            connection,
        }: UpgradeLaunch,
    ) -> Self {
        let mut screen = Self {
            blocks: upgrade.blocks(&estate),
            // With only versions to raise, there is no block to look at.
            page: if upgrade.items.is_empty() {
                Page::Review
            } else {
                Page::Blocks
            },
            estate,
            options,
            upgrade,
            config,
            connection,
            shows_help: false,
            cursor: Cursor::default(),
            diff: Diff::default(),
            in_diff: false,
            scroll: 0,
            shift: 0,
            side_by_side: None,
            revealed: false,
            room: Cell::default(),
            flash: None,
            news: Vec::new(),
            to_confirm: None,
            job: None,
            waiting_for: None,
            awaits_adoption: false,
            has_quit: false,
        };
        screen.show_row();
        screen
    }

    pub(super) fn place(&self) -> KeyScope {
        match self.page {
            _ if self.to_confirm.is_some() => KeyScope::Confirm,
            _ if self.shows_help => KeyScope::Help,
            Page::Blocks => KeyScope::Upgrade,
            Page::Review => KeyScope::Review,
            Page::Saved => KeyScope::Checklist,
        }
    }

    pub(super) fn item(&self) -> Option<&Item> {
        self.upgrade
            .items
            .get(self.cursor.index)
            .filter(|_| self.page == Page::Blocks)
    }

    pub(super) fn on_key(&mut self, key: Key) {
        let place = self.place();
        let Some(action) = self.config.keys.action(place, key) else {
            return;
        };
        self.flash = None;
        match (action, place) {
            (Action::Quit | Action::Abort, _) => self.has_quit = true,
            (Action::Yes, _) => self
                .to_confirm
                .take()
                .into_iter()
                .for_each(|it| self.start(Job::Adopt(it))),
            (Action::No | Action::Back, KeyScope::Confirm) => self.to_confirm = None,
            (Action::Help, _) | (Action::Back, KeyScope::Help) => {
                (self.shows_help, self.scroll) = (!self.shows_help, 0)
            }
            (Action::Back, _) if self.in_diff => self.in_diff = false,
            (Action::Back, KeyScope::Review) => self.open(Page::Blocks),
            (Action::Review, KeyScope::Upgrade) if self.upgrade.files.is_empty() => {
                self.flash = Some("No file would change.".into())
            }
            (Action::Review, KeyScope::Upgrade) => self.open(Page::Review),
            (Action::Choose, KeyScope::Review) => self.save(),
            (Action::Mark, KeyScope::Upgrade) => self.choose_this(),
            (Action::MarkAll, _) => self.change(|options| options.all = !options.all),
            (Action::RaiseHelm, _) => self.change(|options| options.helm = !options.helm),
            (Action::Adopt, _) if self.awaits_adoption && self.waiting_for.is_none() => {
                self.start(Job::PrepareAdoption)
            }
            (Action::NextPane, _) => self.in_diff = !self.in_diff,
            (Action::Split, _) => self.side_by_side = Some(!self.room.get().is_side_by_side),
            (Action::Left, _) => self.shift = self.shift.saturating_sub(SHIFT),
            (Action::Right, _) => self.shift += SHIFT,
            (Action::Reveal, _) => {
                self.revealed = !self.revealed;
                self.show_row();
            }
            _ => self.move_by(action),
        }
    }

    fn move_by(&mut self, action: Action) {
        let room = self.room.get();
        if self.in_diff || self.shows_help || self.page == Page::Saved {
            let by = stride(action, room.text_height).unwrap_or(0);
            self.scroll = self.scroll.saturating_add_signed(by).min(room.most_scroll);
        } else if let Some(by) = stride(action, room.list_height) {
            self.cursor.step(by, self.rows());
            self.revealed = false;
            self.show_row();
        }
    }

    pub(super) fn rows(&self) -> usize {
        if self.page == Page::Blocks {
            self.upgrade.items.len()
        } else {
            self.upgrade.files.len()
        }
    }

    fn open(&mut self, page: Page) {
        (self.page, self.cursor, self.in_diff, self.revealed) = (page, Cursor::default(), false, false);
        self.show_row();
    }

    fn show_row(&mut self) {
        self.cursor.follow(self.rows(), self.room.get().list_height);
        let texts =
            match self.page {
                Page::Blocks => self
                    .blocks
                    .get(self.cursor.index)
                    .map(|texts| texts.clone().map(|text| text + "\n")),
                _ => self.upgrade.files.get(self.cursor.index).map(|file| {
                    [&file.before, &file.after].map(|text| normalised(text.as_deref().unwrap_or_default()))
                }),
            };
        let [before, after] = texts.unwrap_or_default();
        self.diff = Diff::of_hcl(
            &before,
            &after,
            0,
            Visibility::of(self.revealed, &self.estate.sensitive),
        );
        (self.scroll, self.shift) = (0, 0);
    }

    /// Upgrades the block under the cursor although no import can, or takes that back.
    fn choose_this(&mut self) {
        let Some(Item { place, way, .. }) = self.item() else {
            return;
        };
        let place = place.clone();
        match way {
            Way::Kept => self.change(|options| _ = options.chosen.insert(place)),
            _ if self.can_keep(&place) => self.change(|options| _ = options.chosen.remove(&place)),
            _ => self.flash = Some("There is nothing to choose for this block.".into()),
        }
    }

    pub(super) fn can_keep(&self, place: &Place) -> bool {
        !self.options.all && self.options.chosen.contains(place)
    }

    fn change(&mut self, change: impl FnOnce(&mut Options)) {
        let mut options = self.options.clone();
        change(&mut options);
        match Upgrade::of(&self.estate, &options) {
            Ok(mut upgrade) => {
                // The rows stay where they are, so that the next key meets the row that the user sees.
                let known = &self.upgrade.items;
                upgrade
                    .items
                    .sort_by_cached_key(|item| known.iter().position(|it| it.place == item.place));
                let current = self
                    .item()
                    .and_then(|item| upgrade.items.iter().position(|it| it.place == item.place));
                self.cursor.index = current.unwrap_or(0);
                (self.blocks, self.options) = (upgrade.blocks(&self.estate), options);
                self.upgrade = upgrade;
                self.show_row();
            }
            Err(error) => self.flash = Some(sentence(&error.to_string())),
        }
    }

    fn save(&mut self) {
        if let Err(error) = self.upgrade.save() {
            self.flash = Some(sentence(&error.to_string()));
            return;
        }
        self.open(Page::Saved);
        self.awaits_adoption = self.upgrade.needs_adoption();
        if self.config.verify && !self.awaits_adoption && self.estate.has_state() {
            self.start(Job::Verify);
        }
    }

    fn start(&mut self, job: Job) {
        self.waiting_for = Some(match job {
            Job::Verify => "Checking with a plan, which applies nothing…",
            Job::PrepareAdoption => "Reading the state…",
            Job::Adopt(_) => "Changing the state…",
        });
        self.job = Some(job);
    }

    pub(super) fn on_result(&mut self, result: JobResult) {
        self.waiting_for = None;
        let (role, text) = match result {
            JobResult::Prepared(adoption) if !adoption.steps().is_empty() => return self.to_confirm = Some(adoption),
            JobResult::Prepared(_) => {
                self.awaits_adoption = false;
                (Role::Success, "✓ This state has nothing to adopt.".into())
            }
            JobResult::Adopted(done) => {
                self.awaits_adoption = false;
                self.config.verify.then(|| self.start(Job::Verify));
                (Role::Success, format!("✓ {done}"))
            }
            JobResult::Verified(verdicts) => verdicts.in_words(),
            JobResult::Failed(problem) => (Role::Failure, format!("✗ {}", sentence(&problem))),
        };
        self.news.push((role, self.estate.sensitive.mask(&text).into_owned()));
    }

    pub(super) fn headline(&self) -> String {
        format!(
            "Wrote {} in {}.",
            counted(self.upgrade.files.len(), "file"),
            folder_name(&self.upgrade.folder)
        )
    }

    pub fn into_saved(self) -> Option<Upgrade> {
        (self.page == Page::Saved).then_some(self.upgrade)
    }

    /// What to print once the screen is gone.
    pub(super) fn last_words(&self) -> Vec<String> {
        if self.page != Page::Saved {
            return vec!["Nothing was saved.".into()];
        }
        let mut lines = Vec::from_iter(
            self.upgrade
                .warnings
                .iter()
                .map(|warning| format!("warning: {warning}")),
        );
        lines.extend([self.upgrade.summary(), format!("{} Next:", self.headline())]);
        lines.extend(
            steps_after_upgrade(&self.upgrade)
                .iter()
                .map(|step| format!("  {step}")),
        );
        lines
    }
}

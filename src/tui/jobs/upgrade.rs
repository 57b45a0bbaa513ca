//! An upgrade as the screen shows it: each block's old HCL beside its new, and the files.

use std::sync::Arc;

use super::entries::{ReviewEntry, Toggle, entries_of_files};
use super::{Proposal, Review};
use crate::config::Role;
use crate::upgrade::{Estate, Item, Options, Upgrade, UpgradeError, Way};

pub struct UpgradeDraft {
    estate: Arc<Estate>,
    pub options: Options,
    pub upgrade: Arc<Upgrade>,
    pub blocks: Arc<Review>,
    pub files: Arc<Review>,
}

impl UpgradeDraft {
    pub fn new(estate: Arc<Estate>, options: Options, upgrade: Upgrade) -> Self {
        let (upgrade, sensitive) = (Arc::new(upgrade), Arc::new(estate.sensitive.clone()));
        let entry = |(item, texts): (&Item, [String; 2])| {
            let mut entry = ReviewEntry::of_texts(
                look_of(item.way),
                item.title.clone(),
                explanation(item),
                texts.map(|text| text + "\n"),
            );
            entry.toggle = toggle_of(item, &options);
            Arc::new(entry.masked(&sensitive))
        };
        let blocks = Review {
            title: "Blocks".into(),
            entries: upgrade.items.iter().zip(upgrade.blocks(&estate)).map(entry).collect(),
            summary: vec![upgrade.summary()],
            warnings: upgrade
                .warnings
                .iter()
                .map(|it| sensitive.mask(&it.describe()).into_owned())
                .collect(),
            ..Review::default()
        };
        let files = Review {
            title: "Review".into(),
            entries: entries_of_files(&upgrade.warnings, upgrade.files.iter(), &[], &sensitive),
            summary: vec![upgrade.summary()],
            proposal: Some(Proposal::Upgrade(upgrade.clone())),
            ..Review::default()
        };
        Self {
            estate,
            options,
            upgrade,
            blocks: Arc::new(blocks),
            files: Arc::new(files),
        }
    }

    pub fn with(&self, options: Options) -> Result<Self, UpgradeError> {
        let mut upgrade = Upgrade::of(&self.estate, &options)?;
        // The rows stay where they are, so that the next key meets the row that the user sees.
        let known = &self.upgrade.items;
        upgrade
            .items
            .sort_by_cached_key(|item| known.iter().position(|it| it.place == item.place));
        Ok(Self::new(self.estate.clone(), options, upgrade))
    }
}

fn toggle_of(item: &Item, options: &Options) -> Option<Toggle> {
    let is_kept = item.way == Way::Kept;
    let is_chosen = !options.all && options.chosen.contains(&item.place);
    (is_kept || is_chosen).then(|| Toggle::Upgrade(item.place.clone(), is_kept))
}

fn look_of(way: Way) -> (&'static str, Role) {
    match way {
        Way::Stuck => ("✗ stuck", Role::Failure),
        Way::Kept => ("! kept", Role::Warning),
        Way::InState => ("! adopt", Role::Warning),
        Way::Imported => ("✓ import", Role::Success),
        Way::CodeOnly => ("✓ code", Role::Success),
    }
}

fn explanation(item: &Item) -> String {
    let usual = match item.way {
        Way::Imported => format!(
            "Terraform imports it again as {}, and its object stays as it is.",
            item.new_type
        ),
        Way::InState => format!(
            "`landfall adopt` renames it to {}, along with the others.",
            item.new_type
        ),
        _ => "The state has nothing of it, so only the code changes.".into(),
    };
    item.finding()
        .map_or(usual, |finding| format!("It{}.", &finding.message[item.title.len()..]))
}

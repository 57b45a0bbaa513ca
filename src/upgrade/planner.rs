//! Working out an upgrade: which providers can be raised, and what to warn of.

use std::collections::{BTreeMap, BTreeSet};

use super::constraints::{self, PROVIDER, TO_MOVE};
use super::estate::Estate;
use super::files::Writer;
use super::helm_values::Translation;
use super::moves::{Moves, refuse_pending};
use super::names::Name;
use super::outcome::{Item, Upgrade};
use super::reactions::Reactions;
use super::subjects::{Subject, Subjects, Way, decide, may_change};
use super::types::{is_gone, is_old};
use super::{Options, Place, UpgradeError, first_version, helm};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::FileChange;
use crate::object::counted;
use crate::provider::{HELM_RELEASE, Provider};
use crate::terraform::{CodeFile, Module, NoState, ROOT};

struct Planner<'a> {
    estate: &'a Estate,
    options: &'a Options,
    subjects: Subjects<'a>,
    moves: Moves,
    /// `None` unless the Helm provider is to be raised. The error says what cannot be translated.
    helm: Option<Result<Translation, String>>,
}

impl Upgrade {
    pub fn of(estate: &Estate, options: &Options) -> Result<Self, UpgradeError> {
        if let Some(sign) = first_version::sign_of(&estate.code, &estate.lock, Provider::Kubernetes) {
            return Err(UpgradeError::FirstVersion(sign));
        }
        refuse_pending(&estate.code, estate.state.as_deref().unwrap_or_default())?;
        let moves = Moves::in_code(&estate.code);
        let planner = Planner {
            estate,
            options,
            subjects: decide(estate, &moves, options),
            moves,
            helm: options.helm.then(
                || match first_version::sign_of(&estate.code, &estate.lock, Provider::Helm) {
                    Some(sign) => Err(sign),
                    None => Translation::of(estate),
                },
            ),
        };

        let (mut gaps, mut raised) = (planner.gaps(), Vec::new());
        for provider in std::iter::once(Provider::Kubernetes).chain(options.helm.then_some(Provider::Helm)) {
            match planner.why_not_raised(provider) {
                Some(why) => gaps.push(Code::NotUpgraded.says(format!(
                    "the {} provider stays at its version, because {why}",
                    provider.name()
                ))),
                None => raised.push(provider),
            }
        }
        let mut items: Vec<_> = planner
            .subjects
            .iter()
            .filter_map(|(place, subject)| planner.item(place, subject))
            .collect();
        if raised.contains(&Provider::Helm) {
            items.extend(planner.releases());
        }
        items.sort_by_key(|item| item.way);
        let writer = Writer {
            estate,
            subjects: &planner.subjects,
            moves: &planner.moves,
            raised: &raised,
            helm: planner.helm.iter().flatten().find(|_| raised.contains(&Provider::Helm)),
            may_change: planner
                .modules()
                .map(|(position, _)| planner.may_change(position))
                .collect(),
        };
        let files = writer.files()?;
        Ok(Self {
            folder: estate.code.folder.clone(),
            items,
            has_gaps: !gaps.is_empty(),
            warnings: [gaps, planner.notes(&files)].concat(),
            files,
        })
    }
}

impl Planner<'_> {
    fn modules(&self) -> impl Iterator<Item = (usize, &Module)> {
        self.estate.code.modules.iter().enumerate()
    }

    fn has(&self, module: usize, way: Way) -> bool {
        self.subjects
            .iter()
            .any(|((at, _), subject)| *at == module && subject.way == way)
    }

    fn may_change(&self, module: usize) -> bool {
        may_change(self.estate, module, self.options) || self.has(module, Way::InState)
    }

    fn item(&self, place: &Place, subject: &Subject<'_>) -> Option<Item> {
        let (file, block) = subject.blocks.first()?;
        Some(Item {
            place: place.clone(),
            title: format!("{}{}", self.estate.code.modules[place.0].path, place.1),
            way: subject.way,
            new_type: subject.new_type.clone(),
            reason: subject.reason.clone(),
            source: (file.path.clone(), file.block_index_at(block.span.start)),
        })
    }

    fn old_releases_in_state(&self) -> BTreeSet<Place> {
        let instances = self.estate.state.iter().flatten();
        instances
            .filter(|instance| instance.is_of_old_helm_provider())
            .filter_map(|instance| self.estate.code.place_of(ROOT, &instance.address))
            .collect()
    }

    /// No block can stop an apply that comes before `landfall adopt`, so its update of a release must set nothing off.
    fn why_releases_must_wait(&self) -> Option<String> {
        let reactions = Reactions::in_code(&self.estate.code, &self.estate.remote);
        let updated = ["id", "manifest", "metadata"].map(String::from);
        self.old_releases_in_state().iter().find_map(|place| {
            let effect = reactions.to_update(place, &updated)?;
            Some(format!(
                "an apply before `landfall adopt` would update {}, which would {effect}; --all raises it anyway",
                place.1
            ))
        })
    }

    /// The releases whose block or whose state is of the old Helm provider.
    fn releases(&self) -> Vec<Item> {
        let code = &self.estate.code;
        let in_state = self.old_releases_in_state();
        let mut items = Vec::new();
        for (place, file, block) in code.declarations() {
            let (_, name) = &place;
            if name.resource_type != HELM_RELEASE {
                continue;
            }
            let (way, reason) = if in_state.contains(&place) {
                let why = "the new provider's first apply would otherwise be a full helm upgrade";
                (Way::InState, Some(why.into()))
            } else if helm::is_old(block) {
                (Way::CodeOnly, None)
            } else {
                continue;
            };
            let subject = Subject {
                blocks: vec![(file, block)],
                instances: Vec::new(),
                new_type: HELM_RELEASE.into(),
                way,
                reason,
            };
            items.extend(self.item(&place, &subject));
        }
        items
    }

    /// Why version 3 of a provider could not load the code.
    fn why_not_raised(&self, provider: Provider) -> Option<String> {
        let is_helm = provider == Provider::Helm;
        if is_helm && let Some(Err(why)) = &self.helm {
            return Some(why.clone());
        }
        let uses_old_helm = |file: &CodeFile| {
            let mut translations = self.helm.iter().flatten();
            file.blocks.iter().any(helm::is_old)
                || file.references().iter().any(helm::indexes_metadata)
                || translations.any(|translation| translation.edits.contains_key(&file.path))
        };
        let needs_old = |file: &CodeFile| {
            constraints::of_provider(file, provider).any(|entry| PROVIDER.is_ruled_out_by(entry))
                || is_helm && uses_old_helm(file)
        };
        let mut remotes = self.estate.remote.iter();
        if let Some(remote) = remotes.find(|remote| remote.files.iter().any(|file| needs_old(file))) {
            return Some(format!(
                "{} needs the old one; raise that module's version first",
                remote.name
            ));
        }
        for (position, module) in self.modules() {
            if let Some(file) = module.files.iter().find(|file| file.is_link && needs_old(file)) {
                return Some(format!(
                    "{} needs the old one, and is a link; upgrade the folder that has the file first",
                    file.path
                ));
            }
            if let Some(file) = module.files.iter().find(|file| needs_old(file))
                && !self.may_change(position)
            {
                return Some(format!(
                    "{} needs the old one, and is shared; --all changes it too",
                    file.path
                ));
            }
            let mut blocks = module.blocks().filter(|_| !is_helm);
            let gone = blocks.find(|(_, block)| Name::of_block(block).is_some_and(|name| is_gone(&name.resource_type)));
            if let Some((file, block)) = gone {
                return Some(format!(
                    "version 3 has nothing for the resource of {}; take that out first",
                    file.file_and_line(block.span.start)
                ));
            }
        }
        if is_helm && !self.options.all {
            return self.why_releases_must_wait();
        }
        None
    }

    /// What to know of other states, although the upgrade is complete.
    fn notes(&self, changes: &[FileChange]) -> Vec<Diagnostic> {
        let (estate, mut notes) = (self.estate, Vec::new());
        let is_renamed = |((_, name), subject): (&Place, &Subject<'_>)| subject.way.upgrades() && !name.is_data;
        if matches!(estate.state, Err(NoState::NothingApplied | NoState::NewWorkspace(_)))
            && self.subjects.iter().any(is_renamed)
        {
            notes.push(Code::OtherUsers.says(
                "there is no state at hand, since nothing has been applied here. The plans of any state that has the \
                 old types fail until `landfall upgrade` has run where that state is",
            ));
        }
        // By phrase, whether any of its modules renames a resource.
        let mut shared = BTreeMap::<_, bool>::new();
        for (module, phrase) in &estate.sharers {
            let mut files = estate.code.modules[*module].files.iter();
            let is_changed = files.any(|file| changes.iter().any(|change| change.path == file.path));
            if is_changed || self.has(*module, Way::InState) {
                *shared.entry(phrase).or_default() |= self.has(*module, Way::InState);
            }
        }
        for (phrase, renames) in shared {
            let step = match renames {
                true => "its plans fail until `landfall adopt` has run in it",
                false => "run `landfall upgrade` there with the same flags, so that it takes the new providers",
            };
            notes.push(Code::OtherUsers.says(format!("{phrase}. Every user must be upgraded: {step}")));
        }
        notes
    }

    /// What was not read, and what stays old without being an item.
    fn gaps(&self) -> Vec<Diagnostic> {
        let (estate, mut gaps) = (self.estate, Vec::new());
        if matches!(estate.state, Err(NoState::BackendNotInitialised)) {
            gaps.push(Code::NotUpgraded.says(
                "the state was not read, since its backend is not initialised. Its plans fail while it has a type that \
                 is renamed here; run init, and then `landfall upgrade` again",
            ));
        }
        for remote in &estate.remote {
            let blocks = remote
                .files
                .iter()
                .flat_map(|file| &file.blocks)
                .filter_map(Name::of_block);
            let has = match blocks.filter(|name| is_old(&name.resource_type)).count() {
                _ if remote.files.is_empty() => "may have old types".into(),
                0 => continue,
                count => format!("has {} of an old type", counted(count, "block")),
            };
            gaps.push(Code::NotUpgraded.says(format!(
                "{} {has}, and is not changed, since it comes from {}",
                remote.name, remote.source
            )));
        }
        for file in self.modules().flat_map(|(_, module)| &module.json_files) {
            if file.raw.split('"').any(is_old) {
                gaps.push(Code::NotUpgraded.says(format!(
                    "{} has old types, and is not changed, since it is JSON",
                    file.path
                )));
            }
            if constraints::of_provider(file, Provider::Kubernetes).any(|it| PROVIDER.is_ruled_out_by(it)) {
                let said = format!("{} holds the kubernetes provider below 3.0, and is JSON", file.path);
                gaps.push(
                    Code::NotUpgraded
                        .says(said)
                        .advising(format!("allow {} there", PROVIDER.written)),
                );
            }
        }
        let has_guards = self.subjects.values().any(|subject| subject.way.upgrades());
        let lock = &estate.lock;
        if lock.is_link && !constraints::old_lock_removals(lock, Provider::Kubernetes).is_empty() {
            gaps.push(Code::NotUpgraded.says(format!(
                "{} is a link, and is not changed; run init with -upgrade",
                lock.path
            )));
        }
        let files = self.modules().flat_map(|(_, module)| &module.files);
        for file in files.filter(|file| file.is_link && has_guards) {
            if constraints::of_terraform(file).any(|entry| TO_MOVE.is_ruled_out_by(entry)) {
                gaps.push(Code::NotUpgraded.says(format!(
                    "{} is a link, and is not changed; allow Terraform {} in its required_version",
                    file.path, TO_MOVE.written
                )));
            }
        }
        gaps
    }
}

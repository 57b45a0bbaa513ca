//! What the Helm provider's version 3 reads or gives otherwise than version 2, besides its nested blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::constraints::{self, PROVIDER};
use super::estate::Estate;
use super::evaluate::Manner;
use super::helm;
use super::shape::Shape;
use super::uses::Follower;
use crate::hcl::{self, Edit, Entry, Selector};
use crate::object::{items, text_of};
use crate::provider::{HELM_RELEASE, Provider};
use crate::terraform::{CodeFile, CodeTree, Instance, ROOT};

/// How many variables and locals a chart's version is followed through.
const MOST_STEPS: usize = 8;

static EXACT_VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$").expect("the pattern is valid"));
static QUOTED_RANGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""([~^<>][=> ]*v?\d[^"]*)""#).expect("the pattern is valid"));

/// The version of the provider that a module is written for.
#[derive(Clone, Copy, PartialEq)]
enum WrittenFor {
    Old,
    Current,
    Unknown,
}

#[derive(Default)]
pub(super) struct Translation {
    /// By path, the edits after which each use of a release gives the value that it gave before.
    pub edits: BTreeMap<String, Vec<Edit>>,
    /// The modules that are written for version 3 already.
    pub current: BTreeSet<usize>,
}

impl Translation {
    /// Fails with the first thing that cannot be translated.
    pub fn of(estate: &Estate) -> Result<Self, String> {
        let code = &estate.code;
        let mut translation = Self::default();
        let is_current = |module: &usize| written_for(estate, *module) == WrittenFor::Current;
        translation.current.extend((0..code.modules.len()).filter(is_current));

        for (module, file, block) in code
            .blocks()
            .filter(|(module, ..)| !translation.current.contains(module))
        {
            if let Some(why) =
                helm::why_refused(file, block).or_else(|| why_no_exact_version(estate, module, file, block))
            {
                return Err(why);
            }
        }
        if let Some(why) = estate.state.iter().flatten().find_map(why_ambiguous) {
            return Err(why);
        }
        let mut json_files = code.modules.iter().flat_map(|module| &module.json_files);
        if let Some(file) =
            json_files.find(|file| file.text.contains("helm_release.") && file.text.contains(".metadata"))
        {
            return Err(format!(
                "{} may read a release's metadata, and Landfall does not rewrite JSON",
                file.path
            ));
        }
        translation.follow_releases(estate)?;
        Ok(translation)
    }

    /// A release's `metadata` and `postrender` are objects now, and no lists of one.
    fn follow_releases(&mut self, estate: &Estate) -> Result<(), String> {
        let release = Shape::object([("metadata", Shape::Changed), ("postrender", Shape::Changed)]);
        let follower = Follower::new(&estate.code, &estate.sharers);
        for (module, file, found) in follower.uses(|(_, name)| name.resource_type == HELM_RELEASE, &release) {
            let place = file.file_and_line(found.position);
            let edits = match (found.manner, written_for(estate, module)) {
                (Manner::FirstItem(index), _) => vec![(index, String::new())],
                (Manner::Attributes, _) | (_, WrittenFor::Current) => continue,
                // A splat makes a list of one of an object.
                (Manner::List { end, old_splat }, WrittenFor::Old) => {
                    let splats = old_splat.into_iter().chain(std::iter::once(end..end));
                    splats.map(|splat| (splat, "[*]".into())).collect()
                }
                (Manner::List { .. }, WrittenFor::Unknown) => {
                    return Err(format!(
                        "nothing tells whether {place} takes a release's metadata for a list, as version 2 gives it; \
                         name the provider's version in required_providers"
                    ));
                }
                (Manner::Lost, _) => {
                    return Err(format!(
                        "{place} uses a release where Landfall cannot follow it, and its metadata is no longer a list; \
                         read only the attributes that are needed there"
                    ));
                }
            };
            self.edits.entry(file.path.clone()).or_default().extend(edits);
        }
        Ok(())
    }
}

/// A module that does not tell is taken to be like the root, unless others use it too.
fn written_for(estate: &Estate, module: usize) -> WrittenFor {
    let files = &estate.code.modules[module].files;
    let blocks = || files.iter().flat_map(|file| &file.blocks);
    let versions: Vec<_> = files
        .iter()
        .flat_map(|file| constraints::of_provider(file, Provider::Helm))
        .collect();
    let locked = constraints::locked(&estate.lock, Provider::Helm).next();
    if blocks().any(helm::is_old) {
        WrittenFor::Old
    } else if blocks().any(helm::is_current) || versions.iter().any(|entry| PROVIDER.is_met_by(entry)) {
        WrittenFor::Current
    } else if versions.iter().any(|entry| PROVIDER.is_ruled_out_by(entry)) {
        WrittenFor::Old
    } else if module == ROOT
        && locked
            .and_then(|it| it.child("version"))
            .is_some_and(|it| PROVIDER.is_met_by(it))
    {
        WrittenFor::Current
    } else if !versions.is_empty() || module == ROOT && locked.is_some() {
        WrittenFor::Old
    } else if module != ROOT && !estate.sharers.contains_key(&module) {
        written_for(estate, ROOT)
    } else {
        WrittenFor::Unknown
    }
}

/// Version 3 fails the plan unless `version` is the chart's own.
fn why_no_exact_version(estate: &Estate, module: usize, file: &CodeFile, block: &Entry) -> Option<String> {
    let version = block.child("version").filter(|_| helm::is_release(block))?;
    // A chart may call itself 1.0.
    let is_installed = |text: &str| estate.state.iter().flatten().any(|it| it.attributes["version"] == text);
    let (place, text) = literals(&estate.code, module, file, version, MOST_STEPS)
        .into_iter()
        .find(|(_, text)| !EXACT_VERSION.is_match(text) && !is_installed(text))?;
    Some(format!(
        "version 3 takes only a chart's exact version or null, and {place} gives \"{text}\"; write the installed one"
    ))
}

/// The strings that an entry may stand for, as far as the code tells, each with its place.
fn literals(code: &CodeTree, module: usize, file: &CodeFile, entry: &Entry, steps: usize) -> Vec<(String, String)> {
    let (place, text) = (file.file_and_line(entry.span.start), &file.text[entry.value.clone()]);
    if let hcl::Shape::Text(literal) = &entry.shape {
        return vec![(place, literal.clone())];
    }
    let selectors = hcl::selectors_of(text).unwrap_or_default();
    let ([Selector::Name(kind), Selector::Name(name), way @ ..], 1..) = (&selectors[..], steps) else {
        let ranges = QUOTED_RANGE.captures_iter(text);
        return ranges.map(|range| (place.clone(), range[1].into())).collect();
    };
    let calls = |caller: usize, block: &Entry| {
        let called = block
            .labels
            .first()
            .and_then(|label| code.modules[caller].calls.get(label));
        block.name == "module" && called == Some(&module)
    };
    let is_given_by_all = module != ROOT
        && code
            .blocks()
            .all(|(at, _, block)| !calls(at, block) || block.child(name).is_some());
    let mut found = Vec::new();
    for (at, file, block) in code.blocks() {
        let source = match (kind.as_str(), block.name.as_str()) {
            ("local", "locals") if at == module => block.child(name),
            ("var", "variable") if at == module && block.labels == [name.as_str()] && !is_given_by_all => {
                block.child("default")
            }
            ("var", "module") if calls(at, block) => block.child(name),
            _ => None,
        };
        let inside = way.iter().fold(source, |entry, selector| match selector {
            Selector::Name(key) | Selector::Key(key) => entry?.child(key),
            _ => None,
        });
        found.extend(
            inside
                .into_iter()
                .flat_map(|entry| literals(code, at, file, entry, steps - 1)),
        );
    }
    found
}

/// Of two settings with one name, version 2 takes either, whatever their order in the code. Version 3 takes the last.
fn why_ambiguous(release: &Instance) -> Option<String> {
    let repeated_in = |list: &str| {
        let mut names = BTreeSet::new();
        let mut listed = items(&release.attributes[list]).iter().map(|it| text_of(&it["name"]));
        listed.find(|name| !names.insert(*name))
    };
    let lists = release.is_of_old_helm_provider().then_some(["set", "set_sensitive"])?;
    let name = lists.into_iter().find_map(repeated_in)?;
    Some(format!(
        "{} sets {name} twice, and version 3 may take the other value; keep the one that `helm get values` shows, and \
         apply that first",
        release.address
    ))
}

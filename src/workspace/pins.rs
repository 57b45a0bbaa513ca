//! Finding where a root holds a provider to a version that Landfall's HCL is not exact with.

use std::path::Path;

use super::WorkspaceError;
use super::root::Root;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{FileError, read};
use crate::hcl::{Entry, ParseError, Shape, outline};
use crate::provider::{Constraint, Provider, Version, is_too_old};
use crate::terraform::LOCK_FILE;

/// The two before it send their mask in place of a nested value of `set_sensitive`.
const FIRST_SOUND_HELM: Version = [3, 0, 2];

/// A sentence for each pin.
pub(super) fn old_pins(folder: &Path, root: &Root, provider: Provider) -> Result<Vec<Diagnostic>, WorkspaceError> {
    let (name, wanted) = (provider.name(), provider.constraint());
    let harm = match provider {
        Provider::Helm => "below 3.0 it cannot read the HCL of a release",
        _ => "below 3.0 an import can replace an object",
    };
    let flag = if provider == Provider::Helm { " --helm" } else { "" };
    let command = format!(
        "landfall upgrade {}{flag}",
        folder.join(&root.path).components().as_path().display()
    );
    if provider == Provider::Helm {
        refuse_faulty_helm_provider(&folder.join(&root.path))?;
    }
    let mut pins = Vec::new();
    for (file, block, _) in root.entries() {
        let constraints = constraints_in(block, provider)
            .into_iter()
            .filter_map(|entry| match &entry.shape {
                Shape::Text(constraint) => Some(constraint),
                _ => None,
            });
        for constraint in constraints {
            let allows_no_sound_one = Constraint::parse(constraint).is_some_and(|it| it.rules_out(FIRST_SOUND_HELM));
            if is_too_old(constraint) != Some(true) {
                if provider == Provider::Helm && allows_no_sound_one {
                    return Err(WorkspaceError::FaultyHelmProvider {
                        place: folder.join(&root.path).join(file),
                        version: constraint.clone(),
                    });
                }
                continue;
            }
            let place = format!("{}{file}", root.path);
            let remedy = match root.json_files.contains_key(file) {
                true => format!("raise it to {wanted} there"),
                false => format!("`{command}` raises it to {wanted}"),
            };
            pins.push(Code::OldProvider.says(format!(
                "{place} pins the {name} provider to {constraint}, and {harm}; {remedy}"
            )));
        }
    }
    let locked = locked_version(&folder.join(&root.path), provider)?;
    if let Some(version) = locked.filter(|version| is_too_old(version) == Some(true)) {
        let place = format!("{}{LOCK_FILE}", root.path);
        pins.push(Code::OldProvider.says(format!(
            "{place} locks the {name} provider at {version}, and {harm}; run init -upgrade"
        )));
    }
    Ok(pins)
}

/// The version of a provider that a root's lock file has.
fn locked_version(root: &Path, provider: Provider) -> Result<Option<String>, WorkspaceError> {
    let path = root.join(LOCK_FILE);
    let damaged = |error: ParseError| FileError::Damaged {
        path: path.clone(),
        problem: error.to_string(),
    };
    let locks = outline(&read(&path)?.unwrap_or_default()).map_err(damaged)?;
    let is_its_lock = |lock: &&Entry| lock.labels.first().is_some_and(|source| is_source_of(provider, source));
    Ok(locks
        .iter()
        .find(is_its_lock)
        .and_then(|lock| lock.text("version"))
        .map(Into::into))
}

/// Refuses a root whose lock file has a Helm provider that would send a mask to the cluster in place of a credential.
pub fn refuse_faulty_helm_provider(root: &Path) -> Result<(), WorkspaceError> {
    match locked_version(root, Provider::Helm)? {
        Some(version) if ["3.0.0", "3.0.1"].contains(&version.as_str()) => Err(WorkspaceError::FaultyHelmProvider {
            place: root.join(LOCK_FILE),
            version,
        }),
        _ => Ok(()),
    }
}

/// In a `terraform` block, or in the provider's own as older code has it.
pub fn constraints_in(block: &Entry, provider: Provider) -> Vec<&Entry> {
    let name = provider.name();
    if block.name == "provider" && block.labels == [name] {
        return Vec::from_iter(block.child("version"));
    }
    let lists = block
        .children
        .iter()
        .filter(|child| block.name == "terraform" && child.name == "required_providers");
    let required = lists.flat_map(|list| &list.children).filter(|it| {
        it.text("source")
            .map_or(it.name == name, |source| is_source_of(provider, source))
    });
    let constraints = required.filter_map(|requirement| match &requirement.shape {
        Shape::Text(_) => Some(requirement),
        _ => requirement.child("version"),
    });
    constraints.collect()
}

pub fn is_source_of(provider: Provider, source: &str) -> bool {
    source.to_lowercase().ends_with(provider.source())
}

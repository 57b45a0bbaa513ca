//! Resources for a module of the user's own, and the file of values that goes beside them.

use std::borrow::Cow;
use std::path::Path;

use super::scaffold::{GIT_IGNORE, with_rules};
use super::variable_block::declaration_of;
use super::{WorkspaceError, secrets};
use crate::convert::{Conversion, Variable};
use crate::files::{FileChange, SECRETS_FILE, read};
use crate::terraform::Transition;

/// The resources, with the variables that they read and perhaps their imports, in pieces.
pub fn snippet<'a>(conversions: impl Iterator<Item = &'a Conversion>, imports: bool) -> Vec<Cow<'a, str>> {
    let blocks = conversions.flat_map(|conversion| {
        let variables = conversion.variables.iter().map(|it| Cow::from(declaration_of(it)));
        let import_id = conversion.import_id.as_ref().filter(|_| imports);
        let import = import_id.map(|id| Transition::Import(&conversion.address, id).block().into());
        variables.chain([conversion.hcl.text.as_str().into()]).chain(import)
    });
    blocks.flat_map(|block| ["\n".into(), block]).skip(1).collect()
}

/// The values of a snippet's sensitive variables, as changes to the folder that it goes to.
pub struct SnippetValues {
    /// Git's rules, and then the file of values.
    pub files: [FileChange; 2],
    /// The variables that have other values in that file, which may be for another snippet.
    pub differing: Vec<String>,
}

impl SnippetValues {
    pub fn of(folder: &Path, variables: &[&Variable]) -> Result<Self, WorkspaceError> {
        let mut differing = Vec::new();
        let mut overwrite = |variable: &Variable, _: &serde_json::Value, _| {
            differing.push(variable.name.clone());
            variable.value.clone()
        };
        let values = secrets::update(folder, "", variables, &[], &mut overwrite)?;
        let rules_before = read(&folder.join(GIT_IGNORE))?;
        let rules = with_rules(rules_before.as_deref(), &[SECRETS_FILE]);
        let rules = FileChange::new(GIT_IGNORE.into(), rules_before, Some(rules));
        Ok(Self {
            files: [rules, values],
            differing,
        })
    }
}

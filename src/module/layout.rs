//! Which file of a module each resource goes to.

use std::collections::BTreeSet;

use super::forms::Group;
use crate::object::{file_name, snake};
use crate::workspace::kind_words;

/// Past this many lines, a file is split.
const LONG_FILE: usize = 500;
pub(super) const MAIN: &str = "main.tf";
const RESERVED: [&str; 5] = ["main", "variables", "versions", "outputs", "override"];

/// A long module has a file for each workload, with what serves that alone. `named` has the groups that each names.
pub(super) fn files_of(groups: &[Group], named: &[BTreeSet<usize>], lines: &[usize]) -> Vec<String> {
    let mut files = vec![MAIN.to_owned(); groups.len()];
    let is_workload = |group: &usize| {
        groups[*group]
            .present()
            .any(|(_, it, _)| it.id.pod_spec_path().is_some())
    };
    let workloads: Vec<_> = (0..groups.len()).filter(is_workload).collect();
    if lines.iter().sum::<usize>() <= LONG_FILE {
        return files;
    }
    for (position, group) in groups.iter().enumerate().filter(|(_, it)| it.kind != "Namespace") {
        let is_named_after =
            |workload: &usize| format!("{}-", group.name).starts_with(&format!("{}-", groups[*workload].name));
        let by_name = workloads
            .iter()
            .copied()
            .filter(is_named_after)
            .max_by_key(|it| groups[*it].name.len());
        let users: Vec<_> = workloads
            .iter()
            .copied()
            .filter(|it| named[*it].contains(&position))
            .collect();
        let owner = match users[..] {
            [only] => Some(only),
            [] => by_name,
            _ => None,
        };
        if let Some(workload) = owner.filter(|_| workloads.len() > 1) {
            files[position] = file_called(&snake(&groups[workload].name));
        }
    }
    let rest: Vec<_> = (0..groups.len()).filter(|group| files[*group] == MAIN).collect();
    if rest.iter().map(|group| lines[*group]).sum::<usize>() > 2 * LONG_FILE {
        for position in rest.into_iter().filter(|it| groups[*it].kind != "Namespace") {
            let kind = groups[position]
                .present()
                .next()
                .map(|(_, object, _)| kind_words(&object.id));
            files[position] = file_called(&kind.unwrap_or_default());
        }
    }
    files
}

fn file_called(stem: &str) -> String {
    let stem = file_name(stem).to_lowercase();
    let is_reserved = RESERVED.contains(&stem.as_str()) || stem.ends_with("_override");
    format!("{stem}{}.tf", if is_reserved { "_" } else { "" })
}

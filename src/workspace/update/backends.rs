//! Giving each root a backend with a state of its own: the one that was asked for, or the one that its neighbours have.

use std::path::Path;

use super::Updater;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{first_free, snake, some_of};
use crate::terraform::{
    Backend, BackendKind, NewBackend, TERRAGRUNTS_BACKEND, committed_backend, has_local_state, is_terragrunt,
};
use crate::workspace::WorkspaceError;
use crate::workspace::edits::PendingEdits;
use crate::workspace::root::Root;

/// For a top root whose neighbour has the folder's own place already.
const TOP_ROOT: &str = "main";

/// A root that has a backend.
struct Neighbour {
    name: String,
    backend: Backend,
    relation: Relation,
}

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    /// Another root of the folder.
    InFolder,
    /// The folder is one environment of a module, and this is another.
    Environment,
    /// A root beside a new folder, which `--state` names.
    Beside,
}

impl Updater<'_> {
    /// Gives the backend that the root's committed files then have.
    pub(super) fn backend(&mut self, root: &Root, edits: &mut PendingEdits) -> Result<Option<Backend>, WorkspaceError> {
        let path = self.workspace.folder.join(&root.path);
        let name = root.path.trim_end_matches('/');
        let asked = self.update.backend.map(|asked| asked.for_root(name));
        let mut backend = match (committed_backend(&path), asked) {
            (Some(present), Some(asked)) if !includes(&present, &asked.shared) => {
                let backend = present.describe();
                return Err(WorkspaceError::HasBackend { root: path, backend });
            }
            (Some(present), _) => return Ok(Some(present)),
            (None, Some(_)) if is_terragrunt(&path) => {
                let backend = TERRAGRUNTS_BACKEND.into();
                return Err(WorkspaceError::HasBackend { root: path, backend });
            }
            (None, Some(asked)) => {
                self.note_credentials(&asked.shared, &asked.credentials);
                asked.shared
            }
            (None, None) if root.files.is_empty() && !is_terragrunt(&path) => {
                match self.follow_neighbour(&path, name) {
                    Some(followed) => followed,
                    None => return Ok(None),
                }
            }
            (None, None) => return Ok(None),
        };
        self.update.access.lead_backend(&mut backend, root);
        // A namespace may have taken the usual name.
        let file = match edits.will_have(root, "backend.tf") {
            true => "versions.tf",
            false => "backend.tf",
        };
        edits.append_shared(root, file, &backend.print());
        if has_local_state(&path) {
            self.changes.states_to_move.push(root.path.clone());
        }
        Ok(Some(backend))
    }

    /// `None` where no neighbour has a backend, or Landfall cannot tell that backend's states apart.
    fn follow_neighbour(&mut self, path: &Path, name: &str) -> Option<Backend> {
        if is_terragrunt(&self.workspace.folder) {
            self.changes.notices.push(Code::Backend.says(format!(
                "{} is a new root; give it a terragrunt.hcl, with a state of its own, before the first apply",
                path.display()
            )));
            return None;
        }
        let neighbours = self.neighbours();
        let neighbour = neighbours.first()?;
        let (root, kind) = (path.display(), &neighbour.backend.kind);
        let Some(row) = neighbour.backend.row() else {
            self.changes
                .notices
                .extend((neighbour.relation != Relation::Beside).then(|| {
                    Code::Backend.says(format!(
                    "{root} is a new root, and does not share the {kind} backend of the others; give it a backend with \
                     a state of its own before the first apply"
                ))
                }));
            return None;
        };
        let NewBackend {
            shared: backend,
            credentials,
        } = NewBackend::like(neighbour.backend.clone());
        let backend = self.with_own_place(backend, name, &neighbours);
        self.changes.notices.push(match backend.place() {
            Some(_) => Code::Backend.says(format!(
                "{root} is a new root, and keeps its state in {}",
                backend.describe()
            )),
            None => lacks_a_place(path, row),
        });
        self.note_credentials(&backend, &credentials);
        Some(backend)
    }

    /// The first neighbour's backend, with a state that no neighbour has.
    fn with_own_place(&self, backend: Backend, name: &str, neighbours: &[Neighbour]) -> Backend {
        let Some((row, followed)) = backend.row().zip(neighbours.first()) else {
            return backend;
        };
        let placed = |tag: &str| {
            backend.clone().with_place(|place| {
                let shared = row.shared_place(place, &followed.name).unwrap_or(place.into());
                let of_folder = match followed.relation {
                    Relation::InFolder => shared,
                    Relation::Environment => row.place_of_root(&shared, &self.folder_name()),
                    Relation::Beside => row.place_of_root(place, &snake(&self.folder_name()).replace('_', "-")),
                };
                row.place_of_root(&of_folder, tag)
            })
        };
        let is_taken = |tag: &str| {
            let own = placed(tag);
            let place_of = |it: &'_ Neighbour| it.backend.place().or(row.usual_place).map(str::to_owned);
            own.place().is_some() && neighbours.iter().any(|it| place_of(it).as_deref() == own.place())
        };
        match name {
            _ if !is_taken(name) => placed(name),
            "" => placed(&first_free(TOP_ROOT, is_taken)),
            _ => placed(&first_free(name, is_taken)),
        }
    }

    /// The folder's own roots come first, and the top one first of those.
    fn neighbours(&self) -> Vec<Neighbour> {
        let folder = &self.workspace.folder;
        let neighbour = |path: &Path, relation| {
            Some(Neighbour {
                name: path.file_name().unwrap_or_default().to_string_lossy().into(),
                backend: committed_backend(&folder.join(path))?,
                relation,
            })
        };
        let own = self
            .workspace
            .root_paths()
            .filter_map(|it| neighbour(it.as_ref(), Relation::InFolder));
        let environments = self.update.other_environments.iter();
        let environments =
            environments.filter_map(|it| neighbour(&std::path::absolute(it).ok()?, Relation::Environment));
        let is_new = !self.workspace.record.exists();
        let is_beside = |path: &&std::path::PathBuf| is_new && path.parent() == Some(Path::new(".."));
        let beside = self.changes.record.states.iter().filter(is_beside);
        let resolved = std::path::absolute(folder).unwrap_or(folder.clone());
        // The folder does not exist yet, so no path leads through it.
        let beside = beside.filter_map(|it| neighbour(&resolved.with_file_name(it.file_name()?), Relation::Beside));
        own.chain(environments).chain(beside).collect()
    }

    fn folder_name(&self) -> String {
        let folder = std::path::absolute(&self.workspace.folder).unwrap_or_default();
        folder.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn note_credentials(&mut self, backend: &Backend, names: &[String]) {
        if names.is_empty() {
            return;
        }
        let listed = backend.row().map_or(&[][..], |row| row.credentials);
        let with_variable = |name: &String| match listed.iter().find(|(setting, _)| setting == name) {
            Some((_, variable)) => format!("{name} (or set {variable})"),
            None => name.clone(),
        };
        let notice = format!(
            "credentials are not written to the backend's block; give `init` and Landfall's commands a \
             --backend-config for {}",
            some_of(names.iter().map(with_variable).collect())
        );
        let notice = Code::Backend.says(notice);
        if !self.changes.notices.contains(&notice) {
            self.changes.notices.push(notice);
        }
    }
}

fn lacks_a_place(root: &Path, kind: &BackendKind) -> Diagnostic {
    Code::Backend.says(format!(
        "{} is a new root, and like its neighbour leaves the {} backend's {} to `init`; give it one that no other root has",
        root.display(),
        kind.name,
        kind.place
    ))
}

/// Whether a root's backend is the one that was asked for, so that the same command can be run again.
fn includes(present: &Backend, asked: &Backend) -> bool {
    let mut settings = asked.settings.iter();
    present.kind == asked.kind && settings.all(|(name, value)| present.settings.get(name) == Some(value))
}

//! Long texts go to files, once for each distinct text.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::hcl::Expr;
use crate::object::{file_name, first_free, is_nfc};
use crate::workspace::module_code::{ModuleCode, Term, null};

/// From this many lines or bytes a text is in the way of whoever reads the code around it.
const LONG: [usize; 2] = [25, 2000];
/// The same with `--extract-files`.
const LONG_IF_ASKED: [usize; 2] = [8, 1000];

/// Files by their paths, from the folder of the blocks that read them.
pub(super) type Files = BTreeMap<String, String>;

pub(super) struct TextRules<'a> {
    pub extracts_files: bool,
    /// Whether a file is there already: in the module's folder, or else in the root of the call at this position.
    pub exists: &'a dyn Fn(Option<usize>, &str) -> bool,
}

impl TextRules<'_> {
    /// Git and editors rewrite carriage returns, so such text stays escaped in the HCL.
    fn is_long(&self, text: &str) -> bool {
        let [lines, bytes] = if self.extracts_files { LONG_IF_ASKED } else { LONG };
        (text.len() >= bytes || text.lines().count() >= lines)
            && is_nfc(text)
            && !text.contains(['\r', '\0', '\u{feff}'])
    }

    /// A long text that several calls pass becomes the module's own, which the other calls override.
    pub fn share_common_texts(&self, code: &mut ModuleCode) {
        for input in code.inputs.iter_mut().filter(|input| input.default.is_none()) {
            let arguments: Vec<_> = code
                .calls
                .iter()
                .filter_map(|call| call.argument(&input.name))
                .collect();
            let is_text = |term: &&Term| matches!(term, Term::Literal(Expr::Text(_)));
            let users = |term: &&Term| arguments.iter().filter(|other| *other == term).count();
            let is_common =
                |term: &&Term| matches!(term, Term::Literal(Expr::Text(text)) if self.is_long(text)) && users(term) > 1;
            let common = arguments.iter().copied().filter(is_common).max_by_key(users).cloned();
            let Some(common) = common.filter(|_| arguments.iter().all(is_text)) else {
                continue;
            };
            input.default = Some(Term::Literal(null()));
            for call in code
                .calls
                .iter_mut()
                .filter(|it| it.argument(&input.name) == Some(&common))
            {
                call.set(&input.name, None);
            }
            for resource in &mut code.resources {
                resource.visit(&mut |_, term| {
                    if *term == Term::Variable(input.name.clone()) {
                        *term = Term::Override(input.name.clone(), Box::new(common.clone()));
                    }
                });
            }
        }
    }

    /// Moves long texts to files. One that `before` has in its HCL stays there, unless `--extract-files` asks.
    pub fn move_to_files(&self, code: &mut ModuleCode, before: &ModuleCode, calls_share_a_root: bool) {
        let mut inline = HashSet::new();
        each_term(&mut before.clone(), &mut |_, _, _, term| {
            if let (Term::Literal(Expr::Text(text)), false) = (term, self.extracts_files) {
                inline.insert(text.clone());
            }
        });
        // The texts that stay as they are keep their files.
        let mut folders: HashMap<Option<usize>, Files> = HashMap::new();
        let folder_of = |call: Option<usize>| call.map(|call| if calls_share_a_root { 0 } else { call });
        let mut earlier: HashSet<_> = HashSet::new();
        each_term(&mut before.clone(), &mut |call, _, _, term| {
            if let Term::File { path, text } = term {
                earlier.insert((folder_of(call), path.clone(), text.clone()));
            }
        });
        each_term(code, &mut |call, _, _, term| {
            if let Term::File { path, text } = term
                && earlier.contains(&(folder_of(call), path.clone(), text.clone()))
            {
                folders
                    .entry(folder_of(call))
                    .or_default()
                    .insert(path.clone(), text.clone());
            }
        });
        each_term(code, &mut |call, owner, key, term| {
            let files = folders.entry(folder_of(call)).or_default();
            let text = match term {
                Term::File { path, text } if files.entry(path.clone()).or_insert(text.clone()) == text => return,
                Term::File { text, .. } => text.clone(),
                Term::Literal(Expr::Text(text)) if self.is_long(text) && !inline.contains(text) => text.clone(),
                _ => return,
            };
            let known = files
                .iter()
                .find(|(_, known)| **known == text)
                .map(|(path, _)| path.clone());
            let is_taken =
                |path: &str| files.keys().any(|it| it.eq_ignore_ascii_case(path)) || (self.exists)(call, path);
            let wanted = format!("files/{}/{}", file_name(owner), file_name(key));
            let path = known.unwrap_or_else(|| first_free(&wanted, is_taken));
            files.insert(path.clone(), text.clone());
            *term = Term::File { path, text };
        });
    }

    /// The resources with a long text that must stay in the HCL, since it has an interpolation.
    pub fn left_inline(&self, code: &ModuleCode) -> Vec<String> {
        let mut labels = Vec::new();
        each_term(&mut code.clone(), &mut |_, owner, _, term| {
            if matches!(term, Term::Template(text, _) if self.is_long(text)) {
                labels.push(owner.to_owned());
            }
        });
        labels.dedup();
        labels
    }
}

/// The files that the module reads, or else the call at this position.
pub(super) fn files_read(code: &ModuleCode, reader: Option<usize>) -> Files {
    let mut files = Files::new();
    each_term(&mut code.clone(), &mut |call, _, _, term| {
        if let (Term::File { path, text }, true) = (term, call == reader) {
            files.insert(path.clone(), text.clone());
        }
    });
    files
}

/// Hears the position of the call if the term is an argument, the name of its call or resource, and its key.
type Visit<'a> = dyn FnMut(Option<usize>, &str, &str, &mut Term) + 'a;

fn each_term(code: &mut ModuleCode, visit: &mut Visit<'_>) {
    let mut keys = HashMap::new();
    for resource in &mut code.resources {
        let label = resource.address.label.clone();
        resource.visit(&mut |key, term| visit(None, &label, key, term));
        for part in &resource.body {
            part.keys_of_variables(&mut keys);
        }
    }
    for (position, call) in code.calls.iter_mut().enumerate() {
        for (name, argument) in &mut call.arguments {
            let key = keys.get(name).unwrap_or(name);
            argument.visit(key, &mut |key, term| visit(Some(position), &call.name, key, term));
        }
    }
}

//! One module's files as an export edits them, with an index of their blocks.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::base::Base;
use super::block_key::BlockKey;
use crate::files::{FileError, declares_blocks, normalised, read, stem_of};
use crate::hcl::{Entry, Shape, line_end, line_start, splice};
use crate::provider::Form;
use crate::terraform::{Address, CodeFile, Module, MovedBlocks, code_files};

#[derive(Clone, Default)]
pub(super) struct Root {
    pub path: String,
    /// Those that can be edited, by name. Of a generated resource that nobody has edited, only the head is parsed.
    pub files: BTreeMap<String, Arc<CodeFile>>,
    /// Those in JSON, by name. Their blocks count, and are never edited.
    pub json_files: BTreeMap<String, Arc<CodeFile>>,
    overrides: Vec<Arc<CodeFile>>,
    /// Each top-level block with its file and its lines, the comment above it included.
    pub blocks: HashMap<BlockKey, (String, Range<usize>)>,
    /// Each key that a second block has too, with that block's file.
    pub repeated: Vec<(BlockKey, String)>,
    pub moves: MovedBlocks,
}

/// Turns to spaces what follows the metadata of each unedited resource. Parsing it would be most of an export's work.
fn blank_unedited<'a>(text: &str, generated: &dyn Fn(&Address) -> Option<&'a str>) -> String {
    const OPENING: &str = "resource \"";
    let unedited = text.match_indices(OPENING).filter_map(|(start, _)| {
        let inside = line_end(text, start);
        let (resource_type, label) = text[start + OPENING.len()..inside]
            .strip_suffix("\" {\n")?
            .split_once("\" \"")?;
        let address = Address::new(resource_type, label);
        let body = generated(&address)?
            .split_once(&text[start..inside])?
            .1
            .strip_suffix("}\n")?;
        // A manifest's own brace is still open after its metadata.
        let (end_of_metadata, closing) = match address.form()? {
            Form::Typed => ("\n  }\n", ""),
            Form::Manifest => ("\n    }\n", "}"),
            Form::Kubectl | Form::Release => return None,
        };
        let head = body.find(end_of_metadata)? + end_of_metadata.len();
        let rest = body
            .get(head + closing.len()..)
            .filter(|_| text[inside..].starts_with(body))?;
        let blank = rest.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
        Some((
            inside + head..inside + body.len(),
            closing.chars().chain(blank).collect(),
        ))
    });
    splice(text, unedited.collect())
}

impl Root {
    pub fn read(folder: &Path, path: String, base: &Base) -> Result<Self, FileError> {
        let here = folder.join(&path);
        let (editable, others): (Vec<_>, Vec<_>) =
            code_files(&here)?.into_iter().partition(|name| declares_blocks(name));
        let mut root = Self::empty(&path);
        for name in others {
            let file = Arc::new(CodeFile::read(&here, name.clone())?);
            match file.is_override() {
                true => root.overrides.push(file),
                false => drop(root.json_files.insert(name, file)),
            }
        }
        let texts = editable
            .into_par_iter()
            .map(|name| Ok((read(&here.join(&name))?, name)));
        root.with_files(folder, texts.collect::<Result<_, FileError>>()?, base)
    }

    /// It as the root of a tree of code.
    pub fn as_module(&self) -> Module {
        let files = self.files.values().chain(self.uneditable_files());
        Module::of_files(String::new(), files.cloned().collect())
    }

    pub fn uneditable_files(&self) -> impl Iterator<Item = &Arc<CodeFile>> {
        self.json_files.values().chain(&self.overrides)
    }

    pub fn empty(path: &str) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }

    /// The root with these texts, each with its file's name. `None` is a file that is gone.
    pub fn with_files(
        mut self,
        folder: &Path,
        texts: Vec<(Option<String>, String)>,
        base: &Base,
    ) -> Result<Self, FileError> {
        let parsed = texts.into_par_iter().map(|(raw, name)| {
            let Some(raw) = raw else { return Ok((name, None)) };
            let text = normalised(&raw);
            let generated = |address: &Address| base.get(&self.path, &BlockKey::resource(address));
            let skimmed = blank_unedited(&text, &generated);
            let file = CodeFile::skim(&folder.join(&self.path), name.clone(), raw, text, &skimmed)?;
            Ok((name, Some(file)))
        });
        for (name, file) in parsed.collect::<Result<Vec<_>, FileError>>()? {
            match file {
                Some(file) => self.files.insert(name, Arc::new(file)),
                None => self.files.remove(&name),
            };
        }
        self.index();
        Ok(self)
    }

    fn index(&mut self) {
        self.blocks.clear();
        self.repeated.clear();
        self.moves = MovedBlocks::in_files(self.files.values().chain(self.json_files.values()));
        for (name, file) in self.files.iter().chain(&self.json_files) {
            let mut floor = 0;
            for block in file.blocks.iter().filter(|entry| entry.shape == Shape::Block) {
                let mut start = line_start(&file.text, block.span.start);
                while start > floor && file.text[line_start(&file.text, start - 1)..].starts_with(['#']) {
                    start = line_start(&file.text, start - 1);
                }
                floor = line_end(&file.text, block.span.end);
                let Some(key) = BlockKey::of(block, &file.text) else {
                    continue;
                };
                match self.blocks.get(&key) {
                    // Each program reads only one of `x.tf` and `x.tofu`.
                    Some((first, _)) if first != name && stem_of(first) == stem_of(name) => {}
                    Some(_) => self.repeated.push((key, name.clone())),
                    None => drop(self.blocks.insert(key, (name.clone(), start..floor))),
                }
            }
        }
    }

    /// Every top-level entry, with the name and the text of its file.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry, &str)> {
        let files = self.files.values().chain(self.json_files.values());
        let blocks = files.flat_map(|file| file.each_block());
        blocks.map(|(file, block)| (file.name(), block, file.text.as_str()))
    }

    pub fn block(&self, key: &BlockKey) -> Option<&str> {
        let (name, lines) = self.blocks.get(key)?;
        let file = self.files.get(name).or_else(|| self.json_files.get(name))?;
        Some(&file.text[lines.clone()])
    }

    /// The name of an override file that changes the resource.
    pub fn file_overriding(&self, address: &Address) -> Option<&str> {
        let mut blocks = self.overrides.iter().flat_map(|file| file.each_block());
        let key = Some(BlockKey::resource(address));
        let (file, _) = blocks.find(|(file, block)| BlockKey::of(block, &file.text) == key)?;
        Some(file.name())
    }

    /// The file to add to in place of a `.tf` one. OpenTofu ignores `x.tf` beside `x.tofu`, a case-blind file system
    /// takes `X.tf` for it, and what is added to a link would reach every root that shares it.
    pub fn file_standing_for(&self, name: &str) -> String {
        let known = |name: &str| self.files.get_key_value(name).map(|(known, _)| known);
        let for_tofu = stem_of(name).and_then(|stem| known(&format!("{stem}.tofu")));
        let twin = || self.files.keys().find(|known| known.eq_ignore_ascii_case(name));
        match for_tofu.or_else(|| known(name)).or_else(twin) {
            Some(link) if self.is_link(link) => self.file_standing_for(&format!("landfall_{name}")),
            Some(known) => known.clone(),
            None => name.into(),
        }
    }

    pub fn is_link(&self, name: &str) -> bool {
        self.files.get(name).is_some_and(|file| file.is_link)
    }

    pub fn file_holding(&self, key: &BlockKey) -> Option<&str> {
        self.blocks.get(key).map(|(file, _)| file.as_str())
    }

    /// Rewrites whole files before any block is edited.
    pub fn rewrite(&mut self, rewrite: &(dyn Fn(&str) -> Option<String> + Sync)) -> Result<(), FileError> {
        self.files.par_iter_mut().try_for_each(|(_, file)| {
            if let Some(text) = rewrite(&file.text) {
                *file = Arc::new(file.with_text(text)?);
            }
            Ok::<_, FileError>(())
        })?;
        self.index();
        Ok(())
    }
}

#[cfg(test)]
impl Root {
    /// Of files that are only in memory, each a name and a text.
    pub fn of_texts(texts: &[(&str, &str)]) -> Self {
        let texts = texts
            .iter()
            .map(|(name, text)| (Some(text.to_string()), name.to_string()));
        let root = Self::empty("").with_files(Path::new(""), texts.collect(), &Base::default());
        root.expect("valid HCL")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().expect("an address")
    }

    #[test]
    fn a_block_has_the_comment_above_it_and_a_second_one_is_noticed() {
        let block = "# Ours.\nresource \"a\" \"b\" {\n}\n";
        let first = format!("# The file.\n\n{block}");
        let key = BlockKey::Resource(address("a.b"));
        let root = Root::of_texts(&[("one.tf", &first), ("one.tofu", block), ("two.tf", block)]);
        assert_eq!(root.block(&key), Some(block));
        assert_eq!(root.repeated, [(key, "two.tf".to_owned())]);
    }

    #[test]
    fn only_an_unedited_block_is_blanked_and_no_byte_moves() {
        let block =
            "resource \"kubernetes_secret_v1\" \"a\" {\n  metadata {\n    name = \"a\"\n  }\n  type = \"é\"\n}\n";
        let blanked = blank_unedited(block, &|_| Some(block));
        assert_eq!(
            (blanked.len(), blanked.contains("name"), blanked.contains("type")),
            (block.len(), true, false)
        );
        let edited = block.replace('é', "e");
        assert_eq!(blank_unedited(&edited, &|_| Some(block)), edited);
    }
}

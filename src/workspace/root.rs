//! One root module on disk: its files, and the blocks in them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::base::Base;
use super::block_key::BlockKey;
use crate::files::{FileError, declares_blocks, list, normalised, read, stem_of};
use crate::hcl::{Entry, Shape, line_end, line_start, outline, splice};
use crate::provider::Form;
use crate::terraform::Address;

#[derive(Clone, Default)]
pub(super) struct Root {
    pub path: String,
    pub files: BTreeMap<String, Arc<File>>,
    /// Each top-level block with its file and its lines, the comment above it included.
    pub blocks: HashMap<BlockKey, (String, Range<usize>)>,
    /// Each key that a second block has too, with that block's file.
    pub repeated: Vec<(BlockKey, String)>,
    /// Its files in Terraform's JSON syntax.
    pub unread: Vec<String>,
    /// The resources that an override file changes, each with that file.
    pub overridden: HashMap<Address, String>,
    /// Its files that are symbolic links, which other roots may share.
    links: HashSet<String>,
}

pub(super) struct File {
    /// As it is on disk.
    pub raw: String,
    /// Normalised, and with any rewrite.
    pub text: String,
    /// Of a generated resource that nobody has edited, only the head is parsed.
    entries: Vec<Entry>,
}

fn parse(text: &str, path: &Path) -> Result<Vec<Entry>, FileError> {
    outline(text).map_err(|error| FileError::syntax(path, &error))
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
        let is_json = |name: &String| name.strip_suffix(".json").and_then(stem_of).is_some();
        let visible = list(&here)?.into_iter().filter(|name| !name.starts_with('.'));
        let (unread, mut names): (Vec<_>, Vec<_>) = visible.partition(is_json);
        let mut overridden = HashMap::new();
        for name in names
            .iter()
            .filter(|name| stem_of(name).is_some() && !declares_blocks(name))
        {
            let text = normalised(&read(&here.join(name))?.unwrap_or_default());
            for block in outline(&text).unwrap_or_default() {
                if let Some(BlockKey::Resource(address)) = BlockKey::of(&block, &text) {
                    overridden.insert(address, name.clone());
                }
            }
        }
        names.retain(|name| declares_blocks(name));
        let links = names
            .iter()
            .filter(|name| here.join(name).is_symlink())
            .cloned()
            .collect();

        let texts = names.into_par_iter().map(|name| Ok((read(&here.join(&name))?, name)));
        let texts: Vec<_> = texts.collect::<Result<_, FileError>>()?;
        Self {
            path,
            unread,
            overridden,
            links,
            ..Self::default()
        }
        .with_files(folder, texts, base)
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
            let entries = parse(&blank_unedited(&text, &generated), &folder.join(&self.path).join(&name))?;
            Ok((name, Some(File { raw, text, entries })))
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
        for (name, file) in &self.files {
            let mut floor = 0;
            for block in file.entries.iter().filter(|entry| entry.shape == Shape::Block) {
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
        self.files.iter().flat_map(|(name, file)| {
            file.entries
                .iter()
                .map(move |entry| (name.as_str(), entry, file.text.as_str()))
        })
    }

    pub fn block(&self, key: &BlockKey) -> Option<&str> {
        let (file, lines) = self.blocks.get(key)?;
        Some(&self.files[file].text[lines.clone()])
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
        self.links.contains(name)
    }

    pub fn file_holding(&self, key: &BlockKey) -> Option<&str> {
        self.blocks.get(key).map(|(file, _)| file.as_str())
    }

    /// An address, and then each that `moved` blocks lead to from it.
    pub fn moves_from(&self, address: Address) -> impl Iterator<Item = Address> {
        let next = |from: &Address| {
            let block = self.block(&BlockKey::Moved(from.clone()))?;
            outline(block).ok()?.first()?.code("to", block)?.parse().ok()
        };
        std::iter::successors(Some(address), next).take(self.blocks.len() + 1)
    }

    /// The address in each module call that `moved` blocks lead to from its own.
    pub fn in_renamed_calls(&self, address: &Address) -> impl Iterator<Item = Address> {
        let next = |address: &Address| {
            let (call, inner) = address.modules.split_first()?;
            let old_call = format!("module.{}", call.0);
            let mut moves = self.entries().filter(|(_, block, _)| block.name == "moved");
            let (_, block, text) = moves.find(|(_, block, text)| block.code("from", text) == Some(&old_call))?;
            let within = Address {
                modules: inner.to_vec(),
                ..address.clone()
            };
            format!("{}.{within}", block.code("to", text)?).parse().ok()
        };
        std::iter::successors(next(address), next).take(self.blocks.len())
    }

    /// Rewrites whole files before any block is edited.
    pub fn rewrite(&mut self, rewrite: &(dyn Fn(&str) -> Option<String> + Sync)) -> Result<(), FileError> {
        self.files.par_iter_mut().try_for_each(|(name, file)| {
            if let Some(text) = rewrite(&file.text) {
                *file = Arc::new(File {
                    raw: file.raw.clone(),
                    entries: parse(&text, Path::new(name))?,
                    text,
                });
            }
            Ok(())
        })?;
        self.index();
        Ok(())
    }
}

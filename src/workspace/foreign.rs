//! Recognising the objects that people's own resource blocks describe.

use std::collections::HashMap;

use crate::hcl::Entry;
use crate::object::{ObjectId, read_documents};

/// The namespace that a block gives its object, if that is a literal, and the block's address.
type Claim = (Option<String>, String);

/// By kind, in lower case, and name.
#[derive(Clone, Default)]
pub(super) struct Described(HashMap<(String, String), Vec<Claim>>);

impl Described {
    /// Takes each resource block with the text of its file.
    pub fn of<'a>(blocks: &[(&'a Entry, &'a str)]) -> Self {
        let address = |block: &Entry| block.labels.join(".");
        let names: HashMap<_, _> = blocks
            .iter()
            .filter_map(|(block, _)| Some((address(block), block.child("metadata")?.text("name")?)))
            .collect();
        let mut described = Self::default();
        for (block, source) in blocks {
            let namespace_in = |metadata: &Entry| match (metadata.text("namespace"), metadata.code("namespace", source))
            {
                (Some(literal), _) => Some(literal.to_owned()),
                (None, None) => Some("default".into()),
                (None, Some(code)) => {
                    names.get(&code.split('.').take(2).collect::<Vec<_>>().join(".")).map(|name| (*name).into())
                }
            };
            let identity = || match block.labels.first()?.as_str() {
                "kubernetes_manifest" | "kubectl_manifest" => {
                    match block.child("manifest").and_then(|manifest| Some((manifest, manifest.child("metadata")?))) {
                        Some((manifest, metadata)) => Some((
                            manifest.text("kind")?.to_lowercase(),
                            metadata.text("name")?.into(),
                            namespace_in(metadata),
                        )),
                        None => in_heredoc(&source[block.span.clone()]),
                    }
                }
                typed => {
                    let metadata = block.child("metadata")?;
                    Some((kind_of_type(typed)?.replace('_', ""), metadata.text("name")?.into(), namespace_in(metadata)))
                }
            };
            if let Some((kind, name, namespace)) = identity() {
                described.0.entry((kind, name)).or_default().push((namespace, address(block)));
            }
        }
        described
    }

    /// A block whose namespace is an expression is taken to match: a second resource would be the worse mistake.
    pub fn find(&self, id: &ObjectId) -> Option<String> {
        let blocks = self.0.get(&(id.kind.to_lowercase(), id.name.clone()))?;
        let matches = |namespace: &Option<String>| {
            id.namespace.is_empty() || namespace.as_ref().is_none_or(|namespace| *namespace == id.namespace)
        };
        blocks.iter().find(|(namespace, _)| matches(namespace)).map(|(_, address)| address.clone())
    }
}

/// `config_map` for `kubernetes_config_map_v1` and for its legacy name.
pub(super) fn kind_of_type(resource_type: &str) -> Option<&str> {
    let words = resource_type.strip_prefix("kubernetes_")?;
    let words = words.strip_prefix("default_").unwrap_or(words);
    Some(["_v1", "_v2", "_v2beta2"].iter().find_map(|version| words.strip_suffix(version)).unwrap_or(words))
}

fn in_heredoc(block: &str) -> Option<(String, String, Option<String>)> {
    let (marker, rest) = block.split_once("<<")?.1.split_once('\n')?;
    let lines: Vec<_> = rest.lines().take_while(|line| line.trim() != marker.trim().trim_start_matches('-')).collect();
    let document = read_documents(&lines.join("\n")).into_iter().next()?.ok()?.value;
    let namespace = document["metadata"]["namespace"].as_str().unwrap_or("default");
    let namespace = (!namespace.contains("${")).then(|| namespace.to_owned());
    Some((document["kind"].as_str()?.to_lowercase(), document["metadata"]["name"].as_str()?.into(), namespace))
}

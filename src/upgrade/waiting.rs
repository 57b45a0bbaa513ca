//! Which changes a data source waits for.
//!
//! Terraform reads a data source only in the apply if anything that it waits for has a change in the plan, however
//! harmless. All that uses the data source is then planned with unknown values, which can mean a replacement. Waiting
//! reaches through every chain of locals, inputs, outputs and providers, so this follows Terraform's own graph.

use std::collections::HashMap;

use super::Place;
use super::names::{Name, with_scoped_blocks};
use super::remote::RemoteModule;
use crate::hcl::{Entry, Selector, Shape, selectors_of};
use crate::terraform::{CodeFile, CodeTree, ROOT};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    /// What a module declares, spelt as a reference, such as `local.name`, or as `output.name`.
    Named(usize, String),
    /// What the calls of a module wait for. All that is in the module waits for it too.
    Start(usize),
    /// All that is in a module, and in those that it calls.
    Whole(usize),
    /// Every configuration of a provider.
    Provider(String),
}

/// For each node that a data source waits for, the block that waits.
pub(super) struct Waiting(HashMap<Node, String>);

impl Waiting {
    pub fn in_code(code: &CodeTree, remote: &[RemoteModule]) -> Self {
        let mut graph = Graph {
            code,
            remote,
            needs: HashMap::new(),
            awaited: Vec::new(),
        };
        for (module, file, top) in code.blocks() {
            with_scoped_blocks(top).for_each(|block| graph.add_block(module, file, block));
        }
        (0..code.modules.len()).for_each(|module| graph.add_json(module));

        let (mut waiters, mut open) = (HashMap::new(), graph.awaited);
        while let Some((node, waiter)) = open.pop() {
            if waiters.contains_key(&node) {
                continue;
            }
            let needs = match (graph.needs.get(&node), &node) {
                (Some(needs), _) => needs.clone(),
                // It may be declared in JSON, and depend on anything.
                (None, Node::Named(module, _)) if !code.modules[*module].json_files.is_empty() => {
                    vec![Node::Whole(*module)]
                }
                (None, _) => Vec::new(),
            };
            open.extend(needs.into_iter().map(|need| (need, waiter.clone())));
            waiters.insert(node, waiter);
        }
        Self(waiters)
    }

    /// Who waits for an update of the resource.
    pub fn for_update_of(&self, (module, name): &Place) -> Option<&String> {
        self.0.get(&Node::Named(*module, name.to_string()))
    }

    /// Who waits for a resource that the module forgets. No reference leads to that, so only the module as a whole does.
    pub fn for_forgetting_in(&self, module: usize) -> Option<&String> {
        self.0.get(&Node::Whole(module)).filter(|_| module != ROOT)
    }
}

struct Graph<'a> {
    code: &'a CodeTree,
    remote: &'a [RemoteModule],
    needs: HashMap<Node, Vec<Node>>,
    /// What is waited for directly, and by which block.
    awaited: Vec<(Node, String)>,
}

impl Graph<'_> {
    fn add_block(&mut self, module: usize, file: &CodeFile, block: &Entry) {
        let label = block.labels.first().map_or("", String::as_str);
        match block.name.as_str() {
            "locals" => {
                for local in &block.children {
                    self.declare(
                        module,
                        format!("local.{}", local.name),
                        self.read_by(module, file, local),
                    );
                }
            }
            "variable" => self.declare(module, format!("var.{label}"), self.read_by(module, file, block)),
            "output" => self.declare(module, format!("output.{label}"), self.read_by(module, file, block)),
            "provider" => self.link(Node::Provider(label.into()), self.read_by(module, file, block)),
            "module" => self.add_call(module, file, block, label),
            _ => self.add_resource(module, file, block),
        }
    }

    fn add_resource(&mut self, module: usize, file: &CodeFile, block: &Entry) {
        let Some(name) = Name::of_block(block) else { return };
        let mut needs = self.read_by(module, file, block);
        let provider = block.code("provider", &file.text).unwrap_or(&name.resource_type);
        needs.extend(
            provider
                .split(['_', '.'])
                .next()
                .map(|name| Node::Provider(name.into())),
        );
        if name.is_data {
            // With conditions it waits for all that it needs. Without, only for the resources that it names.
            let mut awaited = needs.clone();
            if block.child("lifecycle").is_none() {
                awaited.retain(is_resource);
                awaited.extend(self.dependencies(module, file, block));
            }
            self.wait(awaited, &format!("{}{name}", self.code.modules[module].path));
        }
        self.declare(module, name.to_string(), needs);
    }

    fn add_call(&mut self, caller: usize, file: &CodeFile, block: &Entry, label: &str) {
        let title = format!("{}module.{label}", self.code.modules[caller].path);
        let Some(called) = self.code.modules[caller].calls.get(label).copied() else {
            let needs = self.read_by(caller, file, block);
            if self.remote_may_read(&title) {
                self.wait(needs.clone(), &title);
            }
            return self.declare(caller, format!("module.{label}"), needs);
        };
        for argument in &block.children {
            let target = match argument.name.as_str() {
                "count" | "for_each" => Node::Start(called),
                name => Node::Named(called, format!("var.{name}")),
            };
            self.link(target, self.read_by(caller, file, argument));
        }
        let dependencies = self.dependencies(caller, file, block);
        if self.may_read(called) {
            self.wait(dependencies.clone(), &title);
        }
        self.link(Node::Start(called), dependencies);
        self.link(Node::Start(called), vec![Node::Start(caller)]);
        self.link(Node::Whole(caller), vec![Node::Whole(called)]);
    }

    /// The expressions of a JSON file are not read, so what it declares may wait for anything in its module.
    fn add_json(&mut self, module: usize) {
        for file in &self.code.modules[module].json_files {
            if file
                .blocks
                .iter()
                .any(|block| matches!(block.name.as_str(), "data" | "module"))
                || file.text.contains("replace_triggered_by")
            {
                self.wait(vec![Node::Whole(module)], &file.path);
            }
            let calls = file.blocks.iter().filter(|block| block.name == "module");
            for name in calls.flat_map(|call| &call.labels) {
                if let Some(called) = self.code.modules[module].calls.get(name) {
                    self.link(Node::Whole(module), vec![Node::Whole(*called)]);
                }
            }
        }
    }

    fn declare(&mut self, module: usize, name: String, mut needs: Vec<Node>) {
        let node = Node::Named(module, name);
        needs.push(Node::Start(module));
        self.link(Node::Whole(module), vec![node.clone()]);
        self.link(node, needs);
    }

    fn link(&mut self, node: Node, needs: Vec<Node>) {
        self.needs.entry(node).or_default().extend(needs);
    }

    fn wait(&mut self, awaited: Vec<Node>, waiter: &str) {
        self.awaited
            .extend(awaited.into_iter().map(|node| (node, waiter.to_owned())));
    }

    /// All that an entry refers to.
    fn read_by(&self, module: usize, file: &CodeFile, entry: &Entry) -> Vec<Node> {
        let references = file.references_in(entry).iter();
        let read = references.filter_map(|reference| self.node_of(module, &reference.selectors));
        read.chain(self.dependencies(module, file, entry)).collect()
    }

    /// What a block's `depends_on` names. There an output of a module stands for the whole module.
    fn dependencies(&self, module: usize, file: &CodeFile, block: &Entry) -> Vec<Node> {
        let node = |item: &Entry| {
            let selectors = match &item.shape {
                Shape::Text(quoted) => selectors_of(quoted)?,
                _ => file.references_in(item).first()?.selectors.clone(),
            };
            let is_call = selectors.first() == Some(&Selector::Name("module".into()));
            self.node_of(module, if is_call { selectors.get(..2)? } else { &selectors })
        };
        let items = block.child("depends_on").into_iter().flat_map(|list| &list.children);
        items.filter_map(node).collect()
    }

    fn node_of(&self, module: usize, selectors: &[Selector]) -> Option<Node> {
        let (name, rest) = Name::at_start_of(selectors)?;
        if matches!(
            name.resource_type.as_str(),
            "each" | "count" | "self" | "path" | "terraform"
        ) {
            return None;
        }
        let calls = &self.code.modules[module].calls;
        let Some(called) = calls.get(&name.label).filter(|_| name.resource_type == "module") else {
            return Some(Node::Named(module, name.to_string()));
        };
        Some(match rest {
            [Selector::Name(output), ..] | [Selector::Key(_) | Selector::Index(_), Selector::Name(output), ..] => {
                Node::Named(*called, format!("output.{output}"))
            }
            _ => Node::Whole(*called),
        })
    }

    /// Whether a local module, or any that it calls, may have a data source.
    fn may_read(&self, module: usize) -> bool {
        self.code.with_descendants(module).into_iter().any(|position| {
            let module = &self.code.modules[position];
            let mut remote_calls = module.remote_calls.keys();
            module
                .files
                .iter()
                .chain(&module.json_files)
                .any(|file| has_data_source(file))
                || remote_calls.any(|name| self.remote_may_read(&format!("{}module.{name}", module.path)))
        })
    }

    fn remote_may_read(&self, title: &str) -> bool {
        let remote = self.remote.iter().find(|remote| remote.name == title);
        remote.is_none_or(|remote| remote.files.is_empty() || remote.files.iter().any(|file| has_data_source(file)))
    }
}

fn has_data_source(file: &CodeFile) -> bool {
    file.blocks.iter().any(|block| block.name == "data")
}

fn is_resource(node: &Node) -> bool {
    let is_other = |name: &str| {
        ["var.", "local.", "output.", "module.", "data."]
            .iter()
            .any(|it| name.starts_with(it))
    };
    matches!(node, Node::Named(_, name) if !is_other(name))
}

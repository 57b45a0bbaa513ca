//! The provider configurations of a root module: which one the resources use, and adding it where it is missing.

use std::collections::BTreeSet;

use super::block_key::BlockKey;
use super::edits::PendingEdits;
use super::kubeconfig::ClusterAccess;
use super::root::Root;
use crate::diagnostic::{Code, Diagnostic};
use crate::hcl::{Expr, Node, outline, print, quote};
use crate::provider::{Provider, ProviderName};
use crate::terraform::SEPARATOR;

/// What one root's resources need of its providers.
pub(super) struct ProviderNeeds<'a> {
    pub providers: &'a BTreeSet<Provider>,
    /// The configuration of hashicorp/kubernetes, where it is not the default one.
    pub named: Option<&'a ProviderName>,
    /// Those whose default configuration people's own resources rely on.
    pub in_use: BTreeSet<Provider>,
    /// Whether Landfall has written nothing to this root so far.
    pub is_first_export: bool,
    pub access: &'a ClusterAccess,
}

/// What completing a root's providers came to.
pub(super) struct Completed {
    /// What the root's owners should know, a sentence each.
    pub notices: Vec<Diagnostic>,
    pub has_added: bool,
}

/// A single word is an alias, unless the folder has a provider of that name. `None` for the default configuration.
pub(super) fn resolve<'a>(named: ProviderName, mut roots: impl Iterator<Item = &'a Root>) -> Option<ProviderName> {
    let usual = Provider::Kubernetes.configuration();
    if named == usual {
        None
    } else if named.alias.is_some() || roots.any(|root| root.block(&key_of(&named)).is_some()) {
        Some(named)
    } else {
        Some(ProviderName {
            alias: Some(named.name),
            ..usual
        })
    }
}

impl ProviderNeeds<'_> {
    /// Adds the configurations that the root lacks.
    pub fn complete(&self, root: &Root, edits: &mut PendingEdits) -> Completed {
        let (mut notices, mut has_added) = (Vec::new(), false);
        for provider in self.providers {
            let named = self.named.filter(|_| *provider == Provider::Kubernetes);
            let wanted = named.cloned().unwrap_or_else(|| provider.configuration());
            let file = root.file_holding(&key_of(&wanted));
            // With no block, a provider is set up by the environment. A new block would send those resources elsewhere.
            let is_implied = wanted.alias.is_none() && named.is_none() && self.in_use.contains(provider);
            if file.is_some() || is_implied {
                let place = file.map_or("as the environment sets it up".into(), |file| {
                    format!("of {}{file}", root.path)
                });
                notices.extend(self.is_first_export.then(|| {
                    Code::Provider.says(format!(
                        "the new resources use your provider {wanted} {place}; check that it leads to this cluster"
                    ))
                }));
            } else {
                edits.append_shared(root, "providers.tf", &self.block(*provider, &wanted));
                has_added = true;
                let is_someones = !root.files.is_empty() && self.is_first_export || named.is_some();
                notices.extend(is_someones.then(|| Code::Provider.says(addition(root, &wanted))));
            }
        }
        Completed { notices, has_added }
    }

    fn block(&self, provider: Provider, wanted: &ProviderName) -> String {
        let mut access = Vec::new();
        if self.access.kubeconfigs.len() <= 1 {
            access.push(Node::code("config_path", "var.kubeconfig_path"));
        } else {
            // Its default is KUBECONFIG taken for one file, and wins over the list.
            access.extend((provider == Provider::Kubectl).then(|| Node::text("config_path", "")));
            let paths = format!("split({}, var.kubeconfig_path)", quote(SEPARATOR));
            access.push(Node::code("config_paths", paths));
        }
        access.push(Node::code("config_context", "var.kube_context"));
        let mut body = Vec::from_iter(wanted.alias.iter().map(|alias| Node::text("alias", alias)));
        body.extend((provider == Provider::HelmInConfigMaps).then(|| Node::text("helm_driver", "configmap")));
        match provider {
            Provider::Kubernetes | Provider::Kubectl => body.extend(access),
            Provider::Helm | Provider::HelmInConfigMaps => body.push(Node::new("kubernetes", Expr::Map(access))),
        }
        print(&Node::block(format!("provider \"{}\"", wanted.name), body)).text
    }
}

/// Says that a configuration is added, and names those that the root has already.
fn addition(root: &Root, added: &ProviderName) -> String {
    let of_same_provider = |key: &BlockKey| match key {
        BlockKey::Provider {
            name,
            alias: Some(alias),
        } if *name == added.name => Some(format!("{name}.{alias}")),
        _ => None,
    };
    let others: BTreeSet<_> = root.blocks.keys().filter_map(of_same_provider).collect();
    let file = root.file_standing_for("providers.tf");
    let said = format!(
        "{}{file} gets a provider {added}, which leads to this cluster",
        root.path
    );
    if others.is_empty() || added.name != Provider::Kubernetes.name() {
        return said;
    }
    format!(
        "{said}; to use {} instead, name it with --provider",
        Vec::from_iter(others).join(" or ")
    )
}

fn key_of(ProviderName { name, alias }: &ProviderName) -> BlockKey {
    BlockKey::Provider {
        name: name.clone(),
        alias: alias.clone(),
    }
}

/// For a kubectl provider that is given a list of kubeconfigs, and would not use it.
pub(super) fn ignored_kubeconfigs(root: &Root) -> Option<Diagnostic> {
    let key = key_of(&Provider::Kubectl.configuration());
    let block = outline(root.block(&key)?).ok()?.into_iter().next()?;
    let file = root.file_holding(&key)?;
    (block.child("config_paths").is_some() && block.child("config_path").is_none()).then(|| {
        Code::Provider.says(format!(
            "{}{file}: the kubectl provider ignores config_paths and may reach another cluster; add config_path = \"\"",
            root.path
        ))
    })
}

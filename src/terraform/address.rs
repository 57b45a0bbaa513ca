//! Where Terraform holds a resource.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::hcl::{Selector, selectors_of};
use crate::object::Part;
use crate::provider::Form;

/// Such as `module.shop["prod"].kubernetes_config_map_v1.settings[0]`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Address {
    /// The module calls that lead to it, each with its instance key. Empty in a root module.
    pub modules: Vec<(String, Option<Selector>)>,
    pub resource_type: String,
    pub label: String,
    /// Which instance of a block with `for_each` or `count` it is.
    pub key: Option<Selector>,
}

impl Address {
    /// Of a block in a root module.
    pub fn new(resource_type: &str, label: &str) -> Self {
        Self {
            modules: Vec::new(),
            resource_type: resource_type.into(),
            label: label.into(),
            key: None,
        }
    }

    /// The address that a reference starts with, and the selectors after it.
    pub fn at_start_of(mut selectors: &[Selector]) -> Option<(Self, &[Selector])> {
        let mut modules = Vec::new();
        loop {
            let [Selector::Name(first), Selector::Name(second), rest @ ..] = selectors else {
                return None;
            };
            let key = rest
                .first()
                .filter(|selector| !matches!(selector, Selector::Name(_)))
                .cloned();
            selectors = &rest[usize::from(key.is_some())..];
            if first != "module" {
                return Some((
                    Self {
                        modules,
                        resource_type: first.clone(),
                        label: second.clone(),
                        key,
                    },
                    selectors,
                ));
            }
            modules.push((second.clone(), key));
        }
    }

    /// Whether it is the one instance of a block in a root module, as all that Landfall writes are.
    pub fn is_plain(&self) -> bool {
        self.modules.is_empty() && self.key.is_none()
    }

    /// The address of its block, without any instance keys.
    pub fn block(&self) -> Self {
        let modules = self.modules.iter().map(|(name, _)| (name.clone(), None)).collect();
        Self {
            modules,
            key: None,
            ..self.clone()
        }
    }

    /// The one instance that a switched-on `count` gives its block.
    pub fn first_instance(&self) -> Self {
        Self {
            key: Some(Selector::Index(0)),
            ..self.clone()
        }
    }

    /// The part of an object that it holds, unless it holds all of one.
    pub fn part(&self) -> Option<Part> {
        Part::of_resource_type(&self.resource_type)
    }

    /// Whether going from one to the other takes a new resource. The parts of one object count as one form.
    pub fn has_other_form_than(&self, other: &Self) -> bool {
        self.resource_type != other.resource_type && (self.part().is_none() || other.part().is_none())
    }

    /// The address of another part of the same object.
    pub fn of_part(&self, part: Part) -> Self {
        Self {
            resource_type: part.resource_type().into(),
            ..self.clone()
        }
    }

    /// `None` for a resource that holds no Kubernetes object.
    pub fn form(&self) -> Option<Form> {
        Form::of_resource_type(&self.resource_type)
    }

    /// The selectors that lead from the resource to its object's name, where that is known while planning.
    pub fn way_to_name(&self) -> Option<Vec<Selector>> {
        let name = |name: &str| Selector::Name(name.into());
        match self.form()? {
            Form::Typed => Some(vec![name("metadata"), Selector::Index(0), name("name")]),
            Form::Manifest => Some(vec![name("manifest"), name("metadata"), name("name")]),
            Form::Kubectl | Form::Release => None,
        }
    }

    /// An expression for the object's name.
    pub fn name_expression(&self) -> Option<String> {
        let way: String = self.way_to_name()?.iter().map(ToString::to_string).collect();
        Some(format!("{self}{way}"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |key: &Option<Selector>| key.as_ref().map(ToString::to_string).unwrap_or_default();
        for (name, instance) in &self.modules {
            write!(f, "module.{name}{}.", key(instance))?;
        }
        write!(f, "{}.{}{}", self.resource_type, self.label, key(&self.key))
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let selectors = selectors_of(text).unwrap_or_default();
        match Self::at_start_of(&selectors) {
            Some((address, [])) => Ok(address),
            _ => Err(format!("`{text}` is no Terraform address; write TYPE.LABEL")),
        }
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_keeps_its_modules_and_keys() {
        let text = r#"module.shop["a.b"].module.db[0].kubernetes_secret_v1.login["x\"y"]"#;
        let address: Address = text.parse().expect("an address");
        assert_eq!((address.modules.len(), address.to_string()), (2, text.into()));
        assert_eq!(
            address.block().to_string(),
            "module.shop.module.db.kubernetes_secret_v1.login"
        );
        assert!(
            ["module.shop", "a.b.c", "a"]
                .iter()
                .all(|text| text.parse::<Address>().is_err())
        );
    }

    #[test]
    fn only_a_known_type_has_a_form() {
        let form = |resource_type| Address::new(resource_type, "x").form();
        assert_eq!(form("kubernetes_daemonset"), Some(Form::Typed));
        assert_eq!(form("kubectl_manifest"), Some(Form::Kubectl));
        assert_eq!((form("aws_instance"), form("kubernetes_env")), (None, None));
    }
}

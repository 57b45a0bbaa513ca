//! Where in a value the attributes are whose type the upgrade changes.

use std::collections::BTreeMap;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Shape {
    /// It has no attributes or items at all, as `null`, `[]` or a string.
    Empty,
    /// It has none of them.
    Unaffected,
    /// It is one of them.
    Changed,
    /// A list, set or map of items with one shape.
    Many(Box<Shape>),
    /// An attribute that is not listed is unaffected.
    Object(BTreeMap<String, Shape>),
    /// It may have one anywhere.
    Mixed,
}

impl Shape {
    pub fn many(item: Self) -> Self {
        match item {
            Self::Empty | Self::Unaffected => item,
            _ => Self::Many(Box::new(item)),
        }
    }

    pub fn object<Key: Into<String>>(attributes: impl IntoIterator<Item = (Key, Self)>) -> Self {
        let attributes: BTreeMap<_, _> = attributes.into_iter().map(|(key, shape)| (key.into(), shape)).collect();
        match attributes.values().any(Self::is_affected) {
            true => Self::Object(attributes),
            false if attributes.is_empty() => Self::Empty,
            false => Self::Unaffected,
        }
    }

    pub fn is_affected(&self) -> bool {
        !matches!(self, Self::Empty | Self::Unaffected)
    }

    /// The shape of a value that may be either.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Empty, shape) | (shape, Self::Empty) => shape,
            (one, other) if one == other => one,
            (Self::Many(one), Self::Many(other)) => Self::many(one.or(*other)),
            _ => Self::Mixed,
        }
    }

    pub fn any_of(shapes: impl IntoIterator<Item = Self>) -> Self {
        shapes.into_iter().fold(Self::Empty, Self::or)
    }

    /// Of an attribute, or of a map's item.
    pub fn named(&self, name: &str) -> Self {
        match self {
            Self::Object(attributes) => attributes.get(name).cloned().unwrap_or(Self::Unaffected),
            _ => self.item(),
        }
    }

    /// Of any item or attribute.
    pub fn item(&self) -> Self {
        match self {
            Self::Many(item) => (**item).clone(),
            Self::Object(attributes) if attributes.values().any(|shape| *shape == Self::Changed) => Self::Mixed,
            Self::Object(attributes) => Self::any_of(attributes.values().cloned()),
            _ => self.clone(),
        }
    }

    /// Of what is left once all lists around it are taken off.
    pub fn innermost(&self) -> Self {
        match self {
            Self::Many(item) => item.innermost(),
            _ => self.clone(),
        }
    }

    /// Whether any attribute on the way down has this name and is changed.
    pub fn changes(&self, name: &str) -> bool {
        match self {
            Self::Many(item) => item.changes(name),
            Self::Object(attributes) => {
                attributes.get(name) == Some(&Self::Changed) || attributes.values().any(|shape| shape.changes(name))
            }
            _ => false,
        }
    }
}

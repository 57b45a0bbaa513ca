//! An object of the cluster, with what a comparison asks about its fields.

use std::cell::OnceCell;

use crate::compare::{Comparison, Difference};
use crate::convert::{Facts, unasked_fields};
use crate::diagnostic::Reason;
use crate::object::{Claims, FieldPath, Manager, Object};
use crate::provider::{Pair, pair_at};
use crate::schema::Schema;

pub struct LiveObject<'a> {
    pub object: &'a Object,
    pub facts: &'a Facts,
    pub claims: Claims<'a>,
    pub schema: Schema<'a>,
    /// Most objects never need it.
    unasked: OnceCell<foldhash::HashMap<FieldPath, Reason>>,
}

impl<'a> LiveObject<'a> {
    pub fn new(object: &'a Object, facts: &'a Facts) -> Self {
        Self {
            object,
            facts,
            claims: Claims::of(object),
            schema: facts.schema(object).unwrap_or(Schema::unknown()),
            unasked: OnceCell::new(),
        }
    }

    /// With this object as the present side.
    pub fn comparison(&self) -> Comparison<'_> {
        Comparison::of(self.schema, Some(&self.claims))
    }

    /// Why the object would have this field even if nobody had written it.
    pub fn reason_unasked(&self, field: &FieldPath) -> Option<Reason> {
        let unasked = self.unasked.get_or_init(|| unasked_fields(self.object, self.facts));
        field.with_ancestors().find_map(|field| unasked.get(&field).copied())
    }

    /// Who wrote the object's side of a difference. Nobody is noted for a deletion, unless it is inside an atomic value.
    pub fn writers(&self, difference: &Difference<'_>) -> Vec<&'a Manager> {
        match difference.present.is_some() && !difference.is_order {
            true => self.claims.writers(&difference.field),
            false => {
                let around = if difference.is_order {
                    Some(difference.field.clone())
                } else {
                    difference.field.parent()
                };
                let atomic = around.and_then(|around| self.claims.atomic_around(&around));
                atomic.map(|atomic| self.claims.holders(&atomic)).unwrap_or_default()
            }
        }
    }

    /// The attribute or block that carries the field in the typed resource.
    pub fn typed_pair(&self, field: &FieldPath) -> Option<&'static Pair> {
        pair_at(self.object.api_version(), &self.object.id.kind, field)
    }

    /// Whether a server drops this field as one that it does not know.
    pub fn prunes(&self, field: &FieldPath) -> bool {
        let mut ancestors = field.with_ancestors();
        ancestors.any(|field| {
            let Some((parent, key)) = field.parent().zip(field.last_key()) else {
                return false;
            };
            let owner = self.schema.at(&parent);
            let is_undeclared = owner.has_properties() && owner.property(&key).is_none();
            let is_metadata = key == "metadata" || parent.as_str() == "metadata";
            is_undeclared && !is_metadata && !owner.keeps_unknown_fields()
        })
    }
}

/// Whether the field only names the object, or is the server's account of it.
pub fn is_bookkeeping(field: &FieldPath) -> bool {
    const FIELDS: [&str; 9] = [
        "apiVersion",
        "kind",
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "metadata.resourceVersion",
        "metadata.generation",
        "metadata.creationTimestamp",
        r#"metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]"#,
    ];
    FIELDS.contains(&field.as_str()) || FieldPath::from("status").covers(field)
}

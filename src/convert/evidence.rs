//! Who set each field of a stored object, from its field managers and kubectl's last-applied annotation.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::compare::pair_items;
use crate::object::{FieldPath, LAST_APPLIED, Manager, Mention, Mentioned, Object, Writer, entries, items};
use crate::select::is_persons_with_additions;

#[derive(Default)]
pub(super) struct Authorship<'a> {
    /// An object from a file holds only what its author wrote.
    all_deliberate: bool,
    /// Fields that a person wrote out, with the fields around them.
    deliberate: HashSet<FieldPath>,
    /// Fields that a person's request brought, its defaults included, with the fields around them.
    authored: HashSet<FieldPath>,
    /// Whole fields that a program wrote, with its name.
    by_program: HashMap<FieldPath, (&'a str, Writer)>,
    taken_whole: HashSet<FieldPath>,
}

impl<'a> Authorship<'a> {
    /// `last_written` gives the fields that the last export wrote for the object, if there was one.
    pub fn of(object: &'a Object, last_written: &dyn Fn() -> Option<Value>) -> Self {
        let mut evidence = Self {
            all_deliberate: !object.is_stored(),
            ..Self::default()
        };
        if evidence.all_deliberate {
            return evidence;
        }
        let root = FieldPath::default();
        if let Some(declared) = object
            .annotation(LAST_APPLIED)
            .and_then(|text| serde_json::from_str::<Value>(text).ok())
        {
            collect_declared(&declared, &object.body, &root, &mut evidence.deliberate);
        }
        // A hand-over drops the claims that told what people wrote, and `kubernetes_manifest` claims whatever it has
        // read. From then on only the HCL tells.
        let written = is_handed_over(object).then(last_written).flatten();
        if let Some(written) = &written {
            collect_declared(written, &object.body, &root, &mut evidence.deliberate);
        }
        let hcl_is_author = written.is_some();

        let writers: Vec<_> = object
            .managers
            .iter()
            .map(|it| (it, writer(it, object, hcl_is_author)))
            .collect();
        let has = |wanted: Writer| {
            writers
                .iter()
                .any(|(manager, writer)| *writer == wanted && !manager.is_amendment())
        };
        // Where no person had a hand in it, whoever made it is its author.
        let author = [Writer::Person, Writer::Unknown, Writer::Terraform]
            .into_iter()
            .find(|writer| has(*writer));
        let author = author.filter(|_| !hcl_is_author);
        for (manager, writer) in &writers {
            let is_author = *writer == Writer::Person || Some(*writer) == author && manager.subresource.is_empty();
            evidence.add(object, manager, *writer, is_author);
        }
        evidence
    }

    /// Judges every field as if nobody had written it out.
    pub fn without_intent(object: &'a Object) -> Self {
        Self {
            deliberate: HashSet::default(),
            ..Self::of(object, &|| Some(Value::Null))
        }
    }

    fn add(&mut self, object: &Object, manager: &'a Manager, writer: Writer, is_author: bool) {
        let applied = manager.applied && writer != Writer::Terraform;
        let amends = writer == Writer::Person && manager.is_amendment();
        let mut created = FieldPath::from("status");
        manager.visit_fields(&object.body, &mut |Mentioned { field, value, how, .. }| {
            if is_author {
                // What an edit adds comes with its defaults, so only a change to what was there shows intent.
                if how == Mention::Created && !created.covers(field) {
                    created = field.clone();
                }
                if applied || amends && !created.covers(field) {
                    self.deliberate.insert(field.clone());
                }
                self.authored.insert(field.clone());
            }
            let claims = if writer == Writer::Terraform {
                how == Mention::Whole
            } else {
                !is_author && how != Mention::Passing
            };
            if claims && (writer != Writer::Terraform || !self.by_program.contains_key(field)) {
                self.by_program.insert(field.clone(), (&manager.name, writer));
            }
            if writer != Writer::Terraform && claims && how == Mention::Whole && entries(value).next().is_some() {
                self.taken_whole.insert(field.clone());
            }
        });
    }

    /// Whether a program claims all of this map, as it does on changing any one key of an atomic one.
    pub fn is_taken_whole(&self, map: &FieldPath) -> bool {
        self.taken_whole.contains(map)
    }

    /// Whether a person wrote this field out.
    pub fn is_deliberate(&self, field: &FieldPath) -> bool {
        self.all_deliberate || self.deliberate.contains(field)
    }

    /// Whether it came with a person's request. The server allocates and injects only after noting that.
    pub fn is_authored(&self, field: &FieldPath) -> bool {
        self.is_deliberate(field) || self.authored.contains(field)
    }

    /// The program that wrote this field, unless a person's tool owns it too.
    pub fn program(&self, field: &FieldPath) -> Option<(&'a str, Writer)> {
        self.by_program
            .get(field)
            .copied()
            .filter(|(_, writer)| *writer == Writer::Terraform || !self.authored.contains(field))
    }
}

/// Whether Terraform claims the object, and no tool that a person applied it with does.
fn is_handed_over(object: &Object) -> bool {
    let makers = || {
        object
            .managers
            .iter()
            .filter(|manager| manager.subresource.is_empty() && !manager.is_amendment())
    };
    let has = |wanted: Writer| makers().any(|manager| Writer::of(&manager.name) == wanted);
    has(Writer::Terraform) && !has(Writer::Person)
}

fn writer(manager: &Manager, object: &Object, is_handed_over: bool) -> Writer {
    match manager.writer() {
        // Leaving out what it wrote would leave a shell, so its fields are kept and pointed out instead.
        Writer::Controller if manager.subresource.is_empty() && wrote_most(manager, object, is_handed_over) => {
            Writer::Unknown
        }
        writer => writer,
    }
}

/// Whether a controller owns more of the object than its other makers. Until the hand-over, Terraform shares what it adopts.
fn wrote_most(controller: &Manager, object: &Object, is_handed_over: bool) -> bool {
    let share = |manager: &Manager| match Writer::of(&manager.name) {
        _ if !manager.subresource.is_empty() || manager.is_amendment() => 0,
        Writer::Controller => 0,
        Writer::Terraform if !is_handed_over => manager.size() / 2,
        _ => manager.size(),
    };
    let has_content = entries(&controller.fields()).any(|(key, _)| key != "f:metadata");
    let is_largest = controller.size() > object.managers.iter().map(share).sum();
    has_content && is_largest && !is_persons_with_additions(object)
}

fn collect_declared(declared: &Value, live: &Value, path: &FieldPath, found: &mut HashSet<FieldPath>) {
    let mut descend = |declared: &Value, live: &Value, path: FieldPath| {
        if !declared.is_null() {
            collect_declared(declared, live, &path, found);
            found.insert(path);
        }
    };
    match live {
        Value::Object(map) => {
            for (key, child) in entries(declared) {
                if let Some(live) = map.get(key) {
                    descend(child, live, path.key(key));
                }
            }
        }
        Value::Array(list) => {
            for (twin, position) in items(declared).iter().zip(pair_items(items(declared), list, None)) {
                if let Some(position) = position {
                    descend(twin, &list[position], path.index(position));
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// A stored object with `spec.size` and `spec.mode`. Each manager claims the fields that it lists.
    fn object(managers: &[(&str, &str, &[&str])]) -> Object {
        let entry = |(name, operation, keys): &(&str, &str, &[&str])| {
            let fields: Value = keys.iter().map(|key| (format!("f:{key}"), json!({}))).collect();
            json!({"manager": name, "operation": operation, "fieldsV1": {"f:spec": fields}})
        };
        let metadata = json!({"name": "a", "uid": "1", "managedFields": managers.iter().map(entry).collect::<Value>()});
        let body = json!({"apiVersion": "v1", "kind": "Thing", "metadata": metadata, "spec": {"size": 1, "mode": "a"}});
        Object::new(body).expect("an object")
    }

    fn size() -> FieldPath {
        "spec.size".into()
    }

    #[test]
    fn an_apply_shows_intent_and_a_creation_only_authorship() {
        let (applied, created) = (
            object(&[("kubectl", "Apply", &["size"])]),
            object(&[("helm", "Update", &["size"])]),
        );
        assert!(Authorship::of(&applied, &|| None).is_deliberate(&size()));
        let created = Authorship::of(&created, &|| None);
        assert!(created.is_authored(&size()) && !created.is_deliberate(&size()));
    }

    #[test]
    fn a_field_is_a_controllers_unless_a_person_claims_it_too() {
        let alone = object(&[
            ("helm", "Update", &["mode", "other"]),
            ("size-controller", "Update", &["size"]),
        ]);
        assert_eq!(
            Authorship::of(&alone, &|| None).program(&size()),
            Some(("size-controller", Writer::Controller))
        );
        let shared = object(&[
            ("helm", "Update", &["mode", "size"]),
            ("size-controller", "Update", &["size"]),
        ]);
        assert_eq!(Authorship::of(&shared, &|| None).program(&size()), None);
    }

    #[test]
    fn after_a_hand_over_the_hcl_tells_what_people_wrote_and_terraforms_claims_do_not() {
        let handed_over = object(&[
            ("Terraform", "Apply", &["mode", "size"]),
            ("size-controller", "Update", &["size"]),
        ]);
        let evidence = Authorship::of(&handed_over, &|| Some(json!({"spec": {"mode": "a"}})));
        assert!(evidence.is_deliberate(&"spec.mode".into()) && !evidence.is_authored(&size()));
        assert_eq!(evidence.program(&size()), Some(("size-controller", Writer::Controller)));
    }
}

//! The signs of who made an object: its labels, its owner and its field managers.

use crate::object::{LAST_APPLIED, Manager, Object, Writer, entries, items};

pub(super) fn has_mark(object: &Object, key: &str) -> bool {
    object.label(key).or_else(|| object.annotation(key)).is_some()
}

/// Whether the object has field managers, and the test picks out all that wrote more than its status.
pub(super) fn written_only_by(object: &Object, test: impl Fn(&str) -> bool) -> bool {
    let mut writers = object
        .managers
        .iter()
        .filter(|manager| manager.subresource.is_empty())
        .peekable();
    // Whoever creates a bare service account owns no field of it, and so leaves no trace.
    let may_be_a_persons = object.id.is("", "ServiceAccount") && object.id.namespace != "kube-system"
        || object.annotation(LAST_APPLIED).is_some();
    !may_be_a_persons && writers.peek().is_some() && writers.all(|manager| test(&manager.name))
}

/// Whether a person wrote some keys of a Secret or a ConfigMap, and a program others. A copy that a person restored has
/// only the first, and an empty one that a program fills only the second.
pub fn is_persons_with_additions(object: &Object) -> bool {
    let has_a_key = |manager: &&Manager| entries(&manager.fields()["f:data"]).any(|(key, _)| key != ".");
    let is_a_persons = |manager: &Manager| matches!(Writer::of(&manager.name), Writer::Person | Writer::Terraform);
    let writers: Vec<_> = object.managers.iter().filter(has_a_key).collect();
    writers.iter().any(|manager| is_a_persons(manager)) && !writers.iter().all(|manager| is_a_persons(manager))
}

pub(super) fn controlling_owner(object: &Object) -> Option<String> {
    let owner = items(&object.metadata()["ownerReferences"])
        .iter()
        .find(|owner| owner["controller"] == true)?;
    Some(format!(
        "owned by {}/{}",
        owner["kind"].as_str()?,
        owner["name"].as_str()?
    ))
}

//! What a typed resource does to the labels, annotations and finalizers that it cannot see.

use crate::convert::attempt::Attempt;
use crate::convert::input::Input;
use crate::diagnostic::{Code, Diagnostic, Level, Reason};
use crate::hcl::quote;
use crate::object::{FieldPath, entries, items};
use crate::provider::{UpdateMethod, is_hidden_key, update_of};

const UNSEEN: &str = "The provider cannot see these, and writing them would remove the keys of a controller.";

pub(super) fn check(input: &Input<'_>, attempt: &mut Attempt) {
    if !input.context.adopting {
        return;
    }
    let metadata = &input.cleaned.body["metadata"];
    let overwrites = update_of(input.kind()) == UpdateMethod::Overwrites;
    if overwrites {
        for key in ["finalizers", "ownerReferences"]
            .into_iter()
            .filter(|key| !items(&metadata[*key]).is_empty())
        {
            let field = FieldPath::from("metadata").key(key);
            attempt.alters(&field, "sends the whole object on any change, and would remove these");
        }
    }
    for map in ["labels", "annotations"] {
        let path = FieldPath::from("metadata").key(map);
        let keys = || entries(&metadata[map]).map(|(key, _)| (key, path.key(key)));
        let is_controllers = |field: &FieldPath| input.cleaned.omitted.get(field) == Some(&Reason::Controller);
        let Some((_, unseen)) = keys().find(|(key, field)| is_hidden_key(key) && is_controllers(field)) else {
            continue;
        };
        // With no visible key in its state, the provider adds one by replacing the whole map.
        let replaces_map = keys().all(|(key, _)| is_hidden_key(key));
        let adds_first_key = replaces_map && input.cleaned.writes(&path);
        if adds_first_key && input.object.id.is_secret() {
            // A Secret has no manifest to fall back on. Ignored, the keys are still written on creation.
            let written = keys().filter(|(_, field)| input.cleaned.writes(field));
            attempt
                .ignored
                .extend(written.map(|(key, _)| (format!("metadata[0].{map}[{}]", quote(key)), UNSEEN)));
        } else if overwrites || adds_first_key {
            attempt.alters(&unseen, "cannot see this key, and would remove it");
        } else if replaces_map {
            let message = format!(
                "adding the first of your own {map} in the HCL would also remove this one, which the provider cannot see"
            );
            attempt
                .notes
                .push(Diagnostic::new(Code::HiddenKeys, Level::Note, Some(unseen), message));
        }
    }
}

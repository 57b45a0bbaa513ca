//! Passwords and tokens outside the data of Secrets: which become variables, and which stay as they are.

use super::Context;
use super::clean::Cleaned;
use super::spelling::Spellings;
use crate::config::SecretMode;
use crate::diagnostic::{Choice, Code, Diagnostic, FieldDecision, Level, ObjectDecisions};
use crate::hcl::line_start;
use crate::object::{FieldPath, LAST_APPLIED, Object, text_of};
use crate::secret::{CredentialSearch, Suspect};

/// With this many bytes before it, a short credential is not taken for a word that the text has anyway.
const CONTEXT: usize = 10;

/// A field that seems to hold a credential, and that no decision is about.
pub(super) struct Credential {
    pub suspect: Suspect,
    pub treatment: Treatment,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    Variable,
    /// Variables stand for pieces of its text, and the rest stays in the HCL.
    Pieces,
    /// The folder has that very literal, and changing it is the user's decision.
    InFolder,
    /// `--secrets inline` asks for that.
    Inline,
}

/// A quick look before conversion, which may also see credentials in fields that are not written.
pub fn may_hold_credentials(object: &Object) -> bool {
    let last_applied = FieldPath::from("metadata.annotations").key(LAST_APPLIED);
    let is_written = |field: &FieldPath| field.as_str() != "status" && *field != last_applied;
    !suspects(object, &object.body, &is_written).is_empty()
}

pub(super) fn credentials(
    object: &Object,
    context: &Context<'_>,
    cleaned: &Cleaned,
    decided: &ObjectDecisions,
    spellings: &Spellings<'_>,
) -> Vec<Credential> {
    let is_decided = |field: &FieldPath| {
        let has_decision = cleaned.decisions.iter().any(|(decided, _)| decided == field);
        has_decision || decided.accepts(object, &kept(field, ""))
    };
    let is_in_folder = |Suspect { field, places, .. }: &Suspect| {
        let text = field.get(&cleaned.body).map_or("", text_of);
        match &places[..] {
            [] => spellings.had_value(field, text),
            places => places.iter().all(|place| {
                let start = text.floor_char_boundary(place.start.saturating_sub(CONTEXT));
                spellings.had_piece(field, &text[start.max(line_start(text, place.start))..place.end])
            }),
        }
    };
    let treat = |suspect: Suspect| {
        let treatment = if context.settings.secrets == SecretMode::Inline {
            Treatment::Inline
        } else if is_in_folder(&suspect) {
            Treatment::InFolder
        } else {
            Treatment::Variable
        };
        Credential { suspect, treatment }
    };
    let mut found = suspects(object, &cleaned.body, &|field| cleaned.writes(field));
    found.retain(|suspect| cleaned.reaches(&suspect.field) && !is_decided(&suspect.field));
    found.into_iter().map(treat).collect()
}

fn suspects(object: &Object, body: &serde_json::Value, enters: &dyn Fn(&FieldPath) -> bool) -> Vec<Suspect> {
    let search = CredentialSearch {
        enters,
        name_suffices: false,
    };
    // A Secret's data is sensitive in any case, and a CRD's schema only speaks of passwords.
    match object.id.is_secret() || object.id.is_crd() {
        true => search.run(&body["metadata"], &"metadata".into()),
        false => search.run(body, &FieldPath::default()),
    }
}

/// `subject` is what looks like a credential, as the start of a sentence.
pub(super) fn finding(field: &FieldPath, subject: &str, treatment: Treatment) -> Diagnostic {
    let hidden = |level, fate: &str| {
        let message = format!("{subject} looks like a credential, so {fate}");
        Diagnostic::new(Code::Credential, level, Some(field.clone()), message)
            .offering([FieldDecision::Variable, FieldDecision::Keep].map(Choice::Field))
    };
    match treatment {
        Treatment::Variable => hidden(Level::Choice, "the field is a sensitive variable"),
        Treatment::Pieces => hidden(Level::Note, "a sensitive variable stands for that part"),
        Treatment::InFolder => kept(
            field,
            &format!(
                "{subject} looks like a credential, and the folder has it in plain text; decide `variable` for the \
                 field, and change the credential if it was committed"
            ),
        ),
        Treatment::Inline => kept(
            field,
            &format!("{subject} looks like a credential, and is in the HCL as plain text"),
        ),
    }
}

impl Credential {
    pub fn finding(&self) -> Diagnostic {
        let Suspect { field, name, places } = &self.suspect;
        let subject = match (places.is_empty(), name.is_empty()) {
            (true, false) => name,
            (true, true) => "this text",
            (false, _) => "part of this text",
        };
        finding(field, subject, self.treatment)
    }
}

fn kept(field: &FieldPath, message: &str) -> Diagnostic {
    Diagnostic::new(Code::Credential, Level::Choice, Some(field.clone()), message)
        .offering([Choice::Field(FieldDecision::Variable), Choice::Accept])
}

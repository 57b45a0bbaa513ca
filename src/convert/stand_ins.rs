//! Expressions that stand in for literals: references, variables and files.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::{Map, Value};

use super::Context;
use super::clean::Cleaned;
use super::copies::{is_secrets_own, sensitive_copies, variable_name};
use super::credentials::{Credential, Treatment, credentials};
use super::pieces::{Piece, Pieces};
use super::references::references;
use super::spelling::Spellings;
use crate::config::SecretMode;
use crate::diagnostic::{FieldDecision, ObjectDecisions};
use crate::hcl::{Expr, quote};
use crate::object::{
    FieldPath, Object, ObjectId, decoded_text, entries, file_name, first_free, is_nfc, text_of, texts_in,
};

/// With `--extract-files`, a value goes to a file from this many lines or bytes.
const LONG_LINES: usize = 8;
const LONG_BYTES: usize = 1000;
/// Starts the description of a Secret's variable that has base64.
const BINARY_VALUES: &str = "Base64 values";

/// The folder of an object's extracted files, from its root module.
pub fn files_folder(stem: &str) -> String {
    format!("files/{stem}")
}

/// An input variable. A sensitive one is a string or a map of strings, and a plain one has its value as its default.
#[derive(Clone, PartialEq)]
pub struct Variable {
    pub name: String,
    pub description: String,
    pub value: Value,
    pub is_sensitive: bool,
    /// Whether Terraform keeps it out of plans, as the values of a write-only Secret need.
    pub is_ephemeral: bool,
}

/// A Secret's text values, decoded, or its other values, in base64.
pub(super) struct SecretPart {
    pub is_binary: bool,
    pub values: Map<String, Value>,
    /// `None` where the values are written inline.
    pub variable: Option<String>,
}

#[derive(Default)]
pub(super) struct StandIns {
    /// Variables and files, as HCL.
    pub values: HashMap<FieldPath, String>,
    /// Texts with placeholders, and the variable that stands for each.
    pub templates: HashMap<FieldPath, (String, Vec<String>)>,
    /// The objects that fields name.
    pub references: HashMap<FieldPath, ObjectId>,
    pub secret: Vec<SecretPart>,
    pub variables: Vec<Variable>,
    pub files: Vec<(String, String)>,
    /// The fields that are variables by no decision of their own, but for the value that they hold.
    pub copies: Vec<FieldPath>,
    pub credentials: Vec<Credential>,
}

impl StandIns {
    pub fn new(object: &Object, context: &Context<'_>, cleaned: &Cleaned, decided: &ObjectDecisions) -> Self {
        let written = references(&object.id, &cleaned.body)
            .into_iter()
            .filter(|(field, _)| cleaned.reaches(field));
        let mut stand_ins = Self {
            references: written.collect(),
            ..Self::default()
        };
        stand_ins.hide_sensitive_fields(object, context, cleaned, decided);
        for (field, decision) in &cleaned.decisions {
            // A sensitive value stays one, whatever is decided.
            if *decision == FieldDecision::PlainVariable && !stand_ins.covers(field) && !is_secrets_own(object, field) {
                stand_ins.add_variable(object, context, cleaned, field, false);
            }
        }
        if object.id.is_secret() {
            stand_ins.add_secret(object, context, cleaned);
        } else if object.id.is("", "ConfigMap") && context.settings.extract_files {
            stand_ins.add_files(context, cleaned);
        }
        stand_ins
    }

    pub fn expression(&self, field: &FieldPath) -> Option<Expr> {
        if let Some((template, codes)) = self.templates.get(field) {
            return Some(Expr::interpolated(template, codes));
        }
        let code = self.values.get(field).cloned().map(Expr::Code);
        code.or_else(|| self.references.get(field).cloned().map(Expr::NameOf))
    }

    /// Whether a variable or a file stands for the field, or for pieces of it.
    fn covers(&self, field: &FieldPath) -> bool {
        self.values.contains_key(field) || self.templates.contains_key(field)
    }

    /// The order gives each variable the name that it had before.
    fn hide_sensitive_fields(
        &mut self,
        object: &Object,
        context: &Context<'_>,
        cleaned: &Cleaned,
        decided: &ObjectDecisions,
    ) {
        for (field, decision) in &cleaned.decisions {
            if *decision == FieldDecision::Variable {
                for text in texts_under(field, object, cleaned) {
                    self.add_variable(object, context, cleaned, &text, true);
                }
            }
        }
        let spellings = Spellings::new(object, &cleaned.body, context.earlier);
        let credentials = credentials(object, context, cleaned, decided, &spellings);
        let guesses: HashMap<_, _> = credentials.iter().map(|it| (&it.suspect.field, it)).collect();
        let mut copies = sensitive_copies(object, context, cleaned, decided, &spellings);
        let guessed = credentials.iter().filter(|it| it.treatment == Treatment::Variable);
        let mut hidden: Vec<_> = copies.iter().chain(guessed.map(|it| &it.suspect.field)).collect();
        hidden.sort();
        hidden.dedup();
        for field in hidden {
            let text = field.get(&cleaned.body).map_or("", text_of);
            let guess = guesses.get(field);
            if let Some(name) = context.users_variables.giving(spellings.on_disk(field), text) {
                self.values.insert(field.clone(), format!("var.{name}"));
            } else if guess.is_some_and(|it| it.treatment == Treatment::InFolder) {
                continue;
            } else if let Some(pieces) = cut(text, guess.map(|it| &it.suspect.places), context, field, &spellings) {
                self.add_pieces(object, context, cleaned, field, pieces);
            } else {
                self.add_variable(object, context, cleaned, field, true);
            }
        }
        copies.retain(|field| !guesses.contains_key(field));
        self.copies = copies;
        self.credentials = credentials;
        for credential in &mut self.credentials {
            if self.templates.contains_key(&credential.suspect.field) {
                credential.treatment = Treatment::Pieces;
            }
        }
    }

    fn add_pieces(
        &mut self,
        object: &Object,
        context: &Context<'_>,
        cleaned: &Cleaned,
        field: &FieldPath,
        Pieces { template, pieces }: Pieces,
    ) {
        let pattern = field.pattern(&cleaned.body);
        let declare = |piece: Piece| {
            self.declare(Variable {
                name: format!("{}_{}", variable_name(context, &pattern), piece.name),
                description: format!("{} in {pattern} of {}", piece.name, object.id),
                value: piece.value.into(),
                is_sensitive: true,
                is_ephemeral: false,
            })
        };
        let codes = pieces.into_iter().map(declare).collect();
        self.templates.insert(field.clone(), (template, codes));
    }

    /// Gives the code that reads it. It gets another name if its own is taken.
    fn declare(&mut self, mut variable: Variable) -> String {
        variable.name = first_free(&variable.name, |name| self.variables.iter().any(|it| it.name == name));
        let code = format!("var.{}", variable.name);
        self.variables.push(variable);
        code
    }

    fn add_variable(
        &mut self,
        object: &Object,
        context: &Context<'_>,
        cleaned: &Cleaned,
        field: &FieldPath,
        is_sensitive: bool,
    ) {
        let fits = |value: &&Value| value.is_string() || !is_sensitive && (value.is_number() || value.is_boolean());
        let is_free = !self.values.contains_key(field);
        let Some(value) = field.get(&cleaned.body).filter(fits).filter(|_| is_free) else {
            return;
        };
        let pattern = field.pattern(&cleaned.body);
        let code = self.declare(Variable {
            name: variable_name(context, &pattern),
            description: format!("{pattern} of {}", object.id),
            value: value.clone(),
            is_sensitive,
            is_ephemeral: false,
        });
        self.values.insert(field.clone(), code);
    }

    fn add_secret(&mut self, object: &Object, context: &Context<'_>, cleaned: &Cleaned) {
        let data = FieldPath::from("data");
        let (mut text, mut binary) = (Map::new(), Map::new());
        for (key, encoded) in
            entries(&cleaned.body["data"]).filter(|(key, _)| cleaned.writes(&data) && cleaned.writes(&data.key(key)))
        {
            match encoded.as_str().and_then(decoded_text).filter(|text| is_nfc(text)) {
                Some(decoded) => text.insert(key.clone(), decoded.into()),
                None => binary.insert(key.clone(), encoded.clone()),
            };
        }
        for (is_binary, values) in [(false, text), (true, binary)]
            .into_iter()
            .filter(|(_, values)| !values.is_empty())
        {
            let name = format!("{}{}", context.label.stem, if is_binary { "_base64" } else { "" });
            let variable = (context.settings.secrets != SecretMode::Inline).then_some(name);
            if let Some(name) = &variable {
                for key in values.keys() {
                    let entry = format!("var.{name}[{}]", quote(key));
                    self.values.insert(
                        data.key(key),
                        if is_binary {
                            entry
                        } else {
                            format!("base64encode({entry})")
                        },
                    );
                }
                let keys: Vec<_> = values.keys().map(String::as_str).collect();
                let description = format!(
                    "{} of {}: {}",
                    if is_binary { BINARY_VALUES } else { "Values" },
                    object.id,
                    keys.join(", ")
                );
                self.variables.push(Variable {
                    name: name.clone(),
                    description,
                    value: values.clone().into(),
                    is_sensitive: true,
                    is_ephemeral: context.settings.secrets == SecretMode::WriteOnly,
                });
            }
            self.secret.push(SecretPart {
                is_binary,
                values,
                variable,
            });
        }
    }

    fn add_files(&mut self, context: &Context<'_>, cleaned: &Cleaned) {
        let mut taken = HashSet::new();
        for (key, value) in entries(&cleaned.body["data"]) {
            let field = FieldPath::from("data").key(key);
            // Git and editors rewrite carriage returns, so such text stays escaped in the HCL.
            let is_long = |text: &&str| {
                (text.len() >= LONG_BYTES || text.lines().count() >= LONG_LINES)
                    && is_nfc(text)
                    && !text.contains(['\r', '\0', '\u{feff}'])
            };
            if let Some(text) = value
                .as_str()
                .filter(is_long)
                .filter(|_| cleaned.writes(&field) && !self.covers(&field))
            {
                let name = first_free(&file_name(key), |name| taken.contains(&name.to_lowercase()));
                taken.insert(name.to_lowercase());
                let path = format!("{}/{name}", files_folder(&context.label.stem));
                self.values.insert(field, format!("file(\"${{path.module}}/{path}\")"));
                self.files.push((path, text.into()));
            }
        }
    }
}

/// `guessed` has the places of credentials in the text, and is empty where all of it is one.
fn cut(
    text: &str,
    guessed: Option<&Vec<Range<usize>>>,
    context: &Context<'_>,
    field: &FieldPath,
    spellings: &Spellings<'_>,
) -> Option<Pieces> {
    let generated = spellings.generated(field);
    let own_variable = format!("var.{}_", context.label.stem);
    let pieces_before = generated.matches(&format!("${{{own_variable}")).count();
    // Others may supply the value of a variable, so one that stands for the whole field goes on doing so.
    let was_whole = pieces_before == 0 && generated.contains(&own_variable);
    let has_unknown_pieces = context.users_variables.is_read_in(spellings.on_disk(field));
    if context.style.whole_variables || was_whole || has_unknown_pieces || guessed.is_some_and(Vec::is_empty) {
        return None;
    }
    let known = context.facts.sensitive.find_in(text);
    let places = known.chain(guessed.into_iter().flatten().cloned()).collect();
    // With fewer than before, one may still be there that this export does not know.
    Pieces::cut(text, places).filter(|cut| cut.pieces.len() >= pieces_before)
}

impl Variable {
    /// The keys that the description of a Secret's variable lists, each with whether it is binary.
    pub fn keys_described(description: &str) -> Vec<(String, bool)> {
        let keys = description
            .rsplit_once(": ")
            .into_iter()
            .flat_map(|(_, keys)| keys.split(", "));
        keys.map(|key| (key.into(), description.starts_with(BINARY_VALUES)))
            .collect()
    }

    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Object(_) => "map(string)",
            Value::Number(_) => "number",
            Value::Bool(_) => "bool",
            _ => "string",
        }
    }
}

impl std::fmt::Debug for Variable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Variable")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// The field itself, or for a map or a list each text in it that is written. A Secret's own values are variables anyway.
fn texts_under(field: &FieldPath, object: &Object, cleaned: &Cleaned) -> Vec<FieldPath> {
    if field.get(&cleaned.body).is_some_and(Value::is_string) {
        return vec![field.clone()];
    }
    let mut texts = texts_in(&cleaned.body, &|_| true);
    texts.retain(|text| field.covers(text) && cleaned.reaches(text) && !is_secrets_own(object, text));
    texts.sort();
    texts
}

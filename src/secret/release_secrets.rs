//! Finding the values of a release that its chart puts into a Secret, from Helm's record alone.
//!
//! The record has the chart's own templates, which say so outright, and the rendered Secrets, which also show what
//! a subchart or a helper has put there.

use std::collections::HashSet;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

use super::credentials::{CredentialSearch, is_hint};
use super::words::{is_one_word, reads_as_words, words_of};
use crate::object::{ChartFile, FieldPath, Release, decoded_text, entries, scalars_in, spelling};

/// An action of a template with its first word, and a path inside one, from the values or from the dot.
#[expect(clippy::unwrap_used, reason = "the patterns are constants")]
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let action = r#"(?s)\{\{-?\s*(\w*)(?:"(?:\\.|[^"\\])*"|[^"])*?\}\}"#;
    let path = r"[\s({]\$?(\.Values)?\.([\w.]+)";
    [action, path].map(|pattern| Regex::new(pattern).unwrap())
});

/// What the record shows of a release's Secrets.
struct Evidence {
    /// The values that a template prints into one, be it as they are or hashed. Some are maps or lists.
    printed: HashSet<FieldPath>,
    /// The texts of those that are scalars.
    printed_texts: HashSet<String>,
    secret_texts: Vec<String>,
    /// The scalars of its other objects.
    public: HashSet<String>,
}

impl Release {
    /// The places in its values that the chart puts into a Secret, or that seem to hold a credential.
    pub fn credentials(&self) -> &[FieldPath] {
        self.credential_fields.get_or_init(|| {
            let mut fields = [values_in_secrets(self), CredentialSearch::widely(&self.values)].concat();
            fields.sort();
            fields.dedup();
            fields
        })
    }
}

pub fn values_in_secrets(release: &Release) -> Vec<FieldPath> {
    let templates = release.chart.templates.iter().flatten().filter_map(ChartFile::text);
    let printed: HashSet<_> = templates.flat_map(|template| printed_into_secrets(&template)).collect();
    let others = release.objects().filter(|object| !object.id.is_secret());
    let of_others = others.flat_map(|object| scalars_in(&object.body));
    let evidence = Evidence {
        printed_texts: printed
            .iter()
            .filter_map(|it| it.get(&release.values))
            .map(spelling)
            .collect(),
        printed,
        secret_texts: texts_of_secrets(release),
        public: of_others.map(|(_, value)| spelling(value)).collect(),
    };
    let mut scalars = scalars_in(&release.values);
    scalars.retain(|(field, value)| {
        (value.is_string() || value.is_number()) && evidence.shows(field, spelling(value).trim())
    });
    scalars.into_iter().map(|(field, _)| field).collect()
}

impl Evidence {
    fn shows(&self, field: &FieldPath, text: &str) -> bool {
        if matches!(text, "" | "true" | "false") {
            return false;
        }
        if self.printed.contains(field) {
            return true;
        }
        let is_named_so = words_of(field.as_str()).iter().any(|word| is_hint(word));
        let is_amount = text.len() <= 5 && text.starts_with(|c: char| c.is_ascii_digit());
        let is_ordinary = !is_named_so && (is_amount || reads_as_words(text));
        // A Secret's user may be `postgres` by chance, as the name of the image is.
        if is_ordinary && (self.public.contains(text) || self.printed_texts.contains(text)) {
            return false;
        }
        // The settings of a config file that is kept in a Secret are no less ordinary for that.
        let is_part_of_printed = self.printed.iter().any(|printed| printed.covers(field));
        let is_setting = is_ordinary && (is_amount || is_one_word(text) || !is_part_of_printed);
        // A template indents the lines of a longer text.
        let holds_it = |secret: &String| text.lines().all(|line| has_token(secret, line.trim()));
        let mut candidates = self.secret_texts.iter().filter(|it| !(is_setting && it.contains('\n')));
        candidates.any(holds_it)
    }
}

/// Each value of each Secret, and what it gives where an encoding is undone.
fn texts_of_secrets(release: &Release) -> Vec<String> {
    let mut texts = Vec::new();
    for secret in release.objects().filter(|object| object.id.is_secret()) {
        let values = entries(&secret.body["stringData"]).chain(entries(&secret.body["data"]));
        texts.extend(values.map(|(_, value)| spelling(value)));
        texts.extend(entries(&secret.body["data"]).filter_map(|(_, value)| decoded_text(&spelling(value))));
    }
    let mut inner = Vec::new();
    for text in &texts {
        if text.contains('%') {
            inner.push(
                percent_decode_str(&text.replace('+', " "))
                    .decode_utf8_lossy()
                    .into_owned(),
            );
        }
        let json: Value = serde_json::from_str(text).unwrap_or_default();
        for part in scalars_in(&json).into_iter().filter_map(|(_, value)| value.as_str()) {
            inner.extend(decoded_text(part));
            inner.push(part.into());
        }
    }
    texts.iter().chain(&inner).map(|text| text.trim().to_owned()).collect()
}

/// Whether the text has this part, and not only as a piece of a longer word, number or name.
fn has_token(text: &str, part: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || "-_.".contains(c) && reads_as_words(part);
    let stands_alone = |start: usize| !text[..start].ends_with(joins) && !text[start + part.len()..].starts_with(joins);
    part.is_empty() || text.match_indices(part).any(|(start, _)| stands_alone(start))
}

fn printed_into_secrets(template: &str) -> Vec<FieldPath> {
    let [action, path] = &*PATTERNS;
    let is_secret = |document: &&str| document.lines().any(|line| line.trim_end() == "kind: Secret");
    let mut fields = Vec::new();
    for document in template.split("\n---").filter(is_secret) {
        // What the dot may stand for, inside a `with`.
        let withs = action.captures_iter(document).filter(|action| &action[1] == "with");
        let dots: Vec<_> = withs
            .filter_map(|with| Some(path.captures(&with[0])?[2].to_owned()))
            .collect();
        let data = data_of(document);
        for action in action.captures_iter(&data) {
            if matches!(&action[1], "if" | "else" | "range" | "with") {
                continue;
            }
            for found in path.captures_iter(&action[0]) {
                match found.get(1) {
                    Some(_) => fields.push(found[2].into()),
                    None => fields.extend(dots.iter().map(|dot| format!("{dot}.{}", &found[2]).as_str().into())),
                }
            }
        }
    }
    fields
}

/// The lines under `data` and `stringData`.
fn data_of(document: &str) -> String {
    let (mut data, mut is_inside) = (String::new(), false);
    for line in document.split_inclusive('\n') {
        if line.starts_with(char::is_alphabetic) {
            is_inside = line.starts_with("data:") || line.starts_with("stringData:");
        }
        if is_inside {
            data.push_str(line);
        }
    }
    data
}

//! Finding the values of a release that its chart puts into a Secret, from Helm's record alone.
//!
//! The record has the chart's own templates, which say so outright, and the rendered Secrets, which also show what
//! a subchart or a helper has put there.

use std::collections::HashSet;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::Value;

use super::credentials::hints_at_a_credential;
use super::words::reads_as_words;
use super::{ChartFile, FieldPath, Release, entries, scalars_in, spelling};

/// An action of a template, with its first word, and a path of values inside one.
#[expect(clippy::unwrap_used, reason = "the patterns are constants")]
static PATTERNS: LazyLock<[Regex; 2]> =
    LazyLock::new(|| [r"(?s)\{\{-?\s*(\w*).*?\}\}", r"\.Values\.([\w.]+)"].map(|it| Regex::new(it).unwrap()));

pub(super) fn values_in_secrets(release: &Release) -> Vec<FieldPath> {
    let templates = release.chart.templates.iter().flatten().filter_map(ChartFile::text);
    let printed: HashSet<_> = templates.flat_map(|template| printed_into_secrets(&template)).collect();
    let secret_texts = texts_of_secrets(release);
    let others = release.objects().filter(|object| !object.id.is_secret());
    let public: HashSet<_> = others
        .flat_map(|object| scalars_in(&object.body))
        .map(|(_, value)| spelling(value))
        .collect();

    let is_in_a_secret = |field: &FieldPath, value: &Value| {
        let spelt = spelling(value);
        let text = spelt.trim();
        if text.is_empty() {
            return false;
        }
        let is_ordinary = is_ordinary(text) && !hints_at_a_credential(field.as_str());
        // A Secret's user may be `postgres` by chance, as the name of the image is.
        let may_be_chance = is_ordinary && public.contains(text);
        // The settings of a config file that is kept in a Secret are no less ordinary for that.
        let holds_it = |secret: &String| !(is_ordinary && secret.contains('\n')) && has_token(secret, text);
        printed.contains(field) || !may_be_chance && secret_texts.iter().any(holds_it)
    };
    let scalars = scalars_in(&release.values).into_iter();
    scalars
        .filter(|(field, value)| (value.is_string() || value.is_number()) && is_in_a_secret(field, value))
        .map(|(field, _)| field)
        .collect()
}

/// A word, a name, or an amount such as `30s`.
fn is_ordinary(text: &str) -> bool {
    let is_amount = text.len() <= 5 && text.starts_with(|c: char| c.is_ascii_digit());
    is_amount || reads_as_words(text)
}

/// Each value of each Secret, decoded. One that was given in base64 is there in that spelling too.
fn texts_of_secrets(release: &Release) -> Vec<String> {
    let mut texts = Vec::new();
    for secret in release.objects().filter(|object| object.id.is_secret()) {
        texts.extend(entries(&secret.body["stringData"]).map(|(_, value)| spelling(value)));
        for (_, value) in entries(&secret.body["data"]) {
            let encoded = spelling(value);
            let decoded = BASE64_STANDARD.decode(&encoded).unwrap_or_default();
            texts.extend([String::from_utf8_lossy(&decoded).into_owned(), encoded]);
        }
    }
    texts.iter().map(|text| text.trim().to_owned()).collect()
}

/// Whether the text has this part, and not only as a piece of a longer word, number or name.
fn has_token(text: &str, part: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || reads_as_words(part) && "-_.".contains(c);
    text.match_indices(part)
        .any(|(start, _)| !text[..start].ends_with(joins) && !text[start + part.len()..].starts_with(joins))
}

/// The values that a template prints among the data of a Secret, be it as they are or hashed.
fn printed_into_secrets(template: &str) -> Vec<FieldPath> {
    let [action, path] = &*PATTERNS;
    let mut fields = Vec::new();
    for document in template.split("\n---") {
        if !document.lines().any(|line| line.trim_end() == "kind: Secret") {
            continue;
        }
        let data = data_of(document);
        let actions = action.captures_iter(&data);
        let printing = actions.filter(|action| !matches!(&action[1], "if" | "else" | "range" | "with"));
        for action in printing {
            fields.extend(path.captures_iter(&action[0]).map(|found| FieldPath::from(&found[1])));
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

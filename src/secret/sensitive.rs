//! The values that must not be committed or shown, and the search for them in any text.
//!
//! A Secret also holds user names, hosts and words like `admin`, and hiding those would blank out ordinary text.
//! So a value is searched for only if meeting it elsewhere can be no accident.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::credentials::{CredentialSearch, credentials_in, hints_at_a_credential, is_placeholder, names_a_credential};
use super::search::Search;
use super::words::{is_one_word, looks_random, reads_as_words, words_of};
use crate::object::{Object, decoded_text, entries, snake, spelling};

pub const MASK: &str = "••••••••";

/// The last words of the keys under which a Secret holds what is no secret.
const PUBLIC_KEYS: &[&str] = &[
    "address",
    "algorithm",
    "bucket",
    "database",
    "db",
    "dbname",
    "email",
    "endpoint",
    "host",
    "hostname",
    "mechanism",
    "method",
    "mode",
    "name",
    "namespace",
    "port",
    "project",
    "region",
    "server",
    "type",
    "user",
    "username",
    "zone",
];

const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A longer value is searched for by its parts, which any text that holds it has too.
const LONGEST_PATTERN: usize = 512;

#[derive(Clone, Default)]
pub struct SensitiveValues {
    values: HashSet<String>,
    /// Texts that are public in any case, such as the names of objects. A value that lies in one is not searched for.
    public: HashSet<String>,
    search: OnceLock<Arc<Search>>,
}

impl SensitiveValues {
    /// Learns the name of any object, the values of a Secret, and those of a release's Secrets and credentials.
    pub fn learn(&mut self, object: &Object) {
        self.allow(&object.id.name);
        self.allow(&object.id.namespace);
        if let Some(release) = object.release() {
            self.allow(release.chart.name());
            release.objects().for_each(|member| self.learn(member));
            for field in CredentialSearch::widely(&release.values) {
                self.learn_credential(&field.get(&release.values).map(spelling).unwrap_or_default());
            }
        }
        if object.id.is_secret() || object.id.is("", "ConfigMap") {
            // No variable can stand for a key, and one that is made of words gives nothing away.
            let keys = entries(&object.body["data"]).chain(entries(&object.body["stringData"]));
            for (key, _) in keys.filter(|(key, _)| key.len() >= 6 && reads_as_words(key)) {
                self.allow(key);
            }
        }
        if !object.id.is_secret() {
            return;
        }
        for (key, value) in entries(&object.body["stringData"]) {
            self.learn_entry(key, &spelling(value));
        }
        for (key, encoded) in entries(&object.body["data"]) {
            self.learn_encoded_entry(key, &spelling(encoded));
        }
    }

    /// Learns one value of a Secret from its base64.
    pub fn learn_encoded_entry(&mut self, key: &str, encoded: &str) {
        let decoded = decoded_text(encoded);
        self.learn_entry(key, decoded.as_deref().unwrap_or(encoded));
    }

    /// Learns one value of a Secret.
    pub fn learn_entry(&mut self, key: &str, value: &str) {
        let is_public_key = snake(key)
            .rsplit('_')
            .next()
            .is_some_and(|word| PUBLIC_KEYS.contains(&word));
        let is_certificate = value.contains("-----BEGIN ") && !value.contains("PRIVATE KEY");
        if is_certificate {
            // A file of settings may hold a password beside its certificate.
            return self.learn_credentials_in(value);
        }
        if is_placeholder(value.trim()) && !looks_random(value) {
            return;
        }
        if names_a_credential(key) {
            return self.learn_credential(value);
        }
        self.learn_credentials_in(value);
        let value = value.trim();
        let could_be_chosen_words = hints_at_a_credential(key) && !is_one_word(value) && !value.contains(['.', '/']);
        let is_ordinary = is_setting(value) && !is_passphrase(value) && !could_be_chosen_words;
        if !is_public_key && !is_ordinary && is_opaque(value) {
            self.insert(value);
        }
    }

    /// Learns a value that is known to be a credential, or to hold one.
    pub fn learn_credential(&mut self, value: &str) {
        self.learn_credentials_in(value);
        if is_unusual(value.trim()) {
            self.insert(value.trim());
        }
    }

    fn learn_credentials_in(&mut self, text: &str) {
        let credentials = credentials_in(text).into_iter().map(|place| &text[place]);
        for credential in credentials.filter(|credential| is_unusual(credential)) {
            self.insert(credential);
            // A registry's login and HTTP's basic one are `USER:PASSWORD` in base64.
            let login = decoded_text(credential);
            let password = login.as_deref().and_then(|login| Some(login.split_once(':')?.1.trim()));
            if let Some(password) = password.filter(|password| is_unusual(password)) {
                self.insert(password);
            }
        }
        // A heredoc or a message indents the lines of a key anew.
        if text.contains("PRIVATE KEY") {
            text.lines()
                .map(str::trim)
                .filter(|line| looks_random(line))
                .for_each(|line| self.insert(line));
        }
    }

    fn insert(&mut self, value: &str) {
        if value.len() > LONGEST_PATTERN {
            let words = value
                .split_whitespace()
                .map(|word| &word[..word.floor_char_boundary(LONGEST_PATTERN)]);
            return words
                .filter(|word| word.len() >= 32 && looks_random(word))
                .for_each(|word| self.insert(word));
        }
        if self.values.insert(value.into()) {
            self.search.take();
        }
    }

    /// Notes a text that is committed in any case.
    pub fn allow(&mut self, text: &str) {
        if self.public.insert(text.into()) && self.search.get().is_some() && self.is_in(text) {
            self.search.take();
        }
    }

    /// Whether a text holds a credential that is no placeholder of words, as a chart's defaults have them.
    pub fn seem_to_be_in(text: &str) -> bool {
        let mut credentials = credentials_in(text).into_iter().map(|place| &text[place]);
        credentials.any(|credential| is_unusual(credential) && !is_setting(credential))
    }

    pub fn extend(&mut self, other: &Self) {
        other.values.iter().for_each(|value| self.insert(value));
        other.public.iter().for_each(|text| self.allow(text));
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.find_in(text).next().is_some()
    }

    /// Where each sensitive part of the text lies.
    pub fn find_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let searched = if self.values.is_empty() { "" } else { text };
        self.search.get_or_init(|| self.build_search()).find_in(searched)
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let (mut masked, mut copied_until) = (String::new(), 0);
        for place in self.find_in(text) {
            masked.extend([&text[copied_until..place.start], MASK]);
            copied_until = place.end;
        }
        match copied_until {
            0 => text.into(),
            _ => (masked + &text[copied_until..]).into(),
        }
    }

    /// Masks every text and every key inside a value.
    pub fn mask_value(&self, value: &mut Value) {
        match value {
            Value::String(text) if self.is_in(text) => *text = self.mask(text).into_owned(),
            Value::Array(list) => list.iter_mut().for_each(|item| self.mask_value(item)),
            Value::Object(map) => {
                if map.keys().any(|key| self.is_in(key)) {
                    let masked = std::mem::take(map)
                        .into_iter()
                        .map(|(key, child)| (self.mask(&key).into(), child));
                    *map = masked.collect();
                }
                map.values_mut().for_each(|child| self.mask_value(child));
            }
            _ => {}
        }
    }

    fn build_search(&self) -> Arc<Search> {
        let plain = Search::new(self.values.iter().cloned().collect());
        let in_public: HashSet<_> = self.public.iter().flat_map(|text| plain.patterns_in(text)).collect();
        let private = self.values.iter().filter(|value| !in_public.contains(value.as_str()));
        Arc::new(Search::new(private.flat_map(|value| spellings(value)).collect()))
    }
}

/// The value as it is, as JSON, HCL and URLs escape it, and in base64.
fn spellings(value: &str) -> Vec<String> {
    let quoted = Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let mut spellings = vec![
        value.into(),
        escaped.into(),
        escaped.replace("${", "$${").replace("%{", "%%{"),
        BASE64_STANDARD.encode(value),
    ];
    spellings.dedup();
    // A long one is a key or a token, which nobody puts into a URL.
    spellings.extend((value.len() < 64).then(|| utf8_percent_encode(value, ESCAPED_IN_URLS).to_string()));
    // Inside a longer text its base64 depends on where it starts, and the characters at each end on its neighbours.
    for offset in 0..3_usize {
        let encoded = BASE64_STANDARD_NO_PAD.encode(" ".repeat(offset) + value);
        let own = &encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6];
        spellings.extend((own.len() >= 10).then(|| own.to_owned()));
    }
    spellings
}

/// Whether a credential is more than a word or a short number.
fn is_unusual(value: &str) -> bool {
    let has_letter = value.contains(char::is_alphabetic);
    let has_other = value.contains(|c: char| !c.is_alphabetic());
    let has_inner_capital = value.chars().skip(1).any(char::is_uppercase);
    let is_mixed = has_letter && (has_other || has_inner_capital && value.len() >= 8);
    let is_place = value.contains('/') && reads_as_words(value);
    (value.len() >= 12 || value.len() >= 6 && is_mixed) && !is_one_word(value) && !is_place
}

/// Whether it is a name of words, a word with its version, an option of a program, or a list of short choices.
fn is_setting(value: &str) -> bool {
    let before_version = value.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_version = value.len() - before_version.len() <= 2 && is_one_word(before_version);
    let is_option = value.starts_with("--") || value.starts_with("-X") || value.starts_with("-D");
    let is_choice = |choice: &str| choice.len() < 8 && choice.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
    reads_as_words(value) || has_version || is_option || value.contains(',') && value.split(',').all(is_choice)
}

/// Whether these words are too many to be the name of something.
fn is_passphrase(words: &str) -> bool {
    words.len() >= 24 && words_of(words).len() >= 4 && !words.contains(['.', '/', ':', ','])
}

/// Whether a value of which nothing is known is no phrase, path, address or setting.
fn is_opaque(value: &str) -> bool {
    let is_host = value.contains('.')
        && value
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || ".-:".contains(c));
    let is_place = is_host || value.starts_with('/') || value.contains("://");
    let is_long_word = value.len() >= 12 && !value.contains(char::is_whitespace);
    looks_random(value) && !is_host || is_long_word && !is_place
}

impl std::fmt::Debug for SensitiveValues {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SensitiveValues").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(key: &str, value: &str) -> SensitiveValues {
        let mut sensitive = SensitiveValues::default();
        sensitive.learn_entry(key, value);
        sensitive
    }

    #[test]
    fn a_value_is_found_plain_escaped_and_at_any_place_in_base64() {
        let sensitive = knowing("password", "tr0ub\"ad${o}r\n");
        assert_eq!(sensitive.mask("a tr0ub\"ad${o}r b"), format!("a {MASK} b"));
        assert_eq!(sensitive.mask(r#"x = "tr0ub\"ad$${o}r""#), format!("x = \"{MASK}\""));
        assert!(sensitive.is_in("db://app:tr0ub%22ad%24%7Bo%7Dr@db"));
        for user in ["", "a:", "ab:", "abc:"] {
            assert!(
                sensitive.is_in(&BASE64_STANDARD.encode(format!("{user}tr0ub\"ad${{o}}r@db"))),
                "{user}"
            );
        }
    }

    #[test]
    fn short_common_and_public_values_are_ordinary_text() {
        for (key, value) in [
            ("password", "admin"),
            ("password", "postgres"),
            ("token", "5432"),
            ("enabled", "true"),
            ("password", "administrator"),
            ("SEARCH_BACKEND", "elasticsearch"),
            ("DRIVER", "org.postgresql.Driver"),
            ("AUTH_METHOD", "client-certificate"),
            ("AUTH_HEADER", "X-Forwarded-User"),
            ("KEYCLOAK_REALM", "shop-customers"),
            ("PARTITION_KEY", "topology.kubernetes.io/zone"),
            ("PG", "postgres15"),
            ("JAVA_OPTS", "-XX:+UseG1GC"),
            ("SSL", "TLSv1.2,TLSv1.3"),
            ("proxyPass", "http://backend:8080"),
            ("username", "orders-service-account"),
            ("target", "db.shop.svc.cluster.local:5432"),
            ("url", "https://git.example.com/shop/deploy"),
            ("ca", "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n"),
        ] {
            assert!(!knowing(key, value).is_in(value), "{value}");
        }
        let mut sensitive = knowing("password", "prom-operator");
        assert!(sensitive.is_in("prom-operator"));
        sensitive.allow("prom-operator-grafana");
        assert!(!sensitive.is_in("prom-operator"));
    }

    #[test]
    fn words_are_sensitive_where_their_key_or_their_number_says_so() {
        for (key, value) in [
            ("SALT", "pepper-and-vinegar"),
            ("value", "correct-horse-battery-staple"),
            ("value", "xkqjzvbnwpmr"),
        ] {
            assert!(knowing(key, value).is_in(value), "{value}");
        }
    }

    #[test]
    fn a_credential_inside_a_value_is_known_on_its_own() {
        let sensitive = knowing("config.yaml", "level: debug\ndatabase: postgres://app:hunter2@db/app\n");
        assert_eq!(sensitive.mask("level: debug, hunter2"), format!("level: debug, {MASK}"));
    }
}

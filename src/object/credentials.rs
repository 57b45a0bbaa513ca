//! Recognising passwords, tokens and keys by their names, and by the ways in which people write them into text.

use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::Value;

use super::words::{looks_random, reads_as_words, words_of};
use super::{FieldPath, entries, items, text_of};

/// A name that ends in one of these, whatever its punctuation, names a credential.
const ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "token",
    "credentials",
    "apikey",
    "accesskey",
    "accountkey",
    "encryptionkey",
    "licensekey",
    "masterkey",
    "privatekey",
    "secretkey",
    "secretkeybase",
    "signingkey",
    "apisecret",
    "appsecret",
    "clientsecret",
    "cookiesecret",
    "jwtsecret",
    "sessionsecret",
    "sharedsecret",
    "signingsecret",
];

/// The endings of those credentials that no person chooses.
const GENERATED: &[&str] = &["token", "credentials", "apikey", "privatekey"];

/// Words that often stand in the name of a credential, and also in other names.
const HINTS: &[&str] = &[
    "auth", "cookie", "cred", "key", "licen", "pass", "pepper", "pin", "pw", "salt", "secret", "seed", "token",
];

/// How values start that are made to be committed: ciphertext, and the places of values in other stores.
const NOT_PLAIN: &[&str] = &[
    "ENC[",
    "ENC(",
    "-----BEGIN",
    "arn:",
    "env:",
    "file:",
    "op://",
    "os.environ/",
    "projects/",
    "ref+",
    "sm://",
    "vault:",
];

/// Values that turn something on or off.
const SWITCHES: &[&str] = &["true", "false", "yes", "no", "on", "off", "null", "nil", "none", "~"];

/// `NAME: VALUE`, `NAME=VALUE` and `<NAME>VALUE`, as in config files, queries and connection strings.
const ASSIGNMENT: &str = r#"(?i-u)(?<name>[\w.-]*(?:pass|pwd|token|secret|key|credentials)[\w.-]*)(?:["']?[ \t]*[:=][ \t]*["']?|>)(?u)(?<value>[^\s"',;&<]+)"#;

/// `--NAME VALUE` in a command, and the directives of Redis.
const OPTION: &str = r#"(?:--(?<name>[a-z][a-z.-]*)|requirepass|masterauth) +["']?(?<value>[^\s"'\\;|&-][^\s"']*)"#;

/// Credentials that need no name. Each has its value in its only group.
const SHAPES: &[&str] = &[
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*([A-Za-z0-9+/=]{8,})",
    r"://[^/\s:@]*:([^/\s@]+)@",
    r":([^/\s:@]+)@tcp\(",
    r"(?:Bearer|Basic) ([A-Za-z0-9._~+/-]{16,}=*)",
    r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,})",
    r"((?:gh[opsu]_|glpat-|xox[abp]-|sk_live_)[A-Za-z0-9_-]{16,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{16,})",
];

/// How `-----BEGIN` starts in base64.
const ENCODED_PEM: &str = "LS0tLS1CRUdJTi";

#[expect(clippy::unwrap_used, reason = "the patterns are constants")]
static PATTERNS: LazyLock<[Regex; 3]> =
    LazyLock::new(|| [ASSIGNMENT, OPTION, &SHAPES.join("|")].map(|pattern| Regex::new(pattern).unwrap()));

pub fn names_a_credential(name: &str) -> bool {
    let letters = letters_of(name);
    if ENDINGS.iter().any(|ending| letters.ends_with(ending)) {
        return true;
    }
    // In lower case, `secret` nearly always gives the name of a Secret.
    let is_secret_variable = name == "SECRET" || name.ends_with("_SECRET");
    let ends_in_short_word = || {
        words_of(name)
            .last()
            .is_some_and(|word| word == "pass" || word == "pwd")
    };
    is_secret_variable || (letters.ends_with("pass") || letters.ends_with("pwd")) && ends_in_short_word()
}

/// Whether it could name a credential, which counts for a value that is known to be in a Secret.
pub(super) fn hints_at_a_credential(name: &str) -> bool {
    let mut last_words = words_of(name).into_iter().rev().take(2);
    last_words.any(|word| HINTS.iter().any(|hint| word.starts_with(hint)))
}

fn letters_of(name: &str) -> String {
    let letters = name.chars().filter(char::is_ascii_alphabetic);
    letters.map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether a value under this name is a credential, and no switch, path, placeholder or name of one.
fn is_credential(name: &str, value: &str) -> bool {
    if !names_a_credential(name) {
        return false;
    }
    // It is base64, so one in 64 starts as a path does.
    let letters = letters_of(name);
    let is_aws_secret = letters.ends_with("secretaccesskey") || letters.ends_with("awssecretkey");
    if is_aws_secret && value.starts_with('/') {
        return true;
    }
    is_literal(value) && !says_where_it_is(name, value)
}

/// Whether the value is the name of a key, of a variable or of a Secret, as in `secretKey: password`.
fn says_where_it_is(name: &str, value: &str) -> bool {
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    if !is_plain || looks_random(value) {
        return false;
    }
    let is_variable_name = value.contains('_') && !value.contains(char::is_lowercase);
    // In an API, such a field nearly always selects a key of a Secret.
    let selects_a_key = name.ends_with("Key") && (value.len() < 12 || value.contains('_') || reads_as_words(value));
    if is_variable_name || selects_a_key {
        return true;
    }
    let letters = letters_of(name);
    // A person may choose words as a password or as a signing secret. Tokens and keys are generated.
    let is_generated = GENERATED.iter().any(|ending| letters.ends_with(ending));
    let before_secret = letters.strip_suffix("secretkey").or(letters.strip_suffix("secret"));
    let names_its_secret = before_secret.is_some_and(|start| {
        let is_any_secret = letters.ends_with("secret") && !ENDINGS.iter().any(|ending| letters.ends_with(ending));
        let is_object_name = value.contains(['-', '.', '/']) || start.contains(value);
        names_a_credential(start) || is_any_secret && is_object_name
    });
    reads_as_words(value) && (is_generated || names_its_secret)
}

/// Where credentials are written inside a text.
pub fn credentials_in(text: &str) -> Vec<Range<usize>> {
    if text.starts_with(ENCODED_PEM) {
        let decoded = BASE64_STANDARD.decode(text).unwrap_or_default();
        let is_private_key = String::from_utf8_lossy(&decoded).contains("PRIVATE KEY");
        return Vec::from_iter(is_private_key.then_some(0..text.len()));
    }
    let [assignment, option, shapes] = &*PATTERNS;
    let mut found = Vec::new();
    for captures in assignment.captures_iter(text).chain(option.captures_iter(text)) {
        let name = captures.name("name").map_or("password", |name| name.as_str());
        let value = captures.name("value");
        found.extend(value.filter(|value| is_credential(name, value.as_str()) && !is_code(text, value.range())));
    }
    for captures in shapes.captures_iter(text) {
        let value = captures.iter().skip(1).flatten().next();
        found.extend(value.filter(|value| is_literal(value.as_str())));
    }
    found.iter().map(regex::Match::range).collect()
}

/// Whether what follows a credential's name is an expression of a program, or the start of a sentence.
fn is_code(text: &str, value: Range<usize>) -> bool {
    let (before, after) = (&text[..value.start], &text[value.end..]);
    let value = &text[value];
    let called = value.split_once(['(', '[']).map(|(callee, _)| callee);
    let is_call = called.is_some_and(|callee| reads_as_words(callee) || callee.contains(['.', '_']));
    let is_quoted = before.ends_with(['"', '\'']);
    let goes_on_in_words = after
        .strip_prefix(' ')
        .is_some_and(|rest| rest.starts_with(char::is_lowercase));
    let is_prose = !is_quoted && before.ends_with(": ") && reads_as_words(value) && goes_on_in_words;
    let names_a_variable = !is_quoted && before.ends_with(['=', ' ']) && is_program_variable(value);
    is_call || is_prose || names_a_variable
}

/// Such as `args.password` or `db_password`, or the type in the declaration of one.
fn is_program_variable(value: &str) -> bool {
    let name = value.trim_end_matches([')', '}', ':']);
    let is_type = ["str", "string", "bytes", "int", "bool"].contains(&name.to_lowercase().as_str());
    is_type || name.contains(['.', '_']) && reads_as_words(name) && hints_at_a_credential(name)
}

/// A search for the fields that seem to hold a credential.
pub struct CredentialSearch<'a> {
    /// Whether to look at a field, and inside it.
    pub enters: &'a dyn Fn(&FieldPath) -> bool,
    /// Whether a number, or a text that could be a placeholder, counts too under the name of a credential.
    pub name_suffices: bool,
}

/// A field that seems to hold a credential.
pub struct Suspect {
    pub field: FieldPath,
    /// The key, the variable or the option that it stands under.
    pub name: String,
    /// Where its text has credentials. Empty where the whole value is one.
    pub places: Vec<Range<usize>>,
}

impl CredentialSearch<'_> {
    /// The suspect fields of a whole value, for where one too many does no harm.
    pub fn widely(value: &Value) -> Vec<FieldPath> {
        let search = CredentialSearch {
            enters: &|_| true,
            name_suffices: true,
        };
        let suspects = search.run(value, &FieldPath::default());
        suspects.into_iter().map(|suspect| suspect.field).collect()
    }

    /// `path` is where the value lies.
    pub fn run(&self, value: &Value, path: &FieldPath) -> Vec<Suspect> {
        let mut found = Vec::new();
        let lists_keys = refers_to_a_secret(value, path);
        for (key, child) in entries(value).filter(|(key, _)| !holds_ciphertext(key)) {
            let field = path.key(key);
            if !(self.enters)(&field) {
                continue;
            }
            if value["kind"] == "Secret" && matches!(key.as_str(), "data" | "stringData") && child.is_object() {
                found.extend(of_embedded_secret(child, &field));
            } else if !(lists_keys && reads_as_words(text_of(child))) && !is_key_of_a_copy(key, value) {
                let name = if key == "value" { text_of(&value["name"]) } else { key };
                found.extend(self.visit(name, child, field));
            }
        }
        // In a command, the name of a value is the option before it.
        let mut option = "";
        for (index, item) in items(value).iter().enumerate() {
            let is_option = text_of(item).starts_with('-');
            found.extend(self.visit(if is_option { "" } else { option }, item, path.index(index)));
            option = if is_option && !text_of(item).contains('=') {
                text_of(item)
            } else {
                ""
            };
        }
        found
    }

    fn visit(&self, name: &str, value: &Value, field: FieldPath) -> Vec<Suspect> {
        let text = text_of(value);
        let could_be_one =
            || value.is_number() || !text.is_empty() && !SWITCHES.contains(&text) && !name.ends_with("Key");
        let is_named_so = self.name_suffices && could_be_one() && names_a_credential(name);
        if is_named_so || value.is_string() && (is_credential(name, text) || is_manifest_of_secret(text)) {
            return vec![Suspect::whole(field, name)];
        }
        if !value.is_string() {
            return self.run(value, &field);
        }
        let places = credentials_in(text);
        let is_suspect = !places.is_empty();
        Vec::from_iter(is_suspect.then(|| Suspect {
            places,
            ..Suspect::whole(field, name)
        }))
    }
}

impl Suspect {
    fn whole(field: FieldPath, name: &str) -> Self {
        Self {
            field,
            name: name.into(),
            places: Vec::new(),
        }
    }
}

/// Such as the `encryptedData` of a SealedSecret.
fn holds_ciphertext(key: &str) -> bool {
    key.starts_with("encrypted") || key == "sops"
}

/// Whether the map says which Secret has some values, so that its other entries are that Secret's keys.
fn refers_to_a_secret(map: &Value, path: &FieldPath) -> bool {
    let is_reference = ["Ref", "Keys", "Secret"]
        .iter()
        .any(|ending| path.as_str().ends_with(ending));
    let names_one = map["name"].is_string() || map["secretName"].is_string() || path.as_str().ends_with("Keys");
    is_reference && names_one
}

/// Whether the entry says under which key a value from another store is to be put.
fn is_key_of_a_copy(key: &str, map: &Value) -> bool {
    key == "secretKey" && map["remoteRef"].is_object()
}

fn of_embedded_secret(data: &Value, path: &FieldPath) -> Vec<Suspect> {
    let is_literal = |text: &str| !text.is_empty() && !text.contains("{{") && !is_sops_ciphertext(text);
    let literals = entries(data).filter(|(_, value)| is_literal(text_of(value)));
    literals.map(|(key, _)| Suspect::whole(path.key(key), key)).collect()
}

fn is_manifest_of_secret(text: &str) -> bool {
    let has_line = |wanted: &str| text.lines().any(|line| line.trim() == wanted);
    text.contains("kind: Secret") && has_line("kind: Secret") && (has_line("data:") || has_line("stringData:"))
}

pub fn is_sops_ciphertext(text: &str) -> bool {
    text.starts_with("ENC[AES256_GCM,")
}

/// Whether a tool is to put the real value in its place.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_in_angles = value.starts_with('<') && value.contains('>') && !value.contains('\n');
    let starts_a_template = ["$(", "${", "{{"].iter().any(|opening| value.starts_with(opening));
    is_in_angles || starts_a_template && value.ends_with([')', '}'])
}

fn is_literal(value: &str) -> bool {
    let starts_as_syntax = value.starts_with(['$', '{', '[', '<', '%', '|', '>', '*', '`', '\\', '!', '=']);
    let has_template = ["$(", "${", "{{"].iter().any(|opening| value.contains(opening));
    let is_placeholder = has_template || starts_as_syntax && !is_generated_password(value);
    let is_path = (value.starts_with('/') || value.starts_with("./")) && !is_generated_password(value);
    let is_switch = SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch));
    let is_amount = value.len() < 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_elsewhere = NOT_PLAIN.iter().any(|start| value.starts_with(start)) && !value.contains("PRIVATE KEY");
    let is_address = value.starts_with("https://") || value.starts_with("http://");
    let has_content = value.contains(char::is_alphanumeric);
    has_content && !(is_placeholder || is_path || is_switch || is_amount || is_elsewhere || is_address)
}

/// A generator may put any character first, also one that would start a path or a placeholder.
fn is_generated_password(value: &str) -> bool {
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    has_both_cases && looks_random(value) && !value.contains(['.', '_', ' ', '}', '>'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_found_however_it_is_written() {
        for text in [
            "host: db\npassword: hunter2hunter2\n",
            "[db]\nadmin_password = 'hunter2hunter2'",
            r#"{"clientSecret": "hunter2hunter2", "port": 1}"#,
            "<db><password>hunter2hunter2</password></db>",
            "jdbc:postgresql://db/app?user=app&password=hunter2hunter2&ssl=true",
            "Server=db;Uid=app;Pwd=hunter2hunter2;",
            "amqp://app:hunter2hunter2@queue:5672/",
            "redis://:hunter2hunter2@cache",
            "app:hunter2hunter2@tcp(db:3306)/app",
            "--db.password=hunter2hunter2",
            "exec app --api-key hunter2hunter2 --verbose",
            "port 6379\nrequirepass hunter2hunter2",
            "-----BEGIN EC PRIVATE KEY-----\nhunter2hunter2\n-----END EC PRIVATE KEY-----",
        ] {
            let found: Vec<_> = credentials_in(text).into_iter().map(|place| &text[place]).collect();
            assert_eq!(found, ["hunter2hunter2"], "{text}");
        }
    }

    #[test]
    fn a_generated_credential_may_start_as_a_path_or_a_placeholder_does() {
        assert!(is_credential(
            "AWS_SECRET_ACCESS_KEY",
            "/abcdefghijkl/mnopqrstuvwxyz+ABCDEFGHIJK"
        ));
        assert!(is_credential("DB_PASSWORD", "%Xk7pQ2m9zLw4"));
        assert!(!is_credential("DB_PASSWORD", "/run/secrets/db"));
    }

    #[test]
    fn what_only_speaks_of_a_credential_is_none() {
        for text in [
            "password: ${DB_PASSWORD}",
            "password: {{ .Values.password }}",
            "--password=$(PASSWORD)",
            "--token-file=/var/run/token",
            "bearer_token_file: /var/run/token",
            "secretName: web-tls",
            "existingSecret: web-tls",
            "automountServiceAccountToken: false",
            "password:\n  from: vault",
            "postgres://app:$PASSWORD@db/app",
            "https://example.com:8443/a@b",
            "bypass: always",
            "client = Client(api_key=api_key, token=args.token)",
            "def login(password: str):",
            "token = jwt.encode(claims)",
            "password: the one that you were given",
            "password: ENC[AES256_GCM,data:c2FtcGxl,type:str]",
            "password: vault:secret/data/db#password",
            "secretKey: DB_PASSWORD_2",
            "GITHUB_TOKEN_SECRET_KEY=bot-token",
            "TLS_SECRET=webhook-certificate",
            "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n",
        ] {
            assert!(credentials_in(text).is_empty(), "{text}");
        }
    }
}

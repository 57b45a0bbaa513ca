//! Telling whether a value under a name is a credential.

use crate::secret::words::{is_generated, looks_random, reads_as_words, words_of};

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
    "webhooksecret",
    "requirepass",
    "masterauth",
];

/// Words that often stand in the name of a credential, and also in other names.
const HINTS: &[&str] = &[
    "auth",
    "cookie",
    "cred",
    "credential",
    "key",
    "licence",
    "license",
    "pass",
    "password",
    "pepper",
    "pin",
    "pw",
    "salt",
    "secret",
    "seed",
    "token",
];

/// With one of these anywhere in its name, a value that was generated is a credential.
const TELLING_WORDS: &[&str] = &["apikey", "auth", "passwd", "password", "secret", "token"];

/// With one of these in its name, a value only speaks of a credential.
const DESCRIBING_WORDS: &[&str] = &[
    "arn",
    "checksum",
    "client",
    "file",
    "fingerprint",
    "hash",
    "id",
    "name",
    "path",
    "public",
    "ref",
    "sha",
    "uri",
    "url",
    "version",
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
pub(super) const SWITCHES: &[&str] = &["true", "false", "yes", "no", "on", "off", "null", "nil", "none", "~"];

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
pub fn hints_at_a_credential(name: &str) -> bool {
    let is_ending_of_a_file = |word: &&String| matches!(word.as_str(), "txt" | "json");
    let words = words_of(name);
    words
        .iter()
        .rfind(|word| !is_ending_of_a_file(word))
        .is_some_and(|word| is_hint(word))
}

pub fn is_hint(word: &str) -> bool {
    HINTS.contains(&word) || word.strip_suffix('s').is_some_and(|one| HINTS.contains(&one))
}

/// Such as `DB_PASSWORD_PROD`, where the telling word is not the last.
fn speaks_of_a_credential(name: &str) -> bool {
    let words = words_of(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let is_api_key = words.windows(2).any(|pair| pair == ["api", "key"]);
    (has(TELLING_WORDS) || is_api_key) && !has(DESCRIBING_WORDS)
}

fn letters_of(name: &str) -> String {
    let letters = name.chars().filter(char::is_ascii_alphabetic);
    letters.map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether a value under this name is a credential, and no switch, path, placeholder or name of one.
pub(super) fn is_credential(name: &str, value: &str) -> bool {
    if !names_a_credential(name) {
        let is_one_token = value.len() >= 12 && !value.contains(char::is_whitespace);
        return is_one_token && is_generated(value) && speaks_of_a_credential(name) && is_literal(value);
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
    let is_in_capitals = value.contains('_') && !value.contains(char::is_lowercase);
    let is_variable_name = is_in_capitals && words_of(value).iter().any(|word| is_hint(word));
    // In an API, such a field nearly always selects a key of a Secret.
    let selects_a_key = name.ends_with("Key") && (value.len() < 12 || value.contains('_') || reads_as_words(value));
    if is_variable_name || selects_a_key {
        return true;
    }
    let letters = letters_of(name);
    // Such as `github-token`. A person may choose just that as a password, but hardly as a token.
    let is_token = ["token", "credentials", "apikey"]
        .iter()
        .any(|ending| letters.ends_with(ending));
    let names_a_token = is_token && words_of(value).len() <= 2 && hints_at_a_credential(value);
    let before_secret = letters.strip_suffix("secretkey").or(letters.strip_suffix("secret"));
    let names_its_secret = before_secret.is_some_and(|start| {
        let is_any_secret = letters.ends_with("secret") && !ENDINGS.iter().any(|ending| letters.ends_with(ending));
        let is_object_name = value.contains(['-', '.', '/']) || start.contains(value);
        names_a_credential(start) || is_any_secret && is_object_name
    });
    reads_as_words(value) && (names_a_token || names_its_secret)
}

/// Whether a tool is to put the real value in its place.
pub fn is_placeholder(value: &str) -> bool {
    let is_in_angles = value.starts_with('<') && value.contains('>') && !value.contains('\n');
    let starts_a_template = ["$(", "${", "{{"].iter().any(|opening| value.starts_with(opening));
    is_in_angles || starts_a_template && value.ends_with([')', '}'])
}

pub(super) fn is_literal(value: &str) -> bool {
    let starts_as_syntax = value.starts_with(['$', '{', '[', '<', '%', '|', '>', '*', '`', '\\', '!', '=']);
    let has_template = ["$(", "${", "{{"].iter().any(|opening| value.contains(opening));
    // A generator may put any character first, also one that would start a path or a placeholder.
    let is_closed = value.ends_with(['>', '}', ']']);
    let is_placeholder = has_template || starts_as_syntax && (is_closed || !is_generated(value));
    let is_base64 = is_generated(value) && !value.contains(['.', '_', '-']);
    let is_path = (value.starts_with('/') || value.starts_with("./")) && !is_base64;
    let is_switch = SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch));
    let is_amount = value.len() < 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_elsewhere = NOT_PLAIN.iter().any(|start| value.starts_with(start)) && !value.contains("PRIVATE KEY");
    let is_address = value.starts_with("https://") || value.starts_with("http://");
    let has_content = value.contains(char::is_alphanumeric);
    has_content && !(is_placeholder || is_path || is_switch || is_amount || is_elsewhere || is_address)
}

//! Finding credentials by the ways in which people write them into text.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use super::names::{hints_at_a_credential, is_credential, is_literal};
use crate::secret::words::reads_as_words;

/// Ways to give a value a name. One that has no group for the name is a password.
static NAMED: [Pattern; 5] = [
    // `NAME: VALUE`, `NAME=VALUE`, `NAME => VALUE` and `<NAME>VALUE`, as in config files, queries and connection strings.
    Pattern::new(
        &["pass", "pwd", "token", "secret", "key", "credentials", "auth"],
        r#"(?i-u)(?<name>[\w.-]*(?:pass|pwd|token|secret|key|credentials|auth)[\w.-]*)(?:["']?[ \t]*(?:=>|[:=])[ \t]*["']?|>)(?u)(?<value>[^\s"',;&<]+)"#,
    ),
    // `--NAME VALUE` in a command, and the directives of Redis.
    Pattern::new(
        &["--", "requirepass", "masterauth"],
        r#"(?:--(?<name>[a-z][a-z.-]*)|requirepass|masterauth) +["']?(?<value>[^\s"'\\;|&-][^\s"']*)"#,
    ),
    // A variable of a container, in YAML.
    Pattern::new(
        &["value: "],
        r#"name: ["']?(?<name>[A-Za-z0-9_]+)["']?\r?\n[ \t]*value: ["']?(?<value>[^\s"']+)"#,
    ),
    // YAML with the value on the next line.
    Pattern::new(
        &["password: ", "token: ", "secret: ", "apikey: "],
        r"(?i-u:(?<name>password|token|secret|apikey)): [|>]-?\r?\n[ \t]+(?<value>\S+)",
    ),
    // SQL.
    Pattern::new(
        &["password '", "identified by '"],
        r"(?:PASSWORD|IDENTIFIED BY) '(?<value>[^'\n]+)'",
    ),
];

/// Credentials that need no name. Each has its value in its only group.
const SHAPES: &[&str] = &[
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn]|[A-Za-z-]+: [^\n\\]*)*([A-Za-z0-9+/=]{8,})",
    r"://[^/\s:@]*:([^/\s@]+)@",
    r"https://([A-Za-z0-9_-]{20,})@",
    r#"curl [^\n|]*?(?:-u|--user) ["']?[^\s:"']+:([^\s"']+)"#,
    r#""auth": ?"([A-Za-z0-9+/]{12,}=*)""#,
    r":([^/\s:@]+)@tcp\(",
    r"(?:Bearer|Basic) ([A-Za-z0-9._~+/-]{16,}=*)",
    r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,})",
    r"((?:gh[opsu]_|github_pat_|glpat-|xox[abp]-|sk_live_)[A-Za-z0-9_-]{16,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{16,})",
];

/// Each shape has one of these, in lower case.
const SIGNS_OF_SHAPES: &[&str] = &[
    "@",
    "-----begin ",
    "curl ",
    "\"auth\"",
    "bearer ",
    "basic ",
    "eyj",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xox",
    "sk_live_",
    "hooks.slack",
];
static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| compile(&SHAPES.join("|")));

/// PEM in base64, which starts as `-----BEGIN` does.
static ENCODED_PEM: Pattern = Pattern::new(&["ls0tls1crudjti"], "LS0tLS1CRUdJTi[A-Za-z0-9+/]+=*");

/// A Secret in YAML or in JSON, by its kind and by its values.
static SECRET_MANIFEST: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r#"(?m)(?:^|[\s{,])"?kind"?: ?"?Secret"?\s*(?:$|,)"#,
        r#"(?m)(?:^|[\s{,])"?(?:data|stringData)"?:"#,
    ]
    .map(compile)
});

/// Compiling them all takes longer than converting a small file, and few texts need any.
struct Pattern {
    /// Each match has one of these, in lower case.
    signs: &'static [&'static str],
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    const fn new(signs: &'static [&'static str], source: &'static str) -> Self {
        Self {
            signs,
            source,
            compiled: OnceLock::new(),
        }
    }

    /// `None` where it cannot match the text, which is given in lower case.
    fn for_text(&self, lower_case: &str) -> Option<&Regex> {
        has_a_sign(lower_case, self.signs).then(|| self.compiled.get_or_init(|| compile(self.source)))
    }
}

fn has_a_sign(lower_case: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| lower_case.contains(sign))
}

#[expect(clippy::unwrap_used, reason = "the patterns are constants")]
fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// No credential that is written inside a text leaves it shorter.
const SHORTEST_TEXT: usize = 7;

/// Where credentials are written inside a text.
pub fn credentials_in(text: &str) -> Vec<Range<usize>> {
    if text.len() < SHORTEST_TEXT {
        return Vec::new();
    }
    let (lower_case, mut found) = (text.to_ascii_lowercase(), Vec::new());
    let named = NAMED.iter().filter_map(|pattern| pattern.for_text(&lower_case));
    for captures in named.flat_map(|pattern| pattern.captures_iter(text)) {
        let name = captures.name("name").map_or("password", |name| name.as_str());
        let value = captures.name("value");
        found.extend(value.filter(|value| is_credential(name, value.as_str()) && !is_code(text, value.range())));
    }
    let shapes = has_a_sign(&lower_case, SIGNS_OF_SHAPES).then(|| ANY_SHAPE.captures_iter(text));
    for captures in shapes.into_iter().flatten() {
        let value = captures.iter().skip(1).flatten().next();
        found.extend(value.filter(|value| is_literal(value.as_str())));
    }
    let is_private_key = |encoded: &regex::Match<'_>| {
        let decoded = BASE64_STANDARD.decode(encoded.as_str()).unwrap_or_default();
        String::from_utf8_lossy(&decoded).contains("PRIVATE KEY")
    };
    if let Some(pattern) = ENCODED_PEM.for_text(&lower_case) {
        found.extend(pattern.find_iter(text).filter(is_private_key));
    }
    let mut places: Vec<_> = found.iter().map(regex::Match::range).collect();
    places.dedup();
    places
}

pub(super) fn is_manifest_of_secret(text: &str) -> bool {
    let is_manifest = text.contains("Secret") && text.contains("apiVersion");
    is_manifest && SECRET_MANIFEST.iter().all(|pattern| pattern.is_match(text))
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
    let is_after_a_placeholder = before.ends_with('>') && !after.starts_with('<');
    // In `?token= next`, the value is empty.
    let follows_an_empty_parameter = before
        .strip_suffix("= ")
        .and_then(|start| start.rsplit(char::is_whitespace).next())
        .is_some_and(|word| word.contains("://"));
    is_call || follows_an_empty_parameter || is_after_a_placeholder || is_prose || names_a_variable
}

/// Such as `args.password` or `db_password`, or the type in the declaration of one.
fn is_program_variable(value: &str) -> bool {
    let name = value.trim_end_matches([')', '}', ':']);
    let is_type = ["str", "string", "bytes", "int", "bool"].contains(&name.to_lowercase().as_str());
    is_type || name.contains(['.', '_']) && reads_as_words(name) && hints_at_a_credential(name)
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
            "'password' => 'hunter2hunter2',",
            "env:\n- name: DB_PASSWORD\n  value: hunter2hunter2\n",
            "password: >-\n  hunter2hunter2\n",
            "CREATE USER app WITH PASSWORD 'hunter2hunter2';",
            "curl -s -u app:hunter2hunter2 https://example.com",
            r#"{"key": "-----BEGIN PRIVATE KEY-----\nhunter2hunter2\n"}"#,
            "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\nhunter2hunter2\n",
            "port 6379\nrequirepass hunter2hunter2",
            "-----BEGIN EC PRIVATE KEY-----\nhunter2hunter2\n-----END EC PRIVATE KEY-----",
        ] {
            let found: Vec<_> = credentials_in(text).into_iter().map(|place| &text[place]).collect();
            assert_eq!(found, ["hunter2hunter2"], "{text}");
        }
    }

    #[test]
    fn each_shape_of_token_is_found_by_its_sign() {
        let token = "Xk7pQ2m9zLw4Xk7pQ2m9zLw4";
        let starts = "ghp_ gho_ ghs_ ghu_ github_pat_ glpat- xoxb- sk_live_ hooks.slack.com/services/";
        let mut texts: Vec<_> = starts.split(' ').map(|start| format!("{start}{token}")).collect();
        texts.extend(
            ["Bearer T", "Basic T", "https://T@host", r#""auth":"T""#, "eyJT.eyJT.T"].map(|it| it.replace('T', token)),
        );
        texts.push(format!("CREATE USER a IDENTIFIED BY '{token}'"));
        texts.push(BASE64_STANDARD.encode("-----BEGIN PRIVATE KEY-----"));
        for text in texts {
            assert_eq!(credentials_in(&text).len(), 1, "{text}");
        }
    }

    #[test]
    fn a_generated_credential_may_start_as_a_path_or_a_placeholder_does() {
        assert!(is_credential(
            "AWS_SECRET_ACCESS_KEY",
            "/abcdefghijkl/mnopqrstuvwxyz+ABCDEFGHIJK"
        ));
        assert!(is_credential("DB_PASSWORD", "%Xk7pQ2m9zLw4"));
        assert!(is_credential("DB_PASSWORD", "!Zq02_Summer24"));
        assert!(is_credential("DB_PASSWORD_PROD", "Xk7pQ2m9zLw4"));
        assert!(!is_credential("AUTH_CLIENT_ID", "Xk7pQ2m9zLw4"));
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
            "https://example.com/info?access_token= uid realm=/staff",
            "bypass: always",
            "client = Client(api_key=api_key, token=args.token)",
            "def login(password: str):",
            "token = jwt.encode(claims)",
            "password: the one that you were given",
            "password: ENC[AES256_GCM,data:c2FtcGxl,type:str]",
            "password: vault:secret/data/db#password",
            "secretKey: DB_PASSWORD_2",
            "GITHUB_TOKEN_SECRET_KEY=bot-token",
            "<the-secret-key>.crt",
            "TLS_SECRET=webhook-certificate",
            "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n",
        ] {
            assert!(credentials_in(text).is_empty(), "{text}");
        }
    }
}

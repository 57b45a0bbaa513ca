//! URLs as they may be shown.

/// A URL or a git source without what may be a credential: the login before its host, and its query.
pub fn without_login(text: &str) -> String {
    let without_query = |text: &'_ str| text.split('?').next().unwrap_or_default().to_owned();
    match text.split_once("://") {
        // A password may hold an `@` or a `?` too, so the login ends at the last `@`.
        Some((scheme, rest)) => format!("{scheme}://{}", without_query(rest.rsplit('@').next().unwrap_or(rest))),
        None => without_query(text),
    }
}

#[cfg(test)]
mod tests {
    use super::without_login;

    #[test]
    fn no_part_of_a_login_is_shown() {
        for login in ["", "token@", "user:hunter2@", "user:hun@ter2@", "user:hun?ter2@"] {
            let source = format!("git::https://{login}example.com/app.git?sshkey=hunter2");
            assert_eq!(without_login(&source), "git::https://example.com/app.git");
        }
    }
}

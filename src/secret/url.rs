//! URLs as they may be shown.

/// A URL or a git source without what may be a credential: the login before its host, and its query.
pub fn without_login(text: &str) -> String {
    let without_query = |text: &'_ str| text.split('?').next().unwrap_or_default().to_owned();
    let Some((scheme, rest)) = text.split_once("://") else {
        return without_query(text);
    };
    // A password may hold a `?` or an `@`, and so may a query. Only a query follows a path.
    let before_query = without_query(rest);
    let rest = if before_query.contains('/') {
        &before_query
    } else {
        rest
    };
    format!("{scheme}://{}", without_query(rest.rsplit('@').next().unwrap_or(rest)))
}

#[cfg(test)]
mod tests {
    use super::without_login;

    #[test]
    fn no_part_of_a_login_is_shown() {
        for login in ["", "token@", "user:hunter2@", "user:hun@ter2@"] {
            let source = format!("git::https://{login}example.com/app.git?user=a@b&sshkey=hunter2");
            assert_eq!(without_login(&source), "git::https://example.com/app.git");
        }
        assert_eq!(
            without_login("https://user:hun?ter2@example.com/a"),
            "https://example.com/a"
        );
    }
}

//! The one table of backends: which setting tells one state from another, and which settings are credentials.

/// PostgreSQL cuts a longer name, and Kubernetes refuses a longer label.
const LONGEST_NAME: usize = 63;
const STATE_ENDING: &str = ".tfstate";

#[derive(Debug, PartialEq)]
pub struct BackendKind {
    pub name: &'static str,
    /// The setting that tells one state from another.
    pub place: &'static str,
    /// What the backend takes where that setting is missing. `None` where it then fails.
    pub usual_place: Option<&'static str>,
    place_is: Place,
    /// The other settings that say where a state is, and that a block needs.
    pub needs: &'static [&'static str],
    /// Each with the environment variable that Terraform reads in its place.
    pub credentials: &'static [(&'static str, &'static str)],
}

/// What a place is, which decides where a root's name goes in it.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Path,
    Url,
    SqlName,
    /// It may not end in a number, as a root's name can.
    Label,
}

pub const BACKEND_KINDS: [BackendKind; 9] = [
    BackendKind {
        name: "s3",
        place: "key",
        usual_place: None,
        place_is: Place::Path,
        needs: &["bucket"],
        credentials: &[
            ("access_key", "AWS_ACCESS_KEY_ID"),
            ("secret_key", "AWS_SECRET_ACCESS_KEY"),
            ("token", "AWS_SESSION_TOKEN"),
            ("sse_customer_key", "AWS_SSE_CUSTOMER_KEY"),
        ],
    },
    BackendKind {
        name: "gcs",
        place: "prefix",
        usual_place: Some(""),
        place_is: Place::Path,
        needs: &["bucket"],
        credentials: &[
            ("credentials", "GOOGLE_BACKEND_CREDENTIALS"),
            ("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
            ("encryption_key", "GOOGLE_ENCRYPTION_KEY"),
        ],
    },
    BackendKind {
        name: "azurerm",
        place: "key",
        usual_place: None,
        place_is: Place::Path,
        needs: &["storage_account_name", "container_name"],
        credentials: &[
            ("access_key", "ARM_ACCESS_KEY"),
            ("sas_token", "ARM_SAS_TOKEN"),
            ("client_secret", "ARM_CLIENT_SECRET"),
            ("client_certificate", "ARM_CLIENT_CERTIFICATE"),
            ("client_certificate_password", "ARM_CLIENT_CERTIFICATE_PASSWORD"),
            ("oidc_token", "ARM_OIDC_TOKEN"),
            ("oidc_request_token", "ARM_OIDC_REQUEST_TOKEN"),
        ],
    },
    BackendKind {
        name: "pg",
        place: "schema_name",
        usual_place: Some("terraform_remote_state"),
        place_is: Place::SqlName,
        needs: &[],
        credentials: &[("conn_str", "PG_CONN_STR")],
    },
    BackendKind {
        name: "kubernetes",
        place: "secret_suffix",
        usual_place: None,
        place_is: Place::Label,
        needs: &[],
        credentials: &[
            ("token", "KUBE_TOKEN"),
            ("password", "KUBE_PASSWORD"),
            ("client_key", "KUBE_CLIENT_KEY_DATA"),
        ],
    },
    BackendKind {
        name: "http",
        place: "address",
        usual_place: None,
        place_is: Place::Url,
        needs: &[],
        credentials: &[
            ("username", "TF_HTTP_USERNAME"),
            ("password", "TF_HTTP_PASSWORD"),
            ("client_private_key_pem", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM"),
        ],
    },
    BackendKind {
        name: "consul",
        place: "path",
        usual_place: None,
        place_is: Place::Path,
        needs: &[],
        credentials: &[("access_token", "CONSUL_HTTP_TOKEN"), ("http_auth", "CONSUL_HTTP_AUTH")],
    },
    BackendKind {
        name: "oss",
        place: "key",
        usual_place: Some("terraform.tfstate"),
        place_is: Place::Path,
        needs: &["bucket"],
        credentials: &[
            ("access_key", "ALICLOUD_ACCESS_KEY"),
            ("secret_key", "ALICLOUD_SECRET_KEY"),
            ("security_token", "ALICLOUD_SECURITY_TOKEN"),
        ],
    },
    BackendKind {
        name: "cos",
        place: "key",
        usual_place: Some("terraform.tfstate"),
        place_is: Place::Path,
        needs: &["bucket"],
        credentials: &[
            ("secret_id", "TENCENTCLOUD_SECRET_ID"),
            ("secret_key", "TENCENTCLOUD_SECRET_KEY"),
            ("security_token", "TENCENTCLOUD_SECURITY_TOKEN"),
        ],
    },
];

impl BackendKind {
    pub fn named(name: &str) -> Option<&'static Self> {
        BACKEND_KINDS.iter().find(|kind| kind.name == name)
    }

    /// The settings that a new block must be given. The place is always one: a default could be someone else's state.
    pub fn required(&self) -> impl Iterator<Item = &'static str> {
        self.needs.iter().copied().chain([self.place])
    }

    /// The place of a root's own state, from that of the folder. The folder's top root has an empty name.
    pub fn place_of_root(&self, shared: &str, root: &str) -> String {
        if root.is_empty() {
            return shared.into();
        }
        let (start, end) = shared.split_at(self.joint(shared));
        let place = format!("{start}{}{end}", self.tag(root));
        match self.place_is {
            Place::Path if shared.is_empty() => root.into(),
            Place::Path | Place::Url => place,
            Place::SqlName | Place::Label => shortened(place),
        }
    }

    /// The folder's place, if a root's place was made from one.
    pub fn shared_place(&self, place: &str, root: &str) -> Option<String> {
        let (start, end) = place.split_at(self.joint(place));
        match self.place_is {
            _ if root.is_empty() => Some(place.into()),
            Place::Label => end.strip_prefix(&self.tag(root)).map(Into::into),
            _ => start.strip_suffix(&self.tag(root)).map(|start| format!("{start}{end}")),
        }
    }

    /// Where in a place the root's name goes.
    fn joint(&self, place: &str) -> usize {
        let path = match self.place_is {
            Place::Label => return 0,
            Place::Url => place.split(['?', '#']).next().unwrap_or(place),
            Place::Path | Place::SqlName => place,
        };
        path.trim_end_matches('/').trim_end_matches(STATE_ENDING).len()
    }

    fn tag(&self, root: &str) -> String {
        match self.place_is {
            Place::Path | Place::Url => format!("-{root}"),
            Place::SqlName => format!("_{}", root.replace('-', "_")),
            Place::Label => format!("{root}-"),
        }
    }
}

/// A name that is too long ends in a hash of the whole, so that two never become one.
fn shortened(name: String) -> String {
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let mut checksum = flate2::Crc::new();
    checksum.update(name.as_bytes());
    let ending = format!("x{:08x}", checksum.sum());
    name[..name.floor_char_boundary(LONGEST_NAME - ending.len())].to_owned() + &ending
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_root_gets_a_place_from_which_the_folders_can_be_read_back() {
        for (kind, shared, own) in [
            ("s3", "prod/k8s.tfstate", "prod/k8s-ns-team-1.tfstate"),
            ("azurerm", "prod", "prod-ns-team-1"),
            ("gcs", "prod/k8s/", "prod/k8s-ns-team-1/"),
            ("pg", "prod", "prod_ns_team_1"),
            ("kubernetes", "prod", "ns-team-1-prod"),
            ("http", "https://a/state/prod?x=1", "https://a/state/prod-ns-team-1?x=1"),
        ] {
            let kind = BackendKind::named(kind).expect("a kind");
            assert_eq!(kind.place_of_root(shared, "ns-team-1"), own);
            assert_eq!(kind.shared_place(own, "ns-team-1").as_deref(), Some(shared));
            assert_eq!(kind.shared_place(shared, "crds"), None);
        }
    }

    #[test]
    fn long_names_stay_apart_within_the_limit() {
        let kind = BackendKind::named("pg").expect("a kind");
        let [one, other] = ["a", "b"].map(|last| kind.place_of_root("prod", &("n".repeat(62) + last)));
        assert!(one != other && one.len() == LONGEST_NAME);
    }
}

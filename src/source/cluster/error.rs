//! Why a cluster could not be read, in one sentence with a next step.

use std::error::Error;
use std::io;
use std::time::Duration;

use serde_json::Value;

use crate::object::printable;

const LONGEST_QUOTE: usize = 300;

/// Holds only text that is fit for a terminal: no response body, no credential, no line of a kubeconfig.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ClusterError {
    #[error("there is no kubeconfig at {0}; name one with --kubeconfig or KUBECONFIG, or try --demo")]
    NoKubeconfig(String),
    #[error("the kubeconfig cannot be used ({0}); correct it, or name another with --kubeconfig")]
    BadKubeconfig(String),
    #[error("the kubeconfig has no current context; choose one with --context (it has {known})")]
    NoContext { known: String, contexts: Vec<String> },
    #[error("the kubeconfig has no context `{name}`; choose another with --context (it has {known})")]
    UnknownContext { name: String, known: String },
    #[error("cannot reach {server} ({reason}); check that the cluster is up, and your network, VPN or proxy")]
    Unreachable { server: String, reason: String },
    #[error("no secure connection to {server} could be made ({reason}); check the certificates in the kubeconfig")]
    Tls { server: String, reason: String },
    #[error("the login failed ({0}); log in to the cluster again, then retry")]
    LoginFailed(String),
    #[error("the cluster refused the credentials, which may have expired; log in to the cluster again, then retry")]
    LoginExpired,
    #[error("reading {what} is forbidden ({message}); ask for get and list rights, or choose a namespace with -n")]
    Forbidden { what: String, message: String },
    #[error("the cluster does not serve {what}; check whether its CRD or API was removed")]
    Gone { what: String },
    #[error("the list of {what} expired while it was read; try again, or choose a namespace with -n")]
    Expired { what: String },
    #[error("the cluster sent nothing of {what} for {after:?}; try again, or raise --request-timeout")]
    TimedOut { what: String, after: Duration },
    #[error("the cluster is too busy to serve {what}; try again later")]
    Throttled { what: String },
    #[error("the cluster rejected the request for {what} ({code}: {message}); check the selector and the flags")]
    Rejected { what: String, code: u16, message: String },
    #[error("the cluster failed to serve {what} ({code}: {message}); try again, or tell its administrator")]
    Server { what: String, code: u16, message: String },
    #[error("the answer for {what} cannot be read ({reason}); check that the kubeconfig names a Kubernetes API server")]
    Unreadable { what: String, reason: String },
}

impl ClusterError {
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Forbidden { .. })
    }

    /// Whether the kind itself is not served, as after the deletion of its CRD.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Gone { .. })
    }

    /// Whether opening the connection again, with a prompt, may help.
    pub fn needs_login(&self) -> bool {
        matches!(self, Self::LoginFailed(_) | Self::LoginExpired)
    }

    pub(super) fn bad_kubeconfig(problem: impl ToString) -> Self {
        Self::BadKubeconfig(quote(&problem.to_string()))
    }

    /// From an HTTP status and its body, of which only the message of a `Status` is ever quoted.
    pub(super) fn from_status(what: &str, code: u16, body: &Value) -> Self {
        let what = what.to_owned();
        let standard = http::StatusCode::from_u16(code)
            .ok()
            .and_then(|code| code.canonical_reason());
        let message = body["message"].as_str().filter(|_| body["kind"] == "Status");
        let message = quote(message.or(standard).unwrap_or("no reason given"));
        match code {
            401 => Self::LoginExpired,
            403 => Self::Forbidden { what, message },
            404 => Self::Gone { what },
            410 => Self::Expired { what },
            // With a cause appended, such as a dead conversion webhook, this is a failure and no throttling.
            429 if message.contains("storage is (re)initializing: ") => Self::Server { what, code, message },
            429 => Self::Throttled { what },
            400..500 => Self::Rejected { what, code, message },
            _ => Self::Server { what, code, message },
        }
    }

    /// Gives the place alone, because serde's own message quotes the value that it met.
    pub(super) fn from_json(what: &str, error: &serde_json::Error) -> Self {
        let reason = format!(
            "not the expected JSON at line {}, column {}",
            error.line(),
            error.column()
        );
        Self::Unreadable {
            what: what.into(),
            reason,
        }
    }

    pub(super) fn from_client(server: &str, error: &kube::Error) -> Self {
        let server = server.to_owned();
        let causes = || std::iter::successors(Some(error as &dyn Error), |error| cause_of(*error));
        let reason = causes()
            .last()
            .map(|cause| quote(&cause.to_string()))
            .unwrap_or_default();
        let provider_failed = causes().any(|cause| cause.is::<kube::client::AuthError>());
        // rustls reports every failed handshake, and nothing else does, as invalid data.
        let handshake_failed = causes()
            .filter_map(|cause| cause.downcast_ref::<io::Error>())
            .any(|cause| cause.kind() == io::ErrorKind::InvalidData);
        match error {
            // Its message would hold whatever the provider's command printed.
            kube::Error::Auth(kube::client::AuthError::AuthExecRun { cmd, .. }) => {
                Self::LoginFailed(quote(&format!("{cmd} failed")))
            }
            _ if provider_failed => Self::LoginFailed(reason),
            kube::Error::ProxyProtocolUnsupported { .. } => {
                Self::BadKubeconfig("its proxy is not http, https or socks5".into())
            }
            kube::Error::InferKubeconfig(_) | kube::Error::HttpError(_) => Self::BadKubeconfig(reason),
            _ if handshake_failed || matches!(error, kube::Error::RustlsTls(_)) => Self::Tls {
                server,
                reason: tls_cause(reason),
            },
            _ => Self::Unreachable { server, reason },
        }
    }
}

/// Names two things that kubectl takes and rustls does not, whose own words for them would help nobody.
fn tls_cause(reason: String) -> String {
    const SIGNS_OF_P521: [&str; 3] = [
        "failed to parse private key",
        "UnsupportedSignatureAlgorithm",
        "HandshakeFailure",
    ];
    if reason.contains("CaUsedAsEndEntity") {
        "the server's certificate is its own authority, which kubectl takes and Landfall cannot; give the server a \
         certificate that an authority has signed, or connect through `kubectl proxy`"
            .into()
    } else if SIGNS_OF_P521.iter().any(|sign| reason.contains(sign)) {
        format!(
            "{reason}; a P-521 key is the usual cause, since Landfall takes only RSA, P-256, P-384 and Ed25519; use \
             such a key, or connect through `kubectl proxy`"
        )
    } else {
        reason
    }
}

/// `source` of an I/O error skips the error that it wraps.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &dyn Error),
        None => error.source(),
    }
}

/// Someone else's words, cut to one short and printable line.
pub(super) fn quote(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default().trim_end_matches('.');
    let line = line.split(" (os error").next().unwrap_or(line);
    match line.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{}…", printable(&line[..end])),
        None => printable(line).into_owned(),
    }
}

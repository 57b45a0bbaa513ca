//! Which values must not be committed or shown, and masking them in any text.

mod credentials;
mod release_secrets;
mod safe_text;
mod search;
mod sensitive;
mod url;
mod words;

pub use credentials::{CredentialSearch, Suspect, names_a_credential};
pub use safe_text::SafeText;
pub use sensitive::{MASK, SensitiveValues};
pub use url::without_login;

//! Settings: defaults, the config file and flags, merged into one value.

mod file;
mod settings;

pub use file::Config;
pub use settings::{Layout, Overrides, SecretMode, Settings};

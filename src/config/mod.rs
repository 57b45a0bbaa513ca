//! Settings: defaults, the config file and flags, merged into one value.

mod settings;

pub use settings::{Layout, Overrides, SecretMode, Settings};

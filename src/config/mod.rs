//! Settings: defaults, the config file and flags, merged into one value.

mod actions;
mod file;
mod keys;
mod settings;
mod spelt;
mod theme;
mod tools;

#[cfg(feature = "internals")]
pub use actions::Binding;
pub use actions::{Action, BINDINGS, KeyScope};
pub use file::Config;
pub use keys::{Key, Keymap};
pub use settings::{LabelStyle, Layout, Overrides, SecretMode, Settings};
pub use theme::{Role, Theme};
pub use tools::{ListKind, Meaning, Tool, ToolMark, Tools};

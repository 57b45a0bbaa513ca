//! Landfall brings a live Kubernetes cluster under Terraform or OpenTofu.
//!
//! It is a program, and [`main`] is all that the library offers. `docs/architecture.md` has a map of the modules.

mod cli;
mod compare;
mod config;
mod convert;
mod export;
mod finding;
mod hcl;
mod helm;
mod module;
mod object;
mod provider;
mod schema;
mod select;
mod sides;
mod source;
mod terraform;
mod tui;
mod upgrade;
mod workspace;

pub use cli::main;

/// For Landfall's own tests and benchmarks. It changes without notice.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($module:ident)*) => {$(
            pub mod $module {
                pub use crate::$module::*;
            }
        )*};
    }
    expose!(cli compare config convert export finding hcl helm module object provider schema select source tui upgrade workspace);
}

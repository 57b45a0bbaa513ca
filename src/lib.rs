//! Landfall brings a live Kubernetes cluster under Terraform or OpenTofu.
//!
//! It is a program, and [`main`] is all that the library offers. `docs/architecture.md` has a map of the modules.

mod adopt;
mod cli;
mod compare;
mod config;
mod convert;
mod diagnostic;
mod export;
mod files;
mod handover;
mod hcl;
mod helm;
mod module;
mod object;
mod ownership;
mod provider;
mod schema;
mod secret;
mod select;
mod sides;
mod source;
mod status;
mod terraform;
mod tui;
mod upgrade;
mod verify;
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
    expose!(cli compare config convert diagnostic export hcl helm module object ownership provider schema select source tui upgrade workspace);
}

//! What the integration tests share: real tools, a real control plane, and fake services on loopback.

mod behaviour;
mod control_plane;
mod docs;
pub mod fake_api;
mod imports;
pub mod keys;
mod launchers;
mod pool;
mod program;
mod proxy;
mod reading;
mod terraform;
mod tools;

pub use behaviour::{Snapshot, assert_behave_equally, behaviours, pod_spec};
pub use control_plane::ControlPlane;
pub use docs::assert_page_ends_with;
pub use imports::{Imports, imports_in};
pub use program::{
    LANDFALL, Run, assert_is_private, cases, convert, copy_of, edit, files_in, landfall, reported, write_chart,
};
pub use proxy::Proxy;
pub use reading::{connection, events_until, kind, kubeconfig, names};
pub use terraform::forget_bookkeeping;
pub use tools::{Tools, has_program, isolated, project_file, say_skipped, succeeded};

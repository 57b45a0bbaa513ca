//! What the integration tests share: real tools, a real control plane, and fake services on loopback.

mod control_plane;
pub mod fake_api;
mod proxy;
mod reading;
mod tools;

pub use control_plane::ControlPlane;
pub use proxy::Proxy;
pub use reading::{connection, events_until, kind, kubeconfig, names};
pub use tools::{Tools, isolated, project_file, succeeded};

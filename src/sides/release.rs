//! What a `helm_release` says of its release, and how the installed one departs from that.

use serde_json::{Value, json};

use crate::compare::{Comparison, UNKNOWN};
use crate::helm::values_of_resource;
use crate::object::{Object, ObjectId, Release, VALUES, Writer, text_of};

#[derive(Clone)]
pub struct ReleaseDescription {
    pub id: ObjectId,
    /// Merged into one map. `None` where only Helm or the apply could tell. They hold passwords.
    pub values: Option<Value>,
    /// The chart's version, unless any will do.
    pub version: Option<String>,
    /// The revision that Terraform saw last.
    pub revision: Option<u64>,
    /// In seconds since 1970. It tells one installation from another.
    pub first_deployed: Option<i64>,
    pub attributes: Value,
}

impl ReleaseDescription {
    pub(super) fn of(attributes: &Value) -> Result<Self, &'static str> {
        let (name, namespace) = (text_of(&attributes["name"]), text_of(&attributes["namespace"]));
        if name.is_empty() || [name, namespace].contains(&UNKNOWN) {
            return Err("only the apply will tell which release it is");
        }
        // A list of one in the Helm provider's version 2, and an object from 3.
        let metadata = attributes["metadata"].get(0).unwrap_or(&attributes["metadata"]);
        let exact = |version: &&str| {
            version.trim_start_matches('v').starts_with(char::is_numeric) && !version.contains(['x', '*', ' '])
        };
        let version = attributes["version"]
            .as_str()
            .filter(exact)
            .or(metadata["version"].as_str());
        Ok(Self {
            id: ObjectId::release(if namespace.is_empty() { "default" } else { namespace }, name),
            values: values_of_resource(attributes),
            version: version.map(Into::into),
            revision: metadata["revision"].as_u64(),
            first_deployed: metadata["first_deployed"].as_i64().filter(|second| *second > 0),
            attributes: attributes.clone(),
        })
    }

    /// The fields of the object that stands for the installed release, as they would be without its drift.
    /// `None` where it has a revision that Terraform did not make, and its values cannot be told.
    pub fn as_applied(&self, installed: &Object) -> Option<Value> {
        let release = installed.release()?;
        let mut body = Self::comparable(installed);
        body["status"] = "deployed".into();
        let by_terraform = installed
            .managers
            .iter()
            .any(|manager| manager.writer() == Writer::Terraform);
        let is_last_seen = self.revision == Some(release.revision);
        // Terraform made this very revision, so whatever differs lies in how its values were merged.
        if is_last_seen && by_terraform {
            return Some(body);
        }
        if let Some(version) = self.version.as_ref().filter(|version| !is_version_of(version, release)) {
            body["chart"]["version"] = version.as_str().into();
        }
        body[VALUES] = self.values.clone()?;
        Some(body)
    }

    /// What can drift of the object that stands for a release.
    pub fn comparable(installed: &Object) -> Value {
        let body = &installed.body;
        json!({"chart": body["chart"], "status": body["status"], VALUES: body[VALUES]})
    }

    /// Whether this revision has the chart's version and the values that the resource gives.
    pub fn describes(&self, release: &Release) -> bool {
        let has_values = |values: &Value| {
            Comparison::of_chart_values()
                .differences(values, &release.values)
                .is_empty()
        };
        let has_version = self
            .version
            .as_ref()
            .is_none_or(|version| is_version_of(version, release));
        has_version && self.values.as_ref().is_some_and(has_values)
    }
}

fn is_version_of(version: &str, release: &Release) -> bool {
    version.trim_start_matches('v') == release.chart.version().trim_start_matches('v')
}

//! What an apply would do otherwise than its plan says.

use super::{Code, Diagnostic, Level, Remedy};
use crate::object::{FieldPath, some_of};

impl Diagnostic {
    pub fn trouble(code: Code, advice: impl Into<String>) -> Self {
        Self::of_apply(code, Vec::new(), advice.into())
    }

    /// `None` where there are no fields.
    pub fn trouble_about(code: Code, fields: Vec<FieldPath>, advice: impl Into<String>) -> Option<Self> {
        (!fields.is_empty()).then(|| Self::of_apply(code, fields, advice.into()))
    }

    fn of_apply(code: Code, fields: Vec<FieldPath>, advice: String) -> Self {
        let names = some_of(fields.iter().map(ToString::to_string).collect());
        Self {
            fields,
            remedy: Some(Remedy::Advice(advice)),
            ..code.says(what_happens(code, &names).unwrap_or_default())
        }
    }

    /// Whether it keeps `verify` from passing.
    pub fn is_fault(&self) -> bool {
        self.level != Level::Note
    }
}

/// `None` for a code that is no trouble's.
fn what_happens(code: Code, fields: &str) -> Option<String> {
    Some(match code {
        Code::DeletionIgnored => format!("deleting {fields} would not take"),
        Code::ApplyFails => {
            format!("the apply would fail, since the object has {fields} and the HCL has not")
        }
        Code::UnplannedDefault => {
            format!("the apply would take effect, but then fail on the server's value for {fields}")
        }
        Code::Inherited => format!("{fields} would be taken over from the item that stood there before"),
        Code::LeftBehind => format!("{fields} has left the HCL, and is still in the object"),
        Code::Rewritten => format!("admission would rewrite {fields}"),
        Code::Restarts => "its pods would restart".into(),
        Code::Refused => "the server would refuse it".into(),
        Code::NotAdopted if fields.is_empty() => "the state lacks the release as it is installed".into(),
        Code::NotAdopted => "the state has yet to hold it without its values".into(),
        Code::NotAdoptable => "it is installed already, so the apply would fail".into(),
        Code::Upgrades => "that is a full upgrade".into(),
        Code::ChartHidden => "a local path with the chart's name wins over its repository".into(),
        Code::DeletesHidden => format!("the update would delete {fields}, which the provider hides"),
        Code::NotAsked => "the server could not be asked".into(),
        Code::NotYet => "the server cannot be asked yet".into(),
        Code::Unchecked => "the object could not be read, so only the plan was judged".into(),
        Code::OtherTool => "another tool can undo an apply".into(),
        Code::ToolNotAsked => "another tool may still keep it".into(),
        Code::Undoes if fields.is_empty() => "that would undo its deletion".into(),
        Code::Undoes => format!("that would undo the change of {fields} in the cluster"),
        Code::DeletesObjects => "the upgrade would delete some of its objects".into(),
        Code::ChartEdited => "the edit of its chart would not be applied".into(),
        Code::NotCompared => "what would become of its objects was not compared".into(),
        Code::NotForeseen => "its block is not at hand, so the provider's own troubles were not looked for".into(),
        Code::SecondHolder => "another resource holds the same object, and either can destroy it".into(),
        Code::NoValues => "its values are not supplied, so the apply would fail".into(),
        Code::SameValues => "the values for the new revision are those that the cluster has".into(),
        Code::NotSent => {
            format!("the cluster does not have the folder's {fields}, and no apply would send it")
        }
        Code::Empties => "the provider empties a Secret whose block loses its revision".into(),
        Code::StoresValues => "its values would stay in the state".into(),
        _ => return None,
    })
}

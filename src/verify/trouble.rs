//! What an apply would do otherwise than its plan says, and what to do about it.

use serde::Serialize;

use crate::object::{FieldPath, some_of};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Trouble {
    pub code: TroubleCode,
    pub fields: Vec<FieldPath>,
    pub remedy: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TroubleCode {
    DeletionIgnored,
    ApplyFails,
    UnplannedDefault,
    Inherited,
    LeftBehind,
    Rewritten,
    Restarts,
    Refused,
    /// `landfall adopt` is still due for a release or a write-only Secret.
    NotAdopted,
    NotAdoptable,
    Upgrades,
    ChartHidden,
    DeletesHidden,
    /// The server was to be asked, and could not be.
    NotAsked,
    /// The server cannot judge it before other things are applied.
    NotYet,
    /// The object could not be read.
    Unchecked,
    /// Argo CD, Flux or Helm still lists the object.
    OtherTool,
    /// The object has a tool's mark, and the tool's list could not be read.
    ToolNotAsked,
    /// The apply would put back what someone has changed in the cluster.
    Undoes,
    /// A local chart was edited, which no plan sees.
    ChartEdited,
    /// What would become of its objects cannot be told.
    NotCompared,
    /// A write-only Secret would be sent, and its variable has no value.
    NoValues,
    /// Its revision is raised, and its values are the ones that the cluster has.
    SameValues,
    /// Its values are not the cluster's, and its revision is the state's.
    NotSent,
    /// Its block has lost the revision.
    Empties,
    /// An import would bring its values into the state.
    StoresValues,
}

impl Trouble {
    pub fn new(code: TroubleCode, remedy: impl Into<String>) -> Self {
        Self {
            code,
            fields: Vec::new(),
            remedy: remedy.into(),
        }
    }

    /// `None` where there are no fields.
    pub fn about(code: TroubleCode, fields: Vec<FieldPath>, remedy: impl Into<String>) -> Option<Self> {
        (!fields.is_empty()).then(|| Self {
            fields,
            ..Self::new(code, remedy)
        })
    }

    pub fn is_fault(&self) -> bool {
        self.code != TroubleCode::NotYet
    }

    pub fn describe(&self) -> String {
        let fields = some_of(self.fields.iter().map(ToString::to_string).collect());
        let what = match self.code {
            TroubleCode::DeletionIgnored => format!("deleting {fields} would not take"),
            TroubleCode::ApplyFails => {
                format!("the apply would fail, since the object has {fields} and the HCL has not")
            }
            TroubleCode::UnplannedDefault => {
                format!("the apply would take effect, but then fail on the server's value for {fields}")
            }
            TroubleCode::Inherited => format!("{fields} would be taken over from the item that stood there before"),
            TroubleCode::LeftBehind => format!("{fields} has left the HCL, and is still in the object"),
            TroubleCode::Rewritten => format!("admission would rewrite {fields}"),
            TroubleCode::Restarts => "its pods would restart".into(),
            TroubleCode::Refused => "the server would refuse it".into(),
            TroubleCode::NotAdopted if self.fields.is_empty() => {
                "the state lacks the release as it is installed".into()
            }
            TroubleCode::NotAdopted => "the state has yet to hold it without its values".into(),
            TroubleCode::NotAdoptable => "it is installed already, so the apply would fail".into(),
            TroubleCode::Upgrades => "that is a full upgrade".into(),
            TroubleCode::ChartHidden => "a local path with the chart's name wins over its repository".into(),
            TroubleCode::DeletesHidden => format!("the update would delete {fields}, which the provider hides"),
            TroubleCode::NotAsked => "the server could not be asked".into(),
            TroubleCode::NotYet => "the server cannot be asked yet".into(),
            TroubleCode::Unchecked => "the object could not be read, so only the plan was judged".into(),
            TroubleCode::OtherTool => "another tool can undo an apply".into(),
            TroubleCode::ToolNotAsked => "another tool may still keep it".into(),
            TroubleCode::Undoes if self.fields.is_empty() => "that would undo its deletion".into(),
            TroubleCode::Undoes => format!("that would undo the change of {fields} in the cluster"),
            TroubleCode::ChartEdited => "the edit of its chart would not be applied".into(),
            TroubleCode::NotCompared => "what would become of its objects was not compared".into(),
            TroubleCode::NoValues => "its values are not supplied, so the apply would fail".into(),
            TroubleCode::SameValues => "the values for the new revision are those that the cluster has".into(),
            TroubleCode::NotSent => {
                format!("the cluster does not have the folder's {fields}, and no apply would send it")
            }
            TroubleCode::Empties => "the provider empties a Secret whose block loses its revision".into(),
            TroubleCode::StoresValues => "its values would stay in the state".into(),
        };
        format!("{what}; {}", self.remedy)
    }
}

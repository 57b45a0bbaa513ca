//! What goes into `update`, and what comes out of it.

use std::collections::HashMap;
use std::sync::Arc;

use crossterm::event::MouseEvent;

use super::jobs::{
    Assessments, Count, Detail, Diff, DraftJob, Drafted, Folder, FoundMarks, JobContext, Listing, Opening, Overview,
    Question, Receipt, Review, ReviewEntry, ReviewScope, Row, Showing, Shown, Sieve, Store, Survey, Topic, Work,
};
use crate::config::{Key, Tools};
use crate::diagnostic::Decisions;
use crate::object::{Object, ObjectId};
use crate::ownership::Owners;
use crate::provider::Form;
use crate::schema::Kind;
use crate::source::{Cluster, ClusterError, Connection, Source};
use crate::status::{Checklist, CommandLine};
use crate::verify::{Verification, Verified};

#[derive(Clone, Copy)]
pub enum Input {
    Key(Key),
    Mouse(MouseEvent),
}

pub enum Message {
    /// Together, so that a key that fails can stop those behind it.
    Inputs(Vec<Input>),
    Resized(u16, u16),
    /// Keys have waited long enough for the user to be told.
    Waited,
    LoginNeeded(Connection),
    Connected(Result<Source, ClusterError>),
    Discovered(Result<Arc<Store>, ClusterError>),
    /// The server has begun or ceased to answer.
    Probed {
        answers: bool,
    },
    Counted(Vec<(Kind, Result<Count, ClusterError>)>),
    Namespaces(Vec<String>),
    Listed(Listing),
    /// Objects of a kind with marks have changed or left.
    Touched(Vec<Arc<ObjectId>>),
    FoundOwners(Box<Owners>),
    Sifted(Shown),
    Assessed(Assessments),
    Detailed(Result<Detail, String>),
    Surveyed(Survey),
    Opened(Result<(Arc<Folder>, Work), String>),
    FoundMarks(Result<FoundMarks, String>),
    Reformed(Result<(Decisions, Form), String>),
    /// The content of the view that asked for it.
    Filled(Result<Content, String>),
    EntryDiffed(Diff),
    Drafted(Result<Drafted, String>),
    Saved(Result<Receipt, String>),
    /// What the making of the checklist is busy with.
    Checking(String),
    Checked(Result<Arc<Checklist>, String>),
    /// What a step has done, or why it has failed.
    StepEnded(Result<String, String>),
}

pub enum Content {
    Diff(Diff),
    Question(Option<Box<Question>>),
    Review(Arc<Review>),
    Overview(Overview),
}

pub struct Verdicts {
    pub by_object: HashMap<ObjectId, Verified>,
    pub faults: Vec<String>,
    /// The releases that only wait for `landfall adopt`. They are not among the faults.
    pub to_adopt: usize,
}

pub enum Effect {
    /// Replaces the task that runs in the same slot, if any.
    Run(Task),
    /// Ends every task that reads the cluster.
    Disconnect,
    Terminal(TerminalRequest),
}

/// What only the owner of the terminal can do.
pub enum TerminalRequest {
    /// Connect with the screen put away, since a plugin may prompt.
    LogIn(Connection),
    Copy(Arc<str>),
    /// Run the command of the step with this title, with the screen put away.
    Run(String, CommandLine),
    Quit,
}

pub enum Task {
    Wait,
    /// Without a prompt: a login that may need one is handed on to the terminal.
    Connect(Connection),
    Discover {
        source: Source,
        tools: Tools,
        after_pause: bool,
    },
    /// Asks the server again and again whether it is there.
    Probe(Cluster),
    Count(Arc<Store>, Option<String>),
    ListNamespaces(Arc<Store>),
    Watch(Arc<Store>, Kind, Option<String>),
    Guard(Arc<Store>, Kind, Option<String>),
    ListMembers(Arc<Store>, Arc<ObjectId>),
    FindOwners(Arc<Store>, Arc<Folder>),
    Sift(Listing, Arc<Owners>, Sieve),
    Assess(JobContext, Vec<Arc<Row>>),
    Detail(JobContext, Arc<Row>, Showing),
    Survey(JobContext),
    Open(Box<Opening>),
    FindNamespace(JobContext, String),
    FindUnmanaged(JobContext, Option<String>),
    FindNeeds(Arc<Store>, Arc<Owners>, Arc<ObjectId>),
    FindKept(JobContext, Arc<Object>, String),
    NextForm(JobContext, Arc<ObjectId>),
    Compare(JobContext, Arc<ObjectId>, bool),
    Question(JobContext, Arc<Survey>, Topic),
    Review(JobContext, ReviewScope),
    Overview(JobContext, Option<String>),
    DiffEntry(Arc<ReviewEntry>, bool),
    Draft(Box<DraftJob>),
    Save(Arc<Review>, Connection),
    Drift(JobContext, Option<Connection>),
    Plan {
        folder: Arc<Folder>,
        connection: Connection,
        asks_server: bool,
    },
    Status {
        folder: Arc<Folder>,
        /// `None` for files and for the sample.
        connection: Option<Connection>,
        /// `None` where the screen has not reached it.
        cluster: Option<Cluster>,
        /// Whether to run `init` first, where that chooses no state.
        may_init: bool,
    },
    /// With the states that the user has said yes to.
    Adopt(Arc<Folder>, Connection, Vec<String>),
}

/// One task at a time runs in each, and the newest wins.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Slot {
    Wait,
    Link,
    Probe,
    Count,
    Namespaces,
    Watch,
    Guard(Kind),
    Owners,
    Sift,
    Assess,
    Detail,
    Survey,
    Folder,
    Edit,
    View,
    ReviewEntry,
    Draft,
    Save,
    Status,
}

impl Task {
    pub fn slot(&self) -> Slot {
        match self {
            Self::Wait => Slot::Wait,
            Self::Connect(_) | Self::Discover { .. } => Slot::Link,
            Self::Probe(_) => Slot::Probe,
            Self::Count(..) => Slot::Count,
            Self::ListNamespaces(_) => Slot::Namespaces,
            Self::Watch(..) | Self::ListMembers(..) => Slot::Watch,
            Self::Guard(_, kind, _) => Slot::Guard(kind.clone()),
            Self::FindOwners(..) => Slot::Owners,
            Self::Sift(..) => Slot::Sift,
            Self::Assess(..) => Slot::Assess,
            Self::Detail(..) => Slot::Detail,
            Self::Survey(_) => Slot::Survey,
            Self::Open(_) => Slot::Folder,
            Self::FindNamespace(..)
            | Self::FindUnmanaged(..)
            | Self::FindNeeds(..)
            | Self::FindKept(..)
            | Self::NextForm(..) => Slot::Edit,
            Self::Compare(..) | Self::Question(..) | Self::Review(..) | Self::Overview(..) => Slot::View,
            Self::Drift(..) | Self::Plan { .. } => Slot::View,
            Self::DiffEntry(..) => Slot::ReviewEntry,
            Self::Draft(_) => Slot::Draft,
            Self::Save(..) | Self::Adopt(..) => Slot::Save,
            Self::Status { .. } => Slot::Status,
        }
    }
}

impl Slot {
    pub fn outlives_a_connection(&self) -> bool {
        matches!(
            self,
            Self::Wait | Self::Folder | Self::Draft | Self::Save | Self::Status
        )
    }
}

impl Verdicts {
    pub fn of(plan: &Verification) -> Self {
        let mut verified = plan.resources.clone();
        // Of an object that is held in parts, the row shows the last verdict.
        verified.sort_by_key(|entry| entry.fails(false));
        let (to_adopt, others): (Vec<_>, Vec<_>) = verified.iter().cloned().partition(Verified::awaits_adoption);
        let faults = others.iter().filter(|entry| entry.fails(false)).map(Verified::describe);
        let by_object = verified
            .into_iter()
            .filter_map(|entry| Some((entry.object.clone()?, entry)));
        Self {
            faults: faults.chain(plan.remarks()).collect(),
            to_adopt: to_adopt.len(),
            by_object: by_object.collect(),
        }
    }
}

impl Content {
    /// How many lines it has for the cursor to be on.
    pub fn choices(&self) -> usize {
        match self {
            Self::Diff(_) => 0,
            Self::Question(question) => question.as_ref().map_or(0, |question| question.answers.len()),
            Self::Review(review) => review.entries.len(),
            Self::Overview(overview) => overview.parts.len(),
        }
    }
}

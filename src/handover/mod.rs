//! Making Terraform the only owner of what it has adopted. Landfall only writes the script that does it.

mod adopted;
mod dissolve;
mod patch;
mod script;

pub use patch::Holder;

use std::collections::{BTreeMap, HashMap};

use crate::config::Tools;
use crate::diagnostic::{Code, Diagnostic, Level};
use crate::export::{ExportError, Gathered, Progress, check_cluster, gather_objects};
use crate::object::{MANIFEST_MANAGER, Object, counted, some_of, text_of};
use crate::ownership::{Held, Holdings};
use crate::provider::Form;
use crate::select::marks_left_behind;
use crate::source::{Cluster, Connection, Source};
use crate::terraform::{Address, NoState, Terraform};
use crate::workspace::Workspace;
use adopted::{Adopted, about_keepers, about_unasked_tools, about_unknown_sharers, releases_of};
use patch::patch;

/// What one state holds.
type State = HashMap<Address, Held>;

pub struct Handover {
    pub script: String,
    pub warnings: Vec<Diagnostic>,
    pub summary: String,
    /// What the script does, in a few words.
    pub brief: String,
    /// Each thing that it patches or deletes, a sentence each.
    pub actions: Vec<String>,
    /// Whether it skips objects that no apply has taken yet.
    pub awaits_an_apply: bool,
    /// Whether every state and every object could be read, and no other tool keeps one.
    pub is_whole: bool,
}

/// `also` names further field managers whose claims are to go. `opened` spares a second login.
pub async fn hand_over(
    workspace: &Workspace,
    terraform: &Terraform,
    (connection, opened): (&Connection, Option<Cluster>),
    tools: &Tools,
    also: &[String],
    progress: Progress<'_>,
) -> Result<Handover, ExportError> {
    let record = &workspace.record;
    if !record.exists() {
        return Err(ExportError::NoExport(workspace.folder.clone()));
    }
    let cluster = match opened {
        Some(cluster) => cluster,
        None => connection.open().await?,
    };
    let mut script = script::Script::new(cluster.target(), connection);
    let source = Source::Cluster(cluster);
    check_cluster(record, &source).await?;
    let mut warnings = Vec::new();
    let states = read_states(workspace, terraform, &mut warnings).await;
    let discovery = source.kinds().await?;
    let objects = record
        .resources
        .keys()
        .chain(record.modules.keys())
        .filter(|id| !id.is_release())
        .cloned();
    let gathered = gather_objects(&source, &discovery, objects.collect(), progress).await?;
    for unread in &gathered.unreadable {
        warnings.push(Code::NotRead.says(format!("could not read {}: {}", unread.what, unread.error)));
    }

    let warnings_before = warnings.len();
    let mut adopted = adopted_objects(workspace, &gathered, &states, tools, &mut warnings);
    let (awaits_an_apply, mut actions) = (warnings.len() > warnings_before, Vec::new());
    let mut dissolved = Vec::new();
    for id in releases_of(&adopted).iter().filter(|id| workspace.claim(id).is_none()) {
        let name = format!("{}/{}", id.namespace, id.name);
        match dissolve::check(id, &adopted, &source, &discovery, &gathered.facts.neighbours, tools).await {
            Ok(record) => {
                record.release().inspect(|release| script.delete_records(release));
                adopted.iter_mut().for_each(|adopted| adopted.leave_release(id));
                actions.push(format!("It deletes Helm's records of {name}."));
                dissolved.push(name);
            }
            Err(why) => warnings.push(Code::NotHandedOver.says(format!("Helm's records of {name} stay, since {why}"))),
        }
    }
    let (free, kept): (Vec<_>, Vec<_>) = adopted.iter().partition(|adopted| adopted.keeper().is_none());
    for Adopted { object, holder, .. } in &free {
        if let Some(patch) = patch(object, *holder, tools, also) {
            script.add(&gathered.kind_of(object), object, &patch);
            actions.push(format!("It patches the field managers of {}.", object.id));
        }
    }
    warnings.extend(about_keepers(&kept).into_iter().map(|said| Code::OtherTool.says(said)));
    let skipped = about_unasked_tools(&free)
        .into_iter()
        .chain(about_unknown_sharers(&free, tools, also));
    warnings.extend(skipped.map(|said| Code::NotHandedOver.says(said)));

    let has_marks = |it: &&Adopted<'_>| !marks_left_behind(it.object, tools, gathered.tool_lists()).is_empty();
    let leaves_marks = !dissolved.is_empty() || script.object_count() > 0 && free.iter().any(has_marks);
    let mut brief = format!("{} to patch", counted(script.object_count(), "object"));
    if !dissolved.is_empty() {
        brief += &format!(
            ", and Helm's records of {} to delete",
            counted(dissolved.len(), "release")
        );
    }
    let mut summary = summary(script.object_count(), dissolved);
    if leaves_marks {
        summary.push_str(" After the script, export again and apply, which removes the other tool's marks.");
    }
    Ok(Handover {
        summary,
        brief,
        actions,
        awaits_an_apply,
        script: script.finish(),
        is_whole: warnings.iter().all(|warning| warning.level < Level::Inexact),
        warnings,
    })
}

/// The objects that an apply has taken. The others are named in a warning.
fn adopted_objects<'a>(
    workspace: &Workspace,
    gathered: &'a Gathered,
    states: &BTreeMap<String, State>,
    tools: &Tools,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Adopted<'a>> {
    let (mut adopted, mut waiting) = (Vec::new(), Vec::new());
    for object in &gathered.objects {
        let mut addresses = workspace.addresses(&object.id);
        addresses.extend(workspace.module_claim(&object.id).map(|claim| claim.address));
        if addresses.is_empty() {
            warnings.push(Code::NotHandedOver.says(format!(
                "skipped {}, since no resource of its module stands for it any more",
                object.id
            )));
            continue;
        }
        let root = workspace.record.root_of(&object.id);
        let state = states.get(&root);
        if addresses.iter().all(|address| is_applied(object, address, state)) {
            adopted.push(Adopted::new(object, &root, &addresses, tools, gathered.tool_lists()));
        } else {
            waiting.push(object.id.to_string());
        }
    }
    if !waiting.is_empty() {
        warnings.push(Code::NotHandedOver.says(format!(
            "skipped, as no apply is known to have taken them: {}; run this again after one",
            some_of(waiting)
        )));
    }
    adopted
}

/// `dissolved` names the releases whose records the script deletes.
fn summary(object_count: usize, dissolved: Vec<String>) -> String {
    let objects = counted(object_count, "object");
    match (object_count, dissolved.is_empty()) {
        (0, true) => "There is nothing to hand over.".into(),
        (_, true) => format!("The script hands over {objects}. Nothing changes until it runs."),
        (_, false) => format!(
            "The script hands over {objects}, and deletes Helm's records of {}. Nothing changes until it runs.",
            some_of(dissolved)
        ),
    }
}

/// The state of each root that can be read.
async fn read_states(
    workspace: &Workspace,
    terraform: &Terraform,
    warnings: &mut Vec<Diagnostic>,
) -> BTreeMap<String, State> {
    let mut states = BTreeMap::new();
    for root in workspace.record.root_order() {
        let folder = workspace.folder.join(&root);
        match terraform.state(&folder).await {
            Ok(Err(NoState::BackendNotInitialised)) => warnings.push(Code::UnreadState.says(format!(
                "cannot read the state in {}; run `{} init` there",
                folder.display(),
                terraform.name(&folder)
            ))),
            Ok(Err(_)) => drop(states.insert(root, State::new())),
            Ok(Ok(file)) => match Holdings::of_file(&file) {
                Ok(holdings) => drop(states.insert(root, holdings.by_address())),
                Err(fault) => {
                    warnings.push(Code::UnreadState.says(format!("the state of {} {fault}", folder.display())))
                }
            },
            Err(error) => warnings.push(Code::UnreadState.says(error.to_string())),
        }
    }
    states
}

/// Without a state, only a field manager that nothing but Terraform uses can tell.
fn is_applied(object: &Object, address: &Address, state: Option<&State>) -> bool {
    let is_claimed_by = |name: &str| {
        object
            .managers
            .iter()
            .any(|manager| manager.applied && manager.name == name)
    };
    // It may hold an earlier object of the same name.
    let is_this_one = |held: &Held| {
        held.uid
            .as_ref()
            .is_none_or(|uid| uid == text_of(&object.metadata()["uid"]))
    };
    let is_in = |state: &State| state.get(address).is_some_and(is_this_one);
    match address.part() {
        Some(part) => state.map_or_else(|| is_claimed_by(part.manager()), is_in),
        // An import alone puts a manifest in the state, and claims nothing.
        None if address.form() == Some(Form::Manifest) => is_claimed_by(MANIFEST_MANAGER) && state.is_none_or(is_in),
        None => state.is_some_and(is_in),
    }
}

//! Making Terraform the only owner of what it has adopted. Landfall only writes the script that does it.

mod dissolve;
mod patch;
mod script;

use std::collections::{BTreeMap, BTreeSet};

use super::facts::check_cluster;
use super::gather::gather_objects;
use super::{ExportError, Progress};
use crate::config::Tools;
use crate::convert::Address;
use crate::finding::Form;
use crate::object::{MANIFEST_MANAGER, Manager, Object, Writer, counted, some_of, text_of};
use crate::source::{Connection, Source};
use crate::terraform::{NoState, State, Terraform};
use crate::workspace::Workspace;
pub(super) use patch::Holder;
use patch::patch;

pub struct Handover {
    pub script: String,
    pub warnings: Vec<String>,
    pub summary: String,
    /// Whether every state and every object could be read.
    pub is_whole: bool,
}

/// `also` names further field managers whose claims are to go.
pub async fn hand_over(
    workspace: &Workspace,
    terraform: &Terraform,
    connection: &Connection,
    tools: &Tools,
    also: &[String],
    progress: Progress<'_>,
) -> Result<Handover, ExportError> {
    let record = &workspace.record;
    if !record.exists() {
        return Err(ExportError::NoExport(workspace.folder.clone()));
    }
    let cluster = connection.open().await?;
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
        warnings.push(format!("could not read {}: {}", unread.what, unread.error));
    }

    let is_whole = warnings.is_empty();

    let mut adopted = BTreeSet::new();
    let (mut waiting, mut sharers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for object in &gathered.objects {
        let mut addresses = workspace.addresses(&object.id);
        addresses.extend(workspace.module_claim(&object.id).map(|claim| claim.address));
        if addresses.is_empty() {
            continue;
        }
        let state = states.get(&record.root_of(&object.id));
        let holder = Holder::of(&addresses);
        if !addresses.iter().all(|address| is_applied(object, address, state)) {
            waiting.push(object.id.to_string());
            continue;
        }
        adopted.insert(&object.id);
        if let Some(patch) = patch(object, holder, also) {
            script.add(&gathered.kind_of(object), object, &patch);
        }
        for name in unknown_sharers(object, holder, also) {
            sharers.entry(name).or_default().push(object.id.to_string());
        }
    }
    if !waiting.is_empty() {
        warnings.push(format!(
            "skipped, as no apply is known to have taken them: {}; run this again after one",
            some_of(waiting)
        ));
    }
    warnings.extend(sharers.into_iter().map(|(name, objects)| {
        let objects = some_of(objects);
        format!(
            "{name} keeps its claims on {objects}, since it may be a controller; if it is not, add --manager {name}"
        )
    }));
    let mut dissolved = Vec::new();
    let releases: BTreeSet<_> = gathered
        .objects
        .iter()
        .filter_map(|object| object.parent_release())
        .collect();
    for id in releases.iter().filter(|id| workspace.claim(id).is_none()) {
        let name = format!("{}/{}", id.namespace, id.name);
        let stay = |why: String| format!("Helm's records of {name} stay, since {why}");
        match source.release(id).await {
            Ok(None) => {}
            Ok(Some(object)) => match dissolve::check(&object, &adopted, &source, &discovery, tools).await {
                Ok(release) => {
                    script.delete_records(release);
                    dissolved.push(name);
                }
                Err(why) => warnings.push(stay(why)),
            },
            Err(error) => warnings.push(stay(error.to_string())),
        }
    }
    Ok(Handover {
        summary: summary(script.object_count(), dissolved),
        script: script.finish(),
        warnings,
        is_whole,
    })
}

/// `dissolved` names the releases whose records the script deletes.
fn summary(object_count: usize, dissolved: Vec<String>) -> String {
    let objects = counted(object_count, "object");
    match (object_count, dissolved.is_empty()) {
        (0, true) => "There is nothing to hand over.".into(),
        (_, true) => format!("The script hands over {objects}. Landfall has changed nothing."),
        (_, false) => format!(
            "The script hands over {objects}, and deletes Helm's records of {}. Landfall has changed nothing.",
            some_of(dissolved)
        ),
    }
}

/// The state of each root that can be read.
async fn read_states(
    workspace: &Workspace,
    terraform: &Terraform,
    warnings: &mut Vec<String>,
) -> BTreeMap<String, State> {
    let mut states = BTreeMap::new();
    for root in workspace.record.root_order() {
        let folder = workspace.folder.join(&root);
        match terraform.state(&folder).await {
            Ok(Err(NoState::BackendNotInitialised)) => warnings.push(format!(
                "cannot read the state in {}; run `{} init` there",
                folder.display(),
                terraform.name(&folder)
            )),
            Ok(state) => drop(states.insert(root, state.as_ref().map(State::of).unwrap_or_default())),
            Err(error) => warnings.push(error.to_string()),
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
    let is_in = |state: &State| state.holds(address, text_of(&object.metadata()["uid"]));
    match address.part() {
        Some(part) => state.map_or_else(|| is_claimed_by(part.manager()), is_in),
        // An import alone puts a manifest in the state, and claims nothing.
        None if address.form() == Some(Form::Manifest) => is_claimed_by(MANIFEST_MANAGER) && state.is_none_or(is_in),
        None => state.is_some_and(is_in),
    }
}

/// Managers that Landfall cannot place, and that would keep a field which is deleted from the HCL.
fn unknown_sharers<'a>(object: &'a Object, holder: Holder, also: &[String]) -> BTreeSet<&'a str> {
    if !matches!(holder, Holder::Manifest | Holder::Kubectl) {
        return BTreeSet::new();
    }
    let is_unplaced = |manager: &&Manager| {
        manager.subresource.is_empty()
            && matches!(Writer::of(&manager.name), Writer::Unknown | Writer::Person)
            && !manager.is_replaced_by_terraform()
            && !also.contains(&manager.name)
    };
    let unplaced = object.managers.iter().filter(is_unplaced);
    unplaced.map(|manager| manager.name.as_str()).collect()
}

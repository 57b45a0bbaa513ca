//! Judging the plan of a `helm_release` against the release that is installed.

use serde_json::Value;

use super::judge::{Judge, attributes_that_change};
use super::planned::{Planned, Rendering};
use super::verdict::Verified;
use crate::compare::{UNKNOWN, same_values};
use crate::diagnostic::{Code, Diagnostic};
use crate::export::{Found, Live};
use crate::files::folder_word;
use crate::helm::{PlannedRelease, values_of_resource};
use crate::object::{FieldPath, Object, Release, VALUES, some_of, text_of};
use crate::sides::{Author, Description, Drift, LiveObject, ReleaseDescription, predict};
use crate::terraform::{Action, ResourceChange};
use crate::workspace::Workspace;

/// How the state stands to a release that is installed.
pub enum Seeding {
    /// The HCL describes it, and the state lacks it or describes an older revision.
    Due,
    /// The state lacks it, and cannot be given it. With the reason, and what to do.
    Impossible(String),
    /// The state has it, and any change in the plan is someone's edit.
    Done,
}

/// A state that said otherwise than the cluster would swallow an edit, so only what is installed is ever seeded.
pub fn seeding(workspace: &Workspace, change: &ResourceChange, object: &Object) -> Seeding {
    let described = check_it_describes(change, object);
    // An export may follow the chart to another place. A person who changes that means to upgrade.
    let is_exported = |attribute: &str| match attribute {
        "chart" | "repository" => !workspace.is_edited(&object.id, &change.address),
        _ => matches!(attribute, "version" | "values" | "set" | "set_sensitive"),
    };
    match (change.action, described) {
        (Action::Create, Ok(())) => Seeding::Due,
        (Action::Create, Err(why)) => Seeding::Impossible(why),
        (Action::Update, Ok(())) if edited_attributes(change).iter().all(|it| is_exported(it.as_str())) => Seeding::Due,
        _ => Seeding::Done,
    }
}

fn check_it_describes(change: &ResourceChange, object: &Object) -> Result<(), String> {
    let release = match object.record.as_deref() {
        Some(Ok(release)) => release,
        Some(Err(fault)) => return Err(format!("Helm's record of it {fault}; see `helm history`")),
        None => return Err("Helm's record of it was not read; try again".into()),
    };
    let (planned, installed) = (text_of(&change.after["version"]), release.chart.version());
    if !release.is_deployed() {
        Err(format!(
            "its latest revision is {}; finish it or roll it back",
            release.status
        ))
    } else if change.after["name"] != *release.id.name || change.after["namespace"] != *release.id.namespace {
        Err("its block names another release; restore the name and the namespace".into())
    } else if planned.trim_start_matches('v') != installed.trim_start_matches('v') {
        Err(format!(
            "its block has version {planned}, and {installed} is installed; export again, or undo the edit"
        ))
    } else if !values_of_resource(&change.after).is_some_and(|values| same_values(&values, &release.values)) {
        Err("its block does not give the values that are installed; export again, or undo the edit".into())
    } else if change.seed.is_none() {
        Err("only a block of the root module, without for_each or count, can be adopted; move it there first".into())
    } else {
        Ok(())
    }
}

/// A change of any attribute is an upgrade, even of one that only says how long to wait.
fn edited_attributes(change: &ResourceChange) -> Vec<FieldPath> {
    let is_computed =
        |name: &str| matches!(name, "id" | "metadata" | "manifest" | "resources") && change.after[name] == UNKNOWN;
    let mut names = attributes_that_change(change);
    names.retain(|name| !is_computed(name.as_str()));
    names
}

/// The fields in which the cluster has moved, each with who moved it.
type Moved = Vec<(FieldPath, Option<Author>)>;

impl Judge<'_> {
    pub fn judge_release(&self, planned: &Planned<'_>, verified: &mut Verified) {
        let (change, found) = (planned.change, self.found(planned));
        verified.fields = edited_attributes(change);
        verified
            .troubles
            .extend(self.trouble_of_upgrade(planned, found.object().map(|it| &**it)));
        verified.troubles.extend(self.trouble_of_chart(planned));
        if verified.awaits_adoption() {
            return;
        }
        if let Found::NotRead(why) = &found
            && (planned.is_recorded || change.action != Action::Keep)
        {
            verified.troubles.push(Diagnostic::trouble(Code::Unchecked, why));
        }
        let mut moved = found
            .object()
            .map(|object| moved_values(planned, object))
            .unwrap_or_default();
        if change.action == Action::Keep {
            verified.drift_left.extend(moved.drain(..).map(|(field, _)| field));
        }
        let installed = found.object().and_then(|object| object.release());
        match (&planned.rendering, &self.live) {
            (Rendering::Objects(rendered), Ok(live)) => {
                moved.extend(self.judge_members(planned, live, installed, rendered, verified))
            }
            (_, Ok(live)) if change.action == Action::Destroy => {
                drop(self.judge_members(planned, live, installed, &[], verified))
            }
            _ if change.action != Action::Keep => self.show_values(planned, verified),
            _ => {}
        }
        verified.troubles.extend(self.undoing(planned, moved));
    }

    fn trouble_of_upgrade(&self, planned: &Planned<'_>, installed: Option<&Object>) -> Option<Diagnostic> {
        let change = planned.change;
        let adopt = || {
            format!(
                "run `landfall adopt {}` before you apply",
                folder_word(&self.workspace.folder)
            )
        };
        match installed
            .filter(|_| planned.is_recorded)
            .map(|object| seeding(self.workspace, change, object))
        {
            Some(Seeding::Due) => Some(Diagnostic::trouble(Code::NotAdopted, adopt())),
            Some(Seeding::Impossible(why)) => Some(Diagnostic::trouble(Code::NotAdoptable, why)),
            _ if change.only_respells_a_release() => Some(Diagnostic::trouble(Code::NotAdopted, adopt())),
            _ if change.action == Action::Update && !edited_attributes(change).is_empty() => {
                Some(Diagnostic::trouble(Code::Upgrades, "it runs the chart's hooks"))
            }
            _ => None,
        }
    }

    fn trouble_of_chart(&self, planned: &Planned<'_>) -> Option<Diagnostic> {
        let (after, root) = (&planned.change.after, self.root_path());
        let (chart, repository) = (text_of(&after["chart"]), text_of(&after["repository"]));
        let is_in_index = repository.contains("://") && !repository.starts_with("oci://");
        match &planned.rendering {
            _ if is_in_index && root.join(chart).exists() => Some(Diagnostic::trouble(
                Code::ChartHidden,
                format!("rename {}", root.join(chart).display()),
            )),
            Rendering::EditedChart(places) if PlannedRelease::local_chart(&root, after).is_some() => {
                let folder = root
                    .join(repository)
                    .join(chart)
                    .components()
                    .collect::<std::path::PathBuf>();
                let remedy = format!(
                    "{} renders {places} otherwise, so raise the version in its Chart.yaml and in the block",
                    folder.display()
                );
                Some(Diagnostic::trouble(Code::ChartEdited, remedy))
            }
            Rendering::Failed(why) => Some(Diagnostic::trouble(Code::NotCompared, self.masked(planned.change, why))),
            _ => None,
        }
    }

    /// Adds each object that the new rendering creates, changes or deletes. Gives the drift that this undoes.
    fn judge_members(
        &self,
        planned: &Planned<'_>,
        live: &Live,
        installed: Option<&Release>,
        rendered: &[Object],
        verified: &mut Verified,
    ) -> Moved {
        let (change, mut moved) = (planned.change, Moved::new());
        let last = installed
            .map(|it| live.describe_rendering(&it.members, &it.namespace))
            .unwrap_or_default();
        let next = live.describe_rendering(rendered, planned.id.as_ref().map_or("", |id| &id.namespace));
        let leaving = last.iter().filter(|old| !next.iter().any(|new| new.id == old.id));
        let mut deleted = Vec::new();
        for (member, stays) in next.iter().map(|it| (it, true)).chain(leaving.map(|it| (it, false))) {
            let (id, old) = (&member.id, last.iter().find(|old| old.id == member.id));
            let (sides, fields) = match live.get(id, &member.api_version) {
                Found::NotRead(why) => {
                    verified.troubles.push(Diagnostic::trouble(
                        Code::NotCompared,
                        format!("{id} could not be read: {why}"),
                    ));
                    continue;
                }
                Found::Absent if stays => ([Value::Null, member.fields.clone()], Vec::new()),
                Found::Absent => continue,
                Found::Present(object) if stays => {
                    let (after, fields) = upgrade_of(&LiveObject::new(&object, &live.facts), old, member, &mut moved);
                    if fields.is_empty() {
                        continue;
                    }
                    ([object.body.clone(), after], fields)
                }
                Found::Present(object) if object.annotation("helm.sh/resource-policy") == Some("keep") => continue,
                Found::Present(object) => {
                    deleted.push(id.to_string());
                    ([object.body.clone(), Value::Null], Vec::new())
                }
            };
            verified
                .changes
                .push(self.changed(change, id, [&sides[0], &sides[1]], fields));
        }
        if change.action == Action::Update && !deleted.is_empty() {
            let advice = format!("make sure that nothing needs {}", some_of(deleted));
            verified
                .troubles
                .push(Diagnostic::trouble(Code::DeletesObjects, advice));
        }
        moved
    }

    /// Where no rendering can be had, the values are all there is to show.
    fn show_values(&self, planned: &Planned<'_>, verified: &mut Verified) {
        let values = |side: Option<&ReleaseDescription>| match side {
            Some(release) => serde_json::json!({VALUES: release.values.clone().unwrap_or(UNKNOWN.into())}),
            None => Value::Null,
        };
        let [before, after] = [planned.before.release(), planned.after.release()].map(values);
        if let Some(id) = planned.id.as_ref().filter(|_| before != after) {
            verified
                .changes
                .push(self.changed(planned.change, id, [&before, &after], Vec::new()));
        }
    }
}

/// The object after an upgrade, and the fields that change. Adds those of them that had drifted to `moved`.
fn upgrade_of(
    live: &LiveObject<'_>,
    last: Option<&Description>,
    next: &Description,
    moved: &mut Moved,
) -> (Value, Vec<FieldPath>) {
    let prediction = predict(live, last, next, false);
    let drift = last.map(|last| Drift::of(last, live, &|_| false)).unwrap_or_default();
    let drifted = drift.fields.into_iter().chain(drift.overwritten);
    let undone = drifted.filter(|it| prediction.fields.iter().any(|field| it.overlaps(field)));
    moved.extend(undone.map(|it| (it.field, it.author)));
    (prediction.body, prediction.fields)
}

/// What someone's upgrade or rollback has changed, and the code does not have.
fn moved_values(planned: &Planned<'_>, installed: &Object) -> Moved {
    let fields_against = |side: Option<&ReleaseDescription>| {
        let as_applied = side.and_then(|release| release.as_applied(installed));
        as_applied
            .map(|body| ReleaseDescription::drifted_fields(&body, installed))
            .unwrap_or_default()
    };
    let unmet = fields_against(planned.after.release());
    let mut drifted = fields_against(planned.applied.release());
    drifted.retain(|it| it.field.as_str() != "status" && unmet.iter().any(|other| other.field == it.field));
    drifted.into_iter().map(|it| (it.field, it.author)).collect()
}

//! Having Helm render the releases of a plan, and reading the objects that they have now.

use std::collections::BTreeSet;
use std::path::Path;

use futures::{StreamExt, stream};

use super::judge::Judge;
use super::planned::{Planned, Rendering};
use super::release::{Seeding, seeding};
use crate::diagnostic::ChartSource;
use crate::helm::{Chart, Helm, PlannedRelease, Proof, is_as_recorded, places_of, prove};
use crate::object::{Object, Release, items, spelling, text_of};
use crate::secret::CredentialSearch;
use crate::sides::ReleaseDescription;
use crate::source::Source;
use crate::terraform::Action;

/// Each runs a `helm` of its own.
const AT_ONCE: usize = 4;
const NO_HELM: &str = "helm is not on the PATH";

impl Judge<'_> {
    /// Also learns the sensitive values of all that the plan would write.
    pub async fn render_releases(&mut self, planned: &mut [Planned<'_>]) {
        let renderings: Vec<_> = planned.iter().map(|planned| self.rendering_of(planned)).collect();
        let renderings: Vec<_> = stream::iter(renderings).buffered(AT_ONCE).collect().await;
        let mut members = Vec::new();
        for (planned, rendering) in planned.iter_mut().zip(renderings) {
            let found = self.found(planned);
            let installed = found.object().and_then(|object| object.release());
            let rendered = if let Rendering::Objects(objects) = &rendering {
                &objects[..]
            } else {
                &[]
            };
            if let (Ok(live), Some(id)) = (&self.live, &planned.id) {
                members.extend(live.describe_rendering(rendered, &id.namespace));
                members.extend(
                    installed
                        .iter()
                        .flat_map(|it| live.describe_rendering(&it.members, &it.namespace)),
                );
            }
            rendered.iter().for_each(|object| self.sensitive.learn(object));
            self.learn_values_of(planned);
            planned.rendering = rendering;
        }
        if let Ok(live) = &mut self.live {
            live.read_described(&members).await;
            self.sensitive.extend(&live.facts.sensitive);
        }
    }

    fn learn_values_of(&mut self, planned: &Planned<'_>) {
        for side in [&planned.before, &planned.after] {
            let secret = side
                .description()
                .filter(|it| it.id.is_secret())
                .and_then(|it| it.as_object());
            secret.iter().for_each(|secret| self.sensitive.learn(secret));
            let Some(ReleaseDescription { values, attributes, .. }) = side.release() else {
                continue;
            };
            for setting in items(&attributes["set_sensitive"]) {
                self.sensitive.learn_credential(text_of(&setting["value"]));
            }
            for (field, values) in values
                .iter()
                .flat_map(|values| CredentialSearch::widely(values).into_iter().map(move |it| (it, values)))
            {
                self.sensitive
                    .learn_credential(&field.get(values).map(spelling).unwrap_or_default());
            }
        }
    }

    async fn rendering_of(&self, planned: &Planned<'_>) -> Rendering {
        let (change, found) = (planned.change, self.found(planned));
        let (Some(after), Ok(live)) = (planned.after.release(), &self.live) else {
            return Rendering::NotNeeded;
        };
        let helm = match &live.source {
            Source::Cluster(cluster) => Helm::find(cluster, &live.discovery).await,
            Source::Memory(_) => None,
        };
        let root = self.root_path();
        let installed = found.object().and_then(|object| object.release());
        if change.action == Action::Keep {
            let edited = PlannedRelease::local_chart(&root, &after.attributes).zip(installed);
            // After someone else's upgrade, the chart is not all that differs.
            return match edited.filter(|(folder, release)| {
                after.revision == Some(release.revision) && !is_as_recorded(folder, release)
            }) {
                Some((folder, release)) => edit_of_chart(helm, &folder, release).await,
                None => Rendering::NotNeeded,
            };
        }
        let awaits_adoption = |object: &std::sync::Arc<Object>| {
            planned.is_recorded && !matches!(seeding(self.workspace, change, object), Seeding::Done)
        };
        if found.object().is_some_and(awaits_adoption) || change.only_respells_a_release() {
            return Rendering::NotNeeded;
        }
        let (Some(helm), Some(values)) = (helm, &after.values) else {
            let why = if after.values.is_some() {
                NO_HELM
            } else {
                "only the apply will know all of its values"
            };
            return Rendering::Failed(why.into());
        };
        let release = PlannedRelease {
            id: &after.id,
            attributes: &after.attributes,
            values,
            root: &root,
        };
        let installed = installed.filter(|_| change.action == Action::Update);
        helm.render_planned(&release, installed)
            .await
            .map_or_else(Rendering::Failed, Rendering::Objects)
    }
}

/// The files differ from Helm's record, or are not all in it. Only a rendering tells whether that matters.
async fn edit_of_chart(helm: Option<Helm>, folder: &Path, release: &Release) -> Rendering {
    let Some(helm) = helm else {
        return Rendering::Failed(format!("its chart may have been edited, and {NO_HELM}"));
    };
    let chart = Chart::at(ChartSource::Path(folder.display().to_string()), release);
    match prove(&helm, release, &chart, folder, &mut BTreeSet::new()).await {
        Proof::Done { differences, .. } if differences.is_empty() => Rendering::NotNeeded,
        Proof::Done { differences, .. } => Rendering::EditedChart(places_of(&differences)),
        Proof::NotTried(why) => Rendering::Failed(why.into()),
        Proof::NoChart(said) | Proof::NoLogin(said) | Proof::Failed(said) => Rendering::Failed(said),
    }
}

//! Proving by Helm's dry run that a chart and a release's values give the manifest that is installed.

use std::collections::BTreeSet;
use std::path::Path;

use super::chart::Chart;
use super::difference::{Difference, between};
use super::integers::{is_large, whole_numbers};
use super::program::{Helm, Mode};
use super::set::set_name;
use super::version::doubt_of;
use crate::object::{FieldPath, Object, Release};

/// Each trial is a dry run, so no more numbers than this are tried one by one.
const MOST_TRIALS: usize = 16;

pub enum Proof {
    /// With the reason.
    NotTried(&'static str),
    /// The chart could not be fetched. With Helm's words.
    NoChart(String),
    /// The chart's host asks for a login that Helm does not have. With Helm's words.
    NoLogin(String),
    /// The dry run failed. With Helm's words.
    Failed(String),
    Done {
        /// What an upgrade would change although chart and values stay. Empty if the proof holds.
        differences: Vec<Difference>,
        /// What each upgrade makes anew.
        regenerated: Vec<Difference>,
        /// What an upgrade keeps only because the chart looks it up in the cluster.
        looked_up: Vec<Difference>,
        /// Checksums of values that the chart generated, which the first upgrade takes anew.
        checksums: Vec<Difference>,
        /// Why the provider, or an install on an empty cluster, may render otherwise than the dry run did.
        doubt: Option<String>,
        /// Those in the `crds/` folders of its subcharts too.
        crds: Vec<Object>,
    },
}

type Integers = BTreeSet<FieldPath>;

/// Corrects `integers` where another choice of them renders better. `folder` is the output folder.
pub async fn prove(helm: &Helm, release: &Release, chart: &Chart, folder: &Path, integers: &mut Integers) -> Proof {
    let scratch = match tempfile::tempdir() {
        Ok(scratch) => scratch,
        Err(error) => return Proof::Failed(format!("there is no temporary folder ({})", error.kind())),
    };
    let chart = match helm.fetch(release, chart, folder, scratch.path()).await {
        Ok(path) => path,
        Err(said) if asks_for_login(&said) => return Proof::NoLogin(said),
        Err(said) => return Proof::NoChart(said),
    };
    let trials = Trials {
        helm,
        release,
        chart: &chart,
        numbers: whole_numbers(release),
    };
    trials.run(integers).await.unwrap_or_else(Proof::Failed)
}

fn asks_for_login(said: &str) -> bool {
    let said = said.to_lowercase();
    let signs = [
        "unauthorized",
        "credential not found",
        "no basic auth",
        "denied",
        "403 forbidden",
    ];
    signs.iter().any(|sign| said.contains(sign)) && !said.contains("permission denied")
}

struct Trials<'a> {
    helm: &'a Helm,
    release: &'a Release,
    chart: &'a Path,
    numbers: Vec<(FieldPath, i64)>,
}

impl Trials<'_> {
    async fn run(&self, integers: &mut Integers) -> Result<Proof, String> {
        let all: Integers = self.numbers.iter().map(|(field, _)| field.clone()).collect();
        let guess = integers.clone();
        let first = match self.render(integers).await {
            // A template may fail on a float.
            Err(said) if all != guess => {
                let rendered = self.render(&all).await.map_err(|_| said)?;
                integers.clone_from(&all);
                rendered
            }
            rendered => rendered?,
        };
        let mut differences = between(&self.release.members, &first);
        // What differs between two runs is random, and says nothing against the chart.
        let mut regenerated = Vec::new();
        if !differences.is_empty() {
            regenerated = between(&first, &self.render(integers).await?);
            differences = without(differences, &regenerated);
        }
        if !differences.is_empty() && *integers != all {
            let trial = self.differences(&all, &regenerated).await;
            if let Some(fewer) = trial.filter(|trial| trial.len() < differences.len()) {
                (*integers, differences) = (all, fewer);
            }
        }
        for (field, number) in self.numbers.iter().take(MOST_TRIALS) {
            // One that only came with all the others goes back to the file, unless it is needed.
            let is_spare = integers.contains(field) && !guess.contains(field);
            if !is_spare && (differences.is_empty() || !is_large(*number)) {
                continue;
            }
            let toggled = &*integers ^ &Integers::from([field.clone()]);
            let is_better = |trial: &Vec<_>| match is_spare {
                true => trial.len() <= differences.len(),
                false => trial.len() < differences.len(),
            };
            if let Some(trial) = self.differences(&toggled, &regenerated).await.filter(is_better) {
                (*integers, differences) = (toggled, trial);
            }
        }
        let (on_empty_cluster, failed_install) = match self.secrets_of_an_install(integers).await {
            Ok(secrets) => (secrets, None),
            Err(said) => (
                Vec::new(),
                Some(format!("Helm cannot render it for an empty cluster ({said})")),
            ),
        };
        let looked_up = without(without(on_empty_cluster, &regenerated), &differences);
        // A template that hashes a Secret renders it a second time, and so with another random value than was stored.
        let generates_values = !looked_up.is_empty() || !regenerated.is_empty();
        let is_checksum = |difference: &Difference| generates_values && difference.is_checksum();
        let (checksums, differences) = differences.into_iter().partition(is_checksum);
        let version = self.helm.version(self.chart.parent().unwrap_or(self.chart)).await?;
        let has_subcharts = self.release.chart.metadata.contains_key("dependencies");
        Ok(Proof::Done {
            crds: if has_subcharts {
                self.helm.crds(self.chart).await?
            } else {
                Vec::new()
            },
            doubt: doubt_of(&version, self.release).or(failed_install),
            checksums,
            differences,
            regenerated,
            looked_up,
        })
    }

    async fn render(&self, integers: &Integers) -> Result<Vec<Object>, String> {
        self.helm
            .render_again(Mode::Upgrade, self.release, self.chart, &self.settings(integers))
            .await
    }

    /// `None` where the dry run fails.
    async fn differences(&self, integers: &Integers, regenerated: &[Difference]) -> Option<Vec<Difference>> {
        let rendered = self.render(integers).await.ok()?;
        Some(without(between(&self.release.members, &rendered), regenerated))
    }

    /// The values of Secrets that would be others on an empty cluster.
    async fn secrets_of_an_install(&self, integers: &Integers) -> Result<Vec<Difference>, String> {
        if !self.release.members.iter().any(|member| member.id.is_secret()) {
            return Ok(Vec::new());
        }
        let rendered = self
            .helm
            .render_again(Mode::Install, self.release, self.chart, &self.settings(integers))
            .await?;
        let mut differences = between(&self.release.members, &rendered);
        differences.retain(|difference| difference.object.is_secret() && !difference.field.is_root());
        Ok(differences)
    }

    fn settings(&self, integers: &Integers) -> Vec<String> {
        let chosen = self.numbers.iter().filter(|(field, _)| integers.contains(field));
        chosen
            .map(|(field, number)| format!("{}={number}", set_name(field)))
            .collect()
    }
}

fn without(mut differences: Vec<Difference>, known: &[Difference]) -> Vec<Difference> {
    differences.retain(|difference| !known.iter().any(|known| known.has_place_of(difference)));
    differences
}

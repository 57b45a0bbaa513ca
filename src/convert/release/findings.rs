//! What stands against adopting a release, and what its next upgrade would do.

use std::sync::LazyLock;

use regex::Regex;

use super::values::Values;
use super::{CHART_FIELD, value_at};
use crate::config::Meaning;
use crate::convert::Context;
use crate::diagnostic::{Choice, Code, Diagnostic, Level, Remedy};
use crate::helm::{Chart, Difference, Drift, Proof, Study, as_diff, places_of};
use crate::object::{Hook, Object, ObjectId, Release, counted, some_of, spelling};
use crate::secret::SensitiveValues;
use crate::select::owner_of;

/// The functions of a template that give another result each time.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{[^}]*\b(rand[A-Z]|gen(CA|Private|SelfSigned|Signed)|uuidv4|htpasswd|bcrypt|now\b)").unwrap()
});

pub(super) fn of(object: &Object, context: &Context<'_>, values: &Values) -> Vec<Diagnostic> {
    let study = context.facts.study(&object.id);
    let (release, study) = match fit_to_adopt(object, study) {
        Ok(fit) => fit,
        Err(why) => return vec![leaving_out(Code::ReleaseUnfit, &why).offering([Choice::Skip])],
    };
    let sensitive = &context.facts.sensitive;
    let mut findings = Vec::from_iter(other_owner(object, context));
    match &study.chart {
        Ok(chart) => findings.extend(about_the_chart(release, chart, &study.proof, context)),
        Err(why) => findings.push(no_chart(release, why)),
    }
    if !findings.iter().any(|finding| finding.level == Level::Inexact) {
        findings.extend(about_the_proof(release, &study.proof, sensitive));
    }
    findings.extend(hooks(release));
    findings.extend(about_drift(&study.drift, sensitive));
    findings.extend(values.findings.iter().cloned());
    findings.extend(printed_credentials(release, values, sensitive));
    // Helm's own words may quote a value.
    findings
        .iter_mut()
        .for_each(|finding| finding.message = sensitive.mask(&finding.message).into_owned());
    findings
}

fn fit_to_adopt<'a>(object: &'a Object, study: Option<&'a Study>) -> Result<(&'a Release, &'a Study), String> {
    let ObjectId { namespace, name, .. } = &object.id;
    if let Some(Err(fault)) = object.record.as_deref() {
        let revision = spelling(&object.body["revision"]);
        return Err(format!(
            "Helm's record of revision {revision} {fault}; see `helm history {name} -n {namespace}`"
        ));
    }
    let (release, study) = object.release().zip(study).ok_or("Helm's record was not read")?;
    if !release.is_deployed() {
        let status = &release.status;
        return Err(format!(
            "its latest revision is {status}, and only a deployed one can be adopted; finish it or roll it back"
        ));
    }
    if release.namespace != *namespace {
        let own = &release.namespace;
        return Err(format!(
            "it is installed in {own} and recorded in {namespace}, which the provider cannot follow"
        ));
    }
    if !study.held_members.is_empty() {
        let held = some_of(study.held_members.clone());
        return Err(format!(
            "it would be a second owner, since {held}; make Terraform forget those first"
        ));
    }
    Ok((release, study))
}

fn leaving_out(code: Code, why: &str) -> Diagnostic {
    Diagnostic::new(
        code,
        Level::Inexact,
        None,
        format!("the release cannot be exported: {why}"),
    )
}

fn to_accept(code: Code, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(code, Level::Choice, None, message).offering([Choice::Accept, Choice::Skip])
}

fn with_diff(finding: Diagnostic, differences: &[Difference], sensitive: &SensitiveValues) -> Diagnostic {
    Diagnostic {
        diff: Some(as_diff(differences, &|value| sensitive.mask_value(value))),
        ..finding
    }
}

fn other_owner(object: &Object, context: &Context<'_>) -> Option<Diagnostic> {
    let facts = context.facts;
    // After an upgrade, the folder's own provider has left its mark.
    let other_state = || owner_of(object, &facts.tools, Meaning::Terraform).filter(|_| context.earlier.is_none());
    let owner = facts.deployer_of(object).or_else(other_state)?;
    let message = format!(
        "it is {}, which would undo what this folder does. {}",
        owner.because(),
        owner.handover()
    );
    Some(Diagnostic::new(Code::Managed, Level::Choice, None, message).offering([Choice::Skip, Choice::Accept]))
}

fn no_chart(release: &Release, why: &str) -> Diagnostic {
    let (chart, ObjectId { namespace, name, .. }) = (&release.chart, &release.id);
    let why = format!("its chart, {} {}, cannot be had: {why}", chart.name(), chart.version());
    Diagnostic {
        remedy: Some(Remedy::ExactWith(format!("--chart {namespace}/{name}=SOURCE"))),
        ..leaving_out(Code::ChartMissing, &why).offering([Choice::NameChart, Choice::Skip])
    }
}

fn no_login(chart: &Chart, said: &str) -> Diagnostic {
    let source = chart.source.to_string();
    let host = source.split('/').nth(2).unwrap_or_default();
    let command = match source.starts_with("oci://") {
        true => format!("helm registry login {host}"),
        false => "helm repo add --username".into(),
    };
    let message =
        format!("{host} asks for a login, and Helm has none that it takes ({said}); run `{command}`, and export again");
    Diagnostic::new(Code::ChartLogin, Level::Inexact, None, message).offering([
        Choice::NameChart,
        Choice::Skip,
        Choice::Accept,
    ])
}

fn about_the_chart(release: &Release, chart: &Chart, proof: &Proof, context: &Context<'_>) -> Option<Diagnostic> {
    let (sensitive, is_new) = (&context.facts.sensitive, context.earlier.is_none());
    if let Some((name, _)) = chart.files.iter().find(|(_, text)| sensitive.is_in(text)) {
        return Some(no_chart(
            release,
            &format!("a copy from Helm's record would commit a secret value in {name}"),
        ));
    }
    let is_values_file = |name: &str| !name.contains('/') && name != "Chart.yaml" && !name.ends_with(".md");
    let mut values_files = chart.files.iter().filter(|(name, _)| is_new && is_values_file(name));
    if let Some((name, _)) = values_files.find(|(_, text)| SensitiveValues::seem_to_be_in(text)) {
        let why = format!("a copy from Helm's record would commit what looks like a credential in {name}");
        return Some(no_chart(release, &why).offering([Choice::Accept]));
    }
    if let Proof::NoChart(said) = proof {
        return Some(no_chart(release, said).offering([Choice::Accept]));
    }
    if let Proof::NoLogin(said) = proof {
        return Some(no_login(chart, said));
    }
    if chart.login.is_some() {
        let message = format!(
            "Helm logs in to {}; add repository_username and repository_password to the block",
            chart.source
        );
        return Some(to_accept(Code::ChartLogin, message));
    }
    if chart.is_inferred {
        let message = format!(
            "its chart is taken from {}, since Helm's cache shows it there",
            chart.source
        );
        let inferred = Diagnostic::new(Code::ChartInferred, Level::Note, Some(CHART_FIELD.into()), message);
        return Some(inferred.offering([Choice::NameChart]));
    }
    let message = "no source of its chart is known, so the folder gets a copy from Helm's record";
    let rebuilt = Diagnostic::new(Code::ChartRebuilt, Level::Choice, None, message);
    (!chart.files.is_empty()).then(|| rebuilt.offering([Choice::Accept, Choice::NameChart]))
}

fn about_the_proof(release: &Release, proof: &Proof, sensitive: &SensitiveValues) -> Vec<Diagnostic> {
    let why = match proof {
        Proof::NotTried(why) => why.to_string(),
        Proof::NoChart(said) | Proof::NoLogin(said) | Proof::Failed(said) => format!("Helm's dry run failed ({said})"),
        Proof::Done {
            differences,
            regenerated,
            looked_up,
            checksums,
            doubt,
            ..
        } => {
            let findings = [
                other_rendering(differences, sensitive),
                generated_values(regenerated, looked_up, checksums),
                doubt.as_deref().map(unproven),
            ];
            return findings.into_iter().flatten().collect();
        }
    };
    std::iter::once(unproven(&why))
        .chain(unsteady_templates(release))
        .collect()
}

fn unproven(why: &str) -> Diagnostic {
    let message = format!("it is unproven that chart and values give what is installed, since {why}");
    to_accept(Code::Unproven, message)
}

fn other_rendering(differences: &[Difference], sensitive: &SensitiveValues) -> Option<Diagnostic> {
    let message = format!(
        "chart and values do not give what is installed, so the first upgrade would change {}{}",
        places_of(differences),
        rolled_pods(differences)
    );
    let finding = Diagnostic::new(Code::RendersOtherwise, Level::Inexact, None, message).offering([
        Choice::NameChart,
        Choice::Skip,
        Choice::Accept,
    ]);
    (!differences.is_empty()).then(|| with_diff(finding, differences, sensitive))
}

fn generated_values(
    regenerated: &[Difference],
    looked_up: &[Difference],
    checksums: &[Difference],
) -> Option<Diagnostic> {
    let occasions = [
        ("every upgrade generates anew", regenerated),
        ("an install on an empty cluster generates anew", looked_up),
        (
            "since the install hashed another generated value than it stored, the first upgrade changes",
            checksums,
        ),
    ];
    let occasions = occasions.into_iter().filter(|(_, values)| !values.is_empty());
    let sentence = |(when, values)| format!("{when} {}{}", places_of(values), rolled_pods(values));
    let sentences: Vec<_> = occasions.map(sentence).collect();
    (!sentences.is_empty()).then(|| to_accept(Code::UpgradeRegenerates, sentences.join("; ")))
}

/// The end of a sentence about these changes.
fn rolled_pods(differences: &[Difference]) -> String {
    let rolling = differences.iter().filter(|difference| difference.rolls_pods());
    let mut workloads: Vec<_> = rolling
        .map(|it| format!("{} {}", it.object.kind, it.object.name))
        .collect();
    workloads.dedup();
    match workloads.is_empty() {
        true => String::new(),
        false => format!(", which rolls the pods of {}", some_of(workloads)),
    }
}

/// Without a dry run there is only this hint, which misses what a subchart does.
fn unsteady_templates(release: &Release) -> Option<Diagnostic> {
    let mut names = Vec::new();
    for template in release.chart.templates.iter().flatten() {
        if UNSTEADY.is_match(&template.text().unwrap_or_default()) && !template.name.contains("tests/") {
            names.push(template.name.clone());
        }
    }
    let message = format!("an upgrade may generate values anew in {}", some_of(names.clone()));
    (!names.is_empty()).then(|| to_accept(Code::UpgradeRegenerates, message))
}

fn hooks(release: &Release) -> Option<Diagnostic> {
    let on_upgrade = |hook: &&Hook| hook.events.iter().any(|event| event.ends_with("-upgrade"));
    let hooks = release.hooks.iter().filter(on_upgrade).map(|hook| &hook.object.id);
    let (running, others): (Vec<_>, Vec<_>) = hooks.partition(|id| id.is("batch", "Job") || id.is("", "Pod"));
    let named = |ids: &[&ObjectId]| some_of(ids.iter().map(|id| format!("{} {}", id.kind, id.name)).collect());
    let hooks = match (running.len(), others.len()) {
        (0, 0) => return None,
        (0, _) => named(&others),
        (_, 0) => named(&running),
        (_, others) => format!("{}, with {}", named(&running), counted(others, "other object")),
    };
    Some(to_accept(
        Code::UpgradeRunsHooks,
        format!("every upgrade runs its hooks: {hooks}"),
    ))
}

fn about_drift(Drift { undone, kept, unread }: &Drift, sensitive: &SensitiveValues) -> Vec<Diagnostic> {
    let mut sentences = Vec::new();
    sentences.extend((!undone.is_empty()).then(|| format!("the next upgrade puts back {}", places_of(undone))));
    sentences.extend(
        (!kept.is_empty()).then(|| format!("an upgrade keeps, and a rebuild lacks, the edit of {}", places_of(kept))),
    );
    let mut findings = Vec::new();
    if !sentences.is_empty() {
        let message = format!("its objects were changed outside Helm: {}", sentences.join("; "));
        let mut all = [&undone[..], kept].concat();
        all.sort_by(|one, other| one.object.cmp(&other.object));
        findings.push(with_diff(to_accept(Code::ReleaseDrift, message), &all, sensitive));
    }
    if !unread.is_empty() {
        let objects = some_of(unread.iter().map(ToString::to_string).collect());
        findings.push(to_accept(
            Code::Unreadable,
            format!("{objects} could not be read, so an upgrade may undo changes there"),
        ));
    }
    findings
}

fn printed_credentials(release: &Release, values: &Values, sensitive: &SensitiveValues) -> Option<Diagnostic> {
    let mut printed: Vec<_> = values.printed.iter().map(ToString::to_string).collect();
    // A short value may be in any text by chance.
    let is_in_notes = |field| {
        let value = spelling(value_at(field, &release.values));
        value.len() >= 6 && release.notes.contains(&value)
    };
    if sensitive.is_in(&release.notes) || values.credentials.iter().any(is_in_notes) {
        printed.push("a credential in the chart's notes".into());
    }
    let message = format!("Terraform's plan of an upgrade prints {}", some_of(printed.clone()));
    (!printed.is_empty()).then(|| to_accept(Code::UpgradePrints, message))
}

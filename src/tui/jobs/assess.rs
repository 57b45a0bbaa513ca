//! Converting the rows in sight and the marked objects, to learn how each stands.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::store::Fetched;
use super::{JobContext, Row};
use crate::convert::{Conversion, Facts, LeftOut, Style};
use crate::diagnostic::{Code, Decisions, Diagnostic};
use crate::export::{Job, Naming};
use crate::object::{FieldPath, Object, ObjectId};
use crate::provider::Form;
use crate::schema::Kind;
use crate::source::on_own_thread;
use crate::workspace::Standing;

pub struct Assessment {
    pub form: Form,
    pub fitness: Fitness,
    pub standing: Standing,
    /// What the user most needs to know of it.
    pub remark: Option<String>,
    /// Whether the walk offers a way to the typed resource.
    pub could_be_typed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fitness {
    Exact,
    /// Exact, but the first apply restarts its pods.
    Restarts,
    ToDecide(usize),
    Inexact,
    /// Not exact, and not saved until someone decides.
    LeftOut,
    NoSafeForm,
    Skipped,
}

/// By row: its assessment, or why there is none.
pub type Assessments = HashMap<Arc<ObjectId>, Result<Assessment, String>>;

/// The marked objects, taken together.
pub struct Survey {
    pub facts: Arc<Facts>,
    pub naming: Arc<Naming>,
    pub open: Vec<(Arc<Object>, Diagnostic)>,
    /// How many of those need a person.
    pub to_decide: usize,
    pub gone: BTreeSet<Arc<ObjectId>>,
    /// How many are marked, by kind and namespace.
    pub tally: HashMap<Kind, BTreeMap<String, usize>>,
    /// Why some could not be looked at.
    pub problem: Option<String>,
}

impl Assessment {
    pub fn of(job: &Job<'_>, id: &ObjectId, conversion: &Conversion) -> Self {
        let findings = || conversion.findings.iter();
        let to_decide: Vec<_> = findings().filter(|finding| finding.needs_a_person()).collect();
        let why_skipped = job.passes_over(id);
        let fitness = match to_decide.len() {
            _ if why_skipped.is_some() => Fitness::Skipped,
            _ if conversion.left_out == Some(LeftOut::Unsafe) => Fitness::NoSafeForm,
            _ if conversion.left_out == Some(LeftOut::Undecided) => Fitness::LeftOut,
            _ if !conversion.is_exact() => Fitness::Inexact,
            0 if conversion.restarts => Fitness::Restarts,
            0 => Fitness::Exact,
            count => Fitness::ToDecide(count),
        };
        let is_worth_a_remark = |finding: &&Diagnostic| {
            // Most workloads have such a finding, and a list of them would repeat it on every row.
            let is_avoided = finding.is_optional || (finding.code == Code::Restart && !conversion.restarts);
            !conversion.is_exact() || !(finding.accepted || is_avoided)
        };
        let foremost = to_decide.first().copied().or(findings().find(is_worth_a_remark));
        Self {
            form: conversion.form(),
            fitness,
            standing: job.workspace.standing(id, conversion),
            remark: why_skipped.or(foremost.map(remark)),
            could_be_typed: findings().any(|finding| finding.is_open() && finding.is_optional),
        }
    }
}

/// With only the end of its field's path, since a row has little room.
fn remark(finding: &Diagnostic) -> String {
    match finding
        .field()
        .filter(|_| finding.code != Code::Restart)
        .and_then(FieldPath::last_key)
    {
        Some(key) => format!("{key}: {}", finding.message),
        None => finding.message.clone(),
    }
}

pub async fn assess(job_context: JobContext, rows: Vec<Arc<Row>>) -> Assessments {
    job_context.store.drop_changed(rows.iter().map(|row| &*row.object));
    let ids: Vec<_> = rows.iter().map(|row| row.id.clone()).collect();
    let Fetched { objects, facts, error } = job_context.store.fetch(&ids).await;
    on_own_thread(move || {
        let job = job_context.job(&facts);
        let why = error.map_or("it no longer exists".into(), |error| error.to_string());
        let mut assessments: Assessments = ids.into_iter().map(|id| (id, Err(why.clone()))).collect();
        assessments.par_extend(objects.par_iter().map(|object| {
            (
                Arc::new(object.id.clone()),
                Ok(Assessment::of(
                    &job,
                    &object.id,
                    &job.convert(object, &job_context.naming),
                )),
            )
        }));
        assessments
    })
    .await
}

pub async fn survey(job_context: JobContext) -> Survey {
    let ids: Vec<_> = job_context.work.marks.iter().cloned().collect();
    let Fetched {
        mut objects,
        facts,
        error,
    } = job_context.store.fetch_proving(&ids, true).await;
    on_own_thread(move || {
        // Only findings are kept of these, so the lines of their HCL need no map.
        let style = Style {
            without_line_map: true,
            ..Style::default()
        };
        let job = Job {
            style: &style,
            ..job_context.job(&facts)
        };
        let mut tally: HashMap<Kind, BTreeMap<String, usize>> = HashMap::new();
        let found: HashSet<_> = objects.iter().map(|object| &object.id).collect();
        let (present, gone): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|id| error.is_some() || found.contains(&**id));
        for (id, kind) in present
            .iter()
            .filter_map(|id| Some((id, job_context.store.discovery.kind_of(id)?)))
        {
            *tally
                .entry(kind.clone())
                .or_default()
                .entry(id.namespace.clone())
                .or_default() += 1;
        }
        objects.retain(|object| job.passes_over(&object.id).is_none());
        let converted = job.convert_all(&objects, &Default::default());
        let problem = converted
            .as_ref()
            .err()
            .map(ToString::to_string)
            .or(error.map(|error| error.to_string()));
        let (units, naming) = converted.map_or((Vec::new(), job_context.naming.clone()), |(units, naming)| {
            (units, Arc::new(naming))
        });
        let open: Vec<_> = units
            .into_iter()
            .flat_map(|unit| open_findings(unit.object, unit.conversion))
            .collect();
        Survey {
            facts,
            naming,
            to_decide: open.iter().filter(|(_, finding)| finding.needs_a_person()).count(),
            open,
            gone: gone.into_iter().collect(),
            tally,
            problem,
        }
    })
    .await
}

pub fn open_findings(object: Arc<Object>, conversion: Conversion) -> impl Iterator<Item = (Arc<Object>, Diagnostic)> {
    conversion
        .findings
        .into_iter()
        .filter(Diagnostic::is_open)
        .map(move |finding| (object.clone(), finding))
}

/// The decisions that give the object its next form. The form that it would take anyway needs none.
pub async fn next_form(job_context: JobContext, id: Arc<ObjectId>) -> Result<(Decisions, Form), String> {
    if id.is_release() {
        return Err("a release has no other form; to take its objects one by one, mark those".into());
    }
    let (object, facts) = job_context.store.fetch_one(&id).await?;
    on_own_thread(move || {
        let job = job_context.job(&facts);
        let asking = |form: Option<Form>| {
            let mut decisions = job.decisions.clone();
            decisions.change(&id, |decided| decided.form = form);
            let form = Job {
                decisions: &decisions,
                ..job
            }
            .convert(&object, &job_context.naming)
            .form();
            (decisions, form)
        };
        let (present, usual) = (job.convert(&object, &job_context.naming).form(), asking(None).1);
        let later = Form::ALL
            .into_iter()
            .cycle()
            .skip_while(|form| *form != present)
            .skip(1)
            .take(Form::ALL.len() - 1);
        later
            .filter(|form| !id.is_secret() || *form != Form::Manifest)
            .find_map(|form| Some(asking((form != usual).then_some(form))).filter(|(_, taken)| *taken == form))
            .ok_or_else(|| format!("{id} has no other form"))
    })
    .await
}

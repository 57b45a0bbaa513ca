//! Putting the open findings in order, and finding the question that the user is at.

use std::cmp::Reverse;
use std::sync::Arc;

use super::assess::open_findings;
use super::field_question::about_field;
use super::question::{Case, Question, Topic};
use super::single_question::Asker;
use super::{JobContext, Survey, shared_question};
use crate::source::on_own_thread;

/// `None` if nothing is left to decide.
pub async fn question(job_context: JobContext, survey: Arc<Survey>, topic: Topic) -> Result<Option<Question>, String> {
    let guest = job_context
        .store
        .fetch_proving(topic.guest.as_slice(), topic.field.is_none())
        .await;
    on_own_thread(move || {
        let job = job_context.job(&guest.facts);
        let unmarked = guest
            .objects
            .iter()
            .filter(|it| !job_context.work.marks.contains(&it.id) && job.passes_over(&it.id).is_none());
        let of_unmarked: Vec<_> = unmarked
            .flat_map(|object| open_findings(object.clone(), job.convert(object, &job_context.naming)))
            .collect();
        let mut open: Vec<_> = of_unmarked.iter().chain(&survey.open).collect();
        open.sort_by_key(|(object, finding)| {
            let is_guest = topic.guest.as_deref() == Some(&object.id);
            (finding.is_optional, !is_guest, Reverse(finding.level))
        });
        let asker = Asker {
            job_context: &job_context,
            facts: &guest.facts,
            open: &open,
            typed_value: topic.value.as_ref(),
        };

        if let Some((object, field)) = guest.objects.first().zip(topic.field.clone()) {
            let conversion = job.convert(object, &job_context.naming);
            let finding = about_field(object, &guest.facts, &conversion, field)?;
            return Ok(Some(asker.ask(&(object.clone(), finding))));
        }

        let stops = stops(&open);
        let position = if topic.position < stops.len() {
            topic.position
        } else {
            0
        };
        let Some(cases) = stops.get(position) else {
            return survey.problem.clone().map_or(Ok(None), Err);
        };
        let mut question = asker.ask(cases[0]);
        if cases.len() > 1 {
            question = shared_question::widen(question, cases, job.decisions);
        }
        question.place = Some((position, stops.len()));
        Ok(Some(question))
    })
    .await
}

/// The findings that each question of the walk covers. None is empty.
fn stops<'a>(open: &[&'a Case]) -> Vec<Vec<&'a Case>> {
    let mut stops: Vec<Vec<&Case>> = Vec::new();
    for case @ (_, finding) in open {
        let can_share = shared_question::is_shared(finding, finding);
        let mut candidates = stops.iter_mut().take_while(|_| can_share);
        match candidates.find(|stop| shared_question::is_shared(&stop[0].1, finding)) {
            Some(stop) => stop.push(case),
            None => stops.push(vec![case]),
        }
    }
    stops
}

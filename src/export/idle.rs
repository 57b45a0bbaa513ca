//! Flags and decisions that match nothing, which are most often misspelt.

use super::prepared::Prepared;
use super::request::Forget;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{ObjectId, group_of};
use crate::select::Patterns;
use crate::source::Discovery;

impl Prepared {
    pub(super) fn idle_choices(&self) -> Vec<Diagnostic> {
        let mut lines = self.idle_flags();
        for id in &self.provenance.decided_and_absent {
            lines.push(format!(
                "landfall.yaml has decisions about {id}, and there is no such object; correct or remove them"
            ));
        }
        for unit in &self.outcome.exported {
            let id = &unit.object.id;
            let idle = unit.conversion.idle_decisions.iter();
            lines.extend(idle.map(|what| {
                format!("{id}: the decision about {what} matches nothing; correct or remove it in landfall.yaml")
            }));
        }
        lines.into_iter().map(|line| Code::Idle.says(line)).collect()
    }

    fn idle_flags(&self) -> Vec<String> {
        let Self {
            request,
            gathered,
            outcome,
            changes,
            ..
        } = self;
        let patterns = request
            .exceptions
            .exclude
            .iter()
            .filter(|pattern| !gathered.used_patterns.contains(*pattern));
        let mut lines: Vec<_> = patterns
            .map(|pattern| format!("--exclude {pattern} matches nothing"))
            .collect();

        let reasons = request
            .exceptions
            .include
            .iter()
            .filter(|reason| !gathered.used_reasons.contains(reason));
        let reasons: Vec<_> = reasons.map(ToString::to_string).collect();
        if !reasons.is_empty() {
            lines.push(format!("--include {} matches nothing", reasons.join(",")));
        }
        if gathered.objects.is_empty()
            && gathered.skipped.is_empty()
            && gathered.held.is_empty()
            && gathered.excluded == 0
        {
            let selectors = self
                .provenance
                .selection
                .queries
                .iter()
                .filter_map(|query| query.selector.as_ref());
            lines.extend(selectors.map(|selector| format!("the selector {selector} matches nothing")));
        }
        for (ObjectId { namespace, name, .. }, _) in
            request.exceptions.charts.iter().filter(|(id, _)| !gathered.has(id))
        {
            lines.push(format!(
                "--chart {namespace}/{name} matches no release of this export; --releases takes them"
            ));
        }
        if matches!(request.forget, Forget::All) && outcome.departures.is_empty() {
            lines.push("--forget has nothing to forget; take an object out with --exclude as well".into());
        }
        let has_nothing_to_settle = changes.as_ref().is_none_or(|changes| changes.conflicts.is_empty());
        let has_module = changes
            .as_ref()
            .is_some_and(|changes| !changes.record.modules.is_empty());
        if request.picks.all.is_some() && has_nothing_to_settle && outcome.watched.is_empty() && !has_module {
            lines.push("--prefer has no conflict to settle".into());
        }
        lines
    }
}

/// The patterns that keep a whole kind or API from being read, so that no object can show that they match.
pub(super) fn patterns_of_whole_kinds(patterns: &[String], discovery: &Discovery) -> Vec<String> {
    let covers_a_kind = |compiled: Patterns| {
        discovery.kinds.iter().any(|kind| compiled.cover_all(kind))
            || discovery
                .failed
                .iter()
                .any(|(api, _)| compiled.cover_group(group_of(api)))
    };
    patterns
        .iter()
        .filter(|pattern| Patterns::new([*pattern]).is_ok_and(covers_a_kind))
        .cloned()
        .collect()
}

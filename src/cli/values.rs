//! The last steps of `landfall export --values-only`.

use super::finish::save;
use super::{Failure, Status, output, warnings};
use crate::export::Prepared;

pub(super) fn finish(prepared: &Prepared) -> Result<Status, Failure> {
    output::hide(prepared.sensitive());
    let problems = prepared.problems_with_values();
    warnings::print(&problems);
    save(prepared)?;
    output::say(prepared.values_headline());
    Ok(Status::done_if(problems.is_empty()))
}

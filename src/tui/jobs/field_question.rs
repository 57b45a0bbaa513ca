//! What can be decided about the field under the cursor.

use serde_json::Value;

use crate::convert::{CHART_FIELD, Conversion, Facts, is_required};
use crate::diagnostic::{Choice, Code, Diagnostic, FieldDecision, Level};
use crate::export::secret_fields;
use crate::object::{FieldPath, Object, VALUES};

/// The field's own finding, or else an offer of what can be done with it.
pub fn about_field(
    object: &Object,
    facts: &Facts,
    conversion: &Conversion,
    field: FieldPath,
) -> Result<Diagnostic, String> {
    let mut own = conversion
        .findings
        .iter()
        .filter(|it| it.field() == Some(&field) && !it.choices.is_empty());
    if let Some(finding) = own.next() {
        return Ok(finding.clone());
    }
    let offer = |field, message: String| Diagnostic::new(Code::Decided, Level::Note, Some(field), message);
    if let Some(omission) = conversion.omission(&field) {
        let why = format!("not written: {}", omission.reason.describe());
        return match omission.reason.can_be_put_back() {
            true => Ok(
                offer(omission.field.clone(), format!("it is {why}")).offering([Choice::Field(FieldDecision::Keep)])
            ),
            false => Err(format!("{} cannot be put back; it is {why}", omission.field)),
        };
    }
    if object.id.is_release() && FieldPath::from(CHART_FIELD).covers(&field) {
        let chart = facts.study(&object.id).and_then(|study| study.chart.as_ref().ok());
        let source = chart.map_or("not known".into(), |chart| chart.recorded.to_string());
        return Ok(offer(CHART_FIELD.into(), format!("its source is {source}")).offering([Choice::NameChart]));
    }
    if object.id.is_release() {
        let is_text = FieldPath::from(VALUES).covers(&field) && field.get(&object.body).is_some_and(Value::is_string);
        let choices = [FieldDecision::Variable, FieldDecision::Keep].map(Choice::Field);
        return match is_text {
            true => Ok(offer(field, "it is one of the release's values".into()).offering(choices)),
            false => Err(format!("{field} is changed in the saved files")),
        };
    }
    let names_it = ["apiVersion", "kind", "metadata.name", "metadata.namespace"]
        .iter()
        .any(|it| field.covers(&(*it).into()));
    let value = field
        .get(&object.body)
        .filter(|_| !names_it)
        .ok_or(format!("{field} cannot be changed"))?;
    // A value that is set goes into the record, where a Secret's must never be.
    let is_plain = !value.is_object() && !value.is_array() && !secret_fields(object).contains(&field);
    let choices = [
        Some(Choice::Field(FieldDecision::Keep)),
        (is_plain && value.is_string()).then_some(Choice::Field(FieldDecision::Variable)),
        (!is_required(object, facts, &field)).then_some(Choice::Field(FieldDecision::Leave)),
        (is_plain && !object.id.is_secret()).then_some(Choice::SET),
        Some(Choice::DROP),
        (is_plain && !value.is_null()).then_some(Choice::Field(FieldDecision::PlainVariable)),
    ];
    Ok(offer(field, "it is written in the HCL".into()).offering(choices.into_iter().flatten()))
}

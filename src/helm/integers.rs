//! Telling which numbers came from `--set`.
//!
//! Helm reads a number in a values file as a float, and one after `--set` as an integer, and records both alike. A
//! template prints a float of a million or more with an exponent, and fails where it compares one with an integer.

use std::collections::BTreeSet;

use serde_json::Value;

use super::set::{name_template, set_name};
use crate::hcl::quote;
use crate::object::{FieldPath, Release, scalars_in};

const FIRST_WITH_EXPONENT: u64 = 1_000_000;

/// Each whole number among the values, but for credentials, which stay off a command line. The largest come first.
pub(super) fn whole_numbers(release: &Release) -> Vec<(FieldPath, i64)> {
    let scalars = scalars_in(&release.values).into_iter();
    let mut numbers: Vec<_> = scalars
        .filter_map(|(field, value)| Some((field, value.as_i64()?)))
        .collect();
    numbers.retain(|(field, _)| !release.credentials().contains(field));
    numbers.sort_by_key(|(_, number)| std::cmp::Reverse(number.unsigned_abs()));
    numbers
}

/// A guess from the manifest, which a proof may correct. What an earlier export has in its code for `set`, or else in
/// its values file, stays there.
pub fn likely_integers(release: &Release, set_before: &str, file_before: &Value) -> BTreeSet<FieldPath> {
    let is_likely = |(field, number): &(FieldPath, i64)| {
        let is_in_file = field.get(file_before).and_then(Value::as_i64) == Some(*number);
        let shows_as_integer = is_large(*number) && !release.manifest.contains(&with_exponent(*number));
        let names = [name_template(field), quote(&set_name(field))];
        names.iter().any(|name| set_before.contains(name)) || shows_as_integer && !is_in_file
    };
    whole_numbers(release)
        .into_iter()
        .filter(is_likely)
        .map(|(field, _)| field)
        .collect()
}

pub(super) fn is_large(number: i64) -> bool {
    number.unsigned_abs() >= FIRST_WITH_EXPONENT
}

/// As Go prints a float, such as `1.048576e+07`.
fn with_exponent(number: i64) -> String {
    let printed = format!("{:e}", number as f64);
    let (digits, exponent) = printed.split_once('e').unwrap_or_default();
    format!("{digits}e+{exponent:0>2}")
}

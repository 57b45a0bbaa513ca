//! Narrowing a list to the rows that the user's filter asks for.

use std::collections::BTreeSet;
use std::sync::Arc;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};

use super::{Listing, Row, Status};
use crate::ownership::{Custody, Owners};
use crate::select::{LabelSelector, SkipReason};

/// What the user wants to see of a list.
#[derive(Clone, Default, PartialEq)]
pub struct Sieve {
    pub filter: String,
    pub show_skipped: bool,
}

#[derive(Default)]
pub struct Shown {
    pub rows: Vec<Arc<Row>>,
    pub status: Status,
    pub sieve: Sieve,
    /// How many an export skips, whether they are shown or not.
    pub skipped: usize,
    pub reasons: BTreeSet<SkipReason>,
    pub bad_filter: Option<String>,
    pub name_width: usize,
    pub kind_width: usize,
    pub namespace_width: usize,
    pub owner_width: usize,
    /// What the rows were held against.
    pub owners: Arc<Owners>,
}

impl Shown {
    pub fn is_loading(&self) -> bool {
        matches!(self.status, Status::Loading)
    }
}

pub fn sift(listing: &Listing, owners: Arc<Owners>, sieve: Sieve) -> Shown {
    let rows: Vec<_> = listing.rows.iter().map(|row| Arc::new(row.under(&owners))).collect();
    let skips = || rows.iter().filter_map(|row| row.skip.as_ref());
    let filter = sieve.filter.trim();
    let status_word = filter.strip_prefix("-s ").or((filter == "-s").then_some(""));
    // To ask for a status is to ask for what other tools keep too.
    let is_visible =
        |row: &&Arc<Row>| sieve.show_skipped || listing.shows_skipped || row.skip.is_none() || status_word.is_some();
    let visible: Vec<_> = rows.iter().filter(is_visible).cloned().collect();
    let widest = |width: &dyn Fn(&Row) -> usize| visible.iter().map(|row| width(row)).max().unwrap_or(0);

    let matching = match (status_word, filter.strip_prefix("-l")) {
        (Some(word), _) => by_status(&visible, word.trim()),
        (_, Some(selector)) => by_labels(&visible, selector),
        _ if filter.is_empty() => Ok(visible.clone()),
        _ => Ok(by_name(&visible, &sieve.filter)),
    };
    Shown {
        bad_filter: matching.as_ref().err().cloned(),
        rows: matching.unwrap_or_default(),
        status: listing.status.clone(),
        skipped: if listing.shows_skipped { 0 } else { skips().count() },
        reasons: skips().map(|skip| skip.reason).collect(),
        name_width: widest(&|row| row.id.name.len()),
        kind_width: widest(&|row| row.id.kind.len()),
        namespace_width: widest(&|row| row.id.namespace.len()),
        owner_width: widest(&|row| row.owner().len()),
        owners,
        sieve,
    }
}

/// The start of a status will do, so that the list narrows while it is typed.
fn by_status(rows: &[Arc<Row>], word: &str) -> Result<Vec<Arc<Row>>, String> {
    let wanted: Vec<_> = Custody::ALL
        .iter()
        .copied()
        .filter(|custody| custody.name().starts_with(word))
        .collect();
    match wanted[..] {
        [] => Err(format!(
            "`{word}` is no status; write terraform, pending, twice, other-tool, unmanaged or unknown"
        )),
        [Custody::Missing] => Err("what is missing has no row; the overview names it".into()),
        _ => {
            let is_wanted = |row: &&Arc<Row>| row.ownership.as_ref().is_some_and(|it| wanted.contains(&it.custody));
            Ok(rows.iter().filter(is_wanted).cloned().collect())
        }
    }
}

fn by_labels(rows: &[Arc<Row>], selector: &str) -> Result<Vec<Arc<Row>>, String> {
    let selector = selector.parse::<LabelSelector>().map_err(|error| error.to_string())?;
    Ok(rows
        .iter()
        .filter(|row| selector.matches(&row.object))
        .cloned()
        .collect())
}

/// Loose matches are shown only when there is no literal one, since marking all shown takes them too.
fn by_name(rows: &[Arc<Row>], filter: &str) -> Vec<Arc<Row>> {
    let (mut matcher, mut characters) = (Matcher::default(), Vec::new());
    let mut scored = |pattern: &Pattern| -> Vec<_> {
        let score = |row: &Arc<Row>| {
            let with_namespace = filter
                .contains('/')
                .then(|| format!("{}/{}", row.id.namespace, row.id.name));
            let text = Utf32Str::new(with_namespace.as_ref().unwrap_or(&row.id.name), &mut characters);
            Some((pattern.score(text, &mut matcher)?, row.clone()))
        };
        rows.iter().filter_map(score).collect()
    };
    let fuzzy = Pattern::parse(filter, CaseMatching::Ignore, Normalization::Smart);
    let mut literal = fuzzy.clone();
    for atom in literal.atoms.iter_mut().filter(|atom| atom.kind == AtomKind::Fuzzy) {
        atom.kind = AtomKind::Substring;
    }
    let mut matches = scored(&literal);
    if matches.is_empty() {
        matches = scored(&fuzzy);
        matches.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    }
    matches.into_iter().map(|(_, row)| row).collect()
}

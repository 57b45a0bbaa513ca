//! Fitting a map, a list or a block, part by part.

use super::fitter::{Fitter, Pass, Place, Unfit, Wants, wanting};
use super::rows::{Dealer, Row};
use crate::hcl::{Expr, Node};
use crate::module::align::{name_of, scalar};
use crate::module::extras::{PAIR, gathered, is_extra, is_setting};
use crate::module::template::{PathStep, SiteRole, literal};
use crate::workspace::module_code::{Part, Term, When, Within, are_same, are_same_in_order, boolean, null};

impl Fitter<'_> {
    pub fn term(&mut self, term: Term, wants: &Wants, at: &Place<'_>) -> Result<Term, Unfit> {
        if let Term::Collection(within, parts) = &term {
            let has_other_shape = |want: &Option<Expr>| want.as_ref().is_some_and(|it| Within::of(it) != Some(*within));
            let odd: Vec<_> = wants
                .iter()
                .map(|want| want.clone().filter(|_| has_other_shape(want)))
                .collect();
            // A call that cannot be evaluated here gives code, and goes on doing so.
            if self.unmet(&term, &odd, at).is_empty() {
                let mut at = at.clone();
                for (call, _) in wanting(&odd) {
                    self.pin(call, term.variables());
                    at.has_unknown_calls = true;
                }
                let wants: Vec<_> = wants
                    .iter()
                    .map(|want| want.clone().filter(|_| !has_other_shape(want)))
                    .collect();
                return Ok(Term::Collection(*within, self.parts(parts, *within, &wants, &at)?));
            }
        }
        match self.leaf(term, wants, at)? {
            Some(term) => Ok(term),
            None => self.new_term(wants, at),
        }
    }

    fn new_term(&mut self, wants: &Wants, at: &Place<'_>) -> Result<Term, Unfit> {
        let at = &Place {
            has_unknown_calls: false,
            ..at.clone()
        };
        let shapes: Vec<_> = wants.iter().flatten().map(Within::of).collect();
        match shapes
            .first()
            .copied()
            .flatten()
            .filter(|first| shapes.iter().all(|it| *it == Some(*first)))
        {
            Some(within) => Ok(Term::Collection(within, self.parts(&[], within, wants, at)?)),
            None => self.new_leaf(wants, at),
        }
    }

    fn parts(&mut self, parts: &[Part], within: Within, wants: &Wants, at: &Place<'_>) -> Result<Vec<Part>, Unfit> {
        if wanting(wants).next().is_none() {
            return Ok(parts.to_vec());
        }
        let mut rows = self.rows(parts, within, wants, at)?.into_iter().peekable();
        let cares: Vec<_> = wants.iter().map(Option::is_some).collect();
        let is_new_extra = |row: &Row| {
            let mut nodes = row.nodes.iter().flatten();
            row.part.is_none() && !is_for_all(row, &cares, at) && nodes.all(|node| is_extra(node, within, at.key()))
        };
        let (mut fitted, mut extras) = (Vec::new(), Vec::new());
        while let Some(row) = rows.next() {
            if row.part.is_some() {
                fitted.extend(self.known_part(row, within, &cares, at)?);
            } else if self.pass == Pass::Ask {
                continue;
            } else if is_new_extra(&row) {
                let goes_on = rows
                    .peek()
                    .is_some_and(|next| is_new_extra(next) && next.name == row.name);
                extras.push(row);
                if within != Within::Map && !goes_on {
                    fitted.push(self.new_extras(&std::mem::take(&mut extras), within, at)?);
                }
            } else {
                fitted.push(self.new_part(&row, within, &cares, at)?);
            }
        }
        if !extras.is_empty() {
            fitted.push(self.new_extras(&extras, within, at)?);
        }
        Ok(fitted)
    }

    fn rows(&self, parts: &[Part], within: Within, wants: &Wants, at: &Place<'_>) -> Result<Vec<Row>, Unfit> {
        let row = |part: &Part| Row {
            name: part.name.clone(),
            part: Some(part.clone()),
            nodes: vec![Vec::new(); wants.len()],
        };
        let mut rows: Vec<_> = parts.iter().map(row).collect();
        let is_common = |node: &Node| {
            let is_it = |other: &Node| other.name == node.name && are_same(&other.value, &node.value, at.is_typed);
            let had_it = |call: usize| {
                let given = parts.iter().filter_map(|part| self.scope(call).nodes(part, within));
                given.flatten().any(|it| is_it(&it))
            };
            !at.has_unknown_calls
                && wanting(wants).all(|(call, want)| want.children().iter().any(is_it) && !had_it(call))
        };
        for (call, want) in wanting(wants) {
            let mut dealer = Dealer {
                rows: &mut rows,
                scope: self.scope(call),
                call,
                calls: wants.len(),
                within,
                parent: at.key(),
                is_typed: at.is_typed,
                is_common: &is_common,
            };
            dealer.deal(want.children()).ok_or(at.unfit())?;
        }
        Ok(rows)
    }

    /// `None` for a part that no call has any more.
    fn known_part(&mut self, row: Row, within: Within, cares: &[bool], at: &Place<'_>) -> Result<Option<Part>, Unfit> {
        let mut at = place_of(&row, at);
        let Row {
            part: Some(mut part),
            nodes,
            ..
        } = row
        else {
            return Ok(None);
        };
        let mut given = vec![None; cares.len()];
        for call in (0..cares.len()).filter(|call| cares[*call]) {
            given[call] = self.scope(call).nodes(&part, within);
            if given[call].is_none() {
                self.pin(call, part.variables());
                at.has_unknown_calls = true;
            }
        }
        let each = |want: &dyn Fn(usize, &[Node]) -> Option<Expr>| -> Vec<_> {
            let all = given.iter().enumerate();
            all.map(|(call, given)| want(call, given.as_ref()?)).collect()
        };
        if matches!(part.when, When::Spread(_)) {
            let wants = each(&|call, given| {
                Some(match are_same_in_order(given.iter(), nodes[call].iter(), at.is_typed) {
                    true => self.scope(call).value(&part.value),
                    false => gathered(nodes[call].iter(), within),
                })
            });
            self.ask(&part.value, &wants, &at);
            let is_met = self.pass == Pass::Ask || self.unmet(&part.value, &wants, &at).is_empty();
            return if is_met { Ok(Some(part)) } else { Err(at.unfit()) };
        }
        let is_dropped = nodes.iter().all(Vec::is_empty) && given.iter().flatten().any(|it| !it.is_empty());
        if is_dropped && self.pass == Pass::Rewrite && !at.has_unknown_calls {
            return Ok(None);
        }
        let is_plain = matches!(part.value, Term::Literal(_) | Term::Variable(_));
        // In a map a null is a value, until the entry is made to depend on it.
        let is_missed = (0..cares.len()).any(|call| given[call].is_some() && nodes[call].is_empty());
        let has_null = nodes.iter().flatten().any(|node| node.value == null());
        let becomes_optional = within == Within::Map && part.when == When::Always && is_plain && is_missed && !has_null;
        let may_be_null = becomes_optional
            || part.when == When::Set
            || within == Within::Block && part.when == When::Always && is_plain;
        let values = each(&|call, _| {
            nodes[call]
                .first()
                .map(|it| it.value.clone())
                .or(may_be_null.then(null))
        });
        let presences = each(&|call, given| match &part.when {
            When::If(switch) if given.is_empty() && nodes[call].is_empty() => Some(self.scope(call).value(switch)),
            _ => Some(boolean(!nodes[call].is_empty() || given.is_empty())),
        });
        let needs_switch = !may_be_null && presences.contains(&Some(boolean(false))) && self.pass == Pass::Rewrite;
        part.when = match part.when {
            When::If(switch) => When::If(self.switch(switch, &presences, &at)?),
            When::Always if becomes_optional && self.pass == Pass::Rewrite => When::Set,
            When::Always if needs_switch => When::If(self.new_switch(true, &presences, &at)?),
            when => when,
        };
        part.value = self.term(part.value, &values, &at)?;
        Ok(Some(part))
    }

    fn new_part(&mut self, row: &Row, within: Within, cares: &[bool], at: &Place<'_>) -> Result<Part, Unfit> {
        let (is_for_all, at) = (is_for_all(row, cares, at), &place_of(row, at));
        let values: Vec<_> = row.nodes.iter().map(|it| Some(it.first()?.value.clone())).collect();
        let is_plain = |value: &Expr| scalar(value).is_some() && *value != null() || is_setting(value);
        let (value, when) = if is_for_all {
            (self.new_term(&values, at)?, When::Always)
        } else if within != Within::List && values.iter().flatten().all(is_plain) {
            let name = self.new_variable(SiteRole::OptionalValue, Some(null()), &values, at)?;
            (
                Term::Variable(name),
                if within == Within::Map { When::Set } else { When::Always },
            )
        } else {
            let presences: Vec<_> = values.iter().map(|value| Some(boolean(value.is_some()))).collect();
            let switch = self.new_switch(false, &presences, at)?;
            (self.new_term(&values, at)?, When::If(switch))
        };
        Ok(Part {
            comment: row.nodes.iter().flatten().find_map(|node| node.comment.clone()),
            ..Part::new(&row.name, value, when)
        })
    }

    fn new_extras(&mut self, rows: &[Row], within: Within, at: &Place<'_>) -> Result<Part, Unfit> {
        let of_call = |call: usize| literal(&gathered(rows.iter().flat_map(|row| &row.nodes[call]), within));
        let values: Vec<_> = (0..self.code.calls.len()).map(|call| Some(of_call(call))).collect();
        let (name, fields) = match within {
            Within::Block => (rows[0].name.as_str(), PAIR.map(String::from).into()),
            _ => ("", Vec::new()),
        };
        let at = at.inside((!name.is_empty()).then(|| PathStep::Key(name.into())));
        let variable = self.new_variable(SiteRole::Extras, Some(gathered([].iter(), within)), &values, &at)?;
        Ok(Part::new(name, Term::Variable(variable), When::Spread(fields)))
    }
}

fn is_for_all(row: &Row, cares: &[bool], at: &Place<'_>) -> bool {
    !at.has_unknown_calls
        && row
            .nodes
            .iter()
            .zip(cares)
            .all(|(nodes, cares)| !cares || !nodes.is_empty())
}

fn place_of<'a>(row: &Row, at: &Place<'a>) -> Place<'a> {
    let key = (!row.name.is_empty()).then(|| PathStep::Key(row.name.clone()));
    let is_item = |node: &&Node| row.name.is_empty() || matches!(node.value, Expr::Block(_)) && row.name != "metadata";
    let item = row.nodes.iter().flatten().next().filter(is_item).and_then(name_of);
    at.inside(key.into_iter().chain(item.map(|name| PathStep::Item(name.into()))))
}

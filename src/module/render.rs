//! The trees of a new module and its calls, from the templates and the variables.

use super::Environment;
use super::extras::PAIR;
use super::forms::Group;
use super::template::{Child, Shape, SiteRole, Template};
use super::variables::{Binding, Variable, Variables};
use crate::workspace::module_code::{Call, Input, ModuleCode, Part, Resource, Term, When, Within, depends_on};

pub(super) fn code(
    templates: &[Template],
    groups: &[Group],
    variables: &Variables,
    environments: &[Environment],
) -> ModuleCode {
    let builder = Builder { groups, variables };
    let call = |(position, environment): (usize, &Environment)| {
        let argument = |it: &Variable| Some((it.name.clone(), Term::of(it.arguments[position].as_ref()?)));
        Call {
            name: environment.call.clone(),
            source: String::new(),
            arguments: variables.all.iter().filter_map(argument).collect(),
            is_new: true,
        }
    };
    let input = |variable: &Variable| Input {
        name: variable.name.clone(),
        description: variable.description.clone(),
        r#type: variable.r#type.clone(),
        default: variable.default.as_ref().map(Term::of),
        is_sensitive: variable.is_sensitive,
    };
    ModuleCode {
        resources: templates.iter().map(|template| builder.resource(template)).collect(),
        inputs: variables.all.iter().map(input).collect(),
        calls: environments.iter().enumerate().map(call).collect(),
        ..ModuleCode::default()
    }
}

struct Builder<'a> {
    groups: &'a [Group],
    variables: &'a Variables,
}

impl Builder<'_> {
    fn resource(&self, template: &Template) -> Resource {
        let group = &self.groups[template.group];
        let first = group.present().next().map(|(_, _, draft)| draft);
        Resource {
            address: group.address.clone(),
            comment: group.present().find_map(|(_, _, draft)| draft.comment.clone()),
            switch: template.count.map(|site| self.site(site)),
            body: self.parts(&template.body, Within::Block),
            depends_on: depends_on(template.awaited.iter().map(|other| &self.groups[*other].address)),
            lifecycle: first.and_then(|draft| draft.resources[0].lifecycle.clone()),
        }
    }

    fn term(&self, shape: &Shape) -> Term {
        match shape {
            Shape::Same(value) => Term::of(value),
            Shape::Site(site) => self.site(*site),
            Shape::Reference(group) => Term::Name(self.groups[*group].address.clone()),
            Shape::Collection(within, children) => Term::Collection(*within, self.parts(children, *within)),
        }
    }

    fn parts(&self, children: &[Child], within: Within) -> Vec<Part> {
        let part = |child: &Child| {
            let when = match child.condition.map(|site| (site, self.variables.sites[site].role)) {
                Some((site, SiteRole::Switch)) => When::If(self.site(site)),
                Some((_, SiteRole::Extras)) if within == Within::Block => When::Spread(PAIR.map(String::from).into()),
                Some((_, SiteRole::Extras)) => When::Spread(Vec::new()),
                // To a provider's schema, an attribute that is null is absent.
                Some(_) if within == Within::Map => When::Set,
                _ => When::Always,
            };
            Part {
                comment: child.comment.clone(),
                ..Part::new(&child.name, self.term(&child.shape), when)
            }
        };
        let mut parts: Vec<_> = children.iter().map(part).collect();
        if within == Within::Map {
            parts.sort_by_key(|part| part.when != When::Always);
        }
        parts
    }

    fn site(&self, site: usize) -> Term {
        let name_of = |variable: usize| self.variables.all[variable].name.as_str();
        match &self.variables.bindings[site] {
            Binding::Variable(variable) => Term::Variable(name_of(*variable).into()),
            Binding::Pattern(pattern, anchors) => {
                let names: Vec<_> = anchors.iter().map(|it| it.map(name_of).unwrap_or_default()).collect();
                Term::template(pattern, &names)
            }
        }
    }
}

//! The two ways to a `Module`: comparing environments, and adding some to a module that is there.

use std::collections::{BTreeSet, HashMap};

use super::fit::{Wish, first_mismatch};
use super::flat::Flat;
use super::forms::{self, Drafter, Group};
use super::interpolation::Anchors;
use super::names::Spelling;
use super::naming::Subject;
use super::revision::{Revision, Writing, changed_files};
use super::template::{Comparer, Template};
use super::texts::{Files, files_read};
use super::variables::{Variable, Variables};
use super::{Adjustment, Environment, Module, ModuleError, SharedResource, layout, likeness, pairing, render};
use crate::diagnostic::{Code, described};
use crate::files::FileChange;
use crate::object::{ObjectId, some_of};
use crate::workspace::module_code::{Input, ModuleCode};
use crate::workspace::{LocalModule, versions_block};

impl Module {
    pub fn of(
        environments: &[Environment],
        drafter: &Drafter<'_>,
        adjustments: &[Adjustment],
        writing: &Writing<'_>,
    ) -> Result<Self, ModuleError> {
        let ids_in = |it: &Environment| it.objects.iter().map(|object| object.id.clone()).collect();
        let spellings = Spelling::of_each(environments, &Vec::from_iter(environments.iter().map(ids_in)));
        let mut notes = Vec::new();
        let pairings = pairing::pair(environments, &spellings, adjustments, &mut notes)?;
        let mut groups = forms::draft_all(pairings, environments, drafter, &mut notes);
        let had_objects = !groups.is_empty();
        likeness::keep_alike(&mut groups, environments, &mut notes);
        if had_objects && groups.iter().all(|group| group.kind == "Namespace") && !notes.is_empty() {
            return Err(ModuleError::Refused(format!(
                "the environments share too little for a module to help ({}); export each as it is",
                described(&notes).join("; ")
            )));
        }

        let mut group_of = HashMap::new();
        for (position, group) in groups.iter().enumerate() {
            for (environment, object, _) in group.present() {
                group_of.insert((environment, &object.id), position);
            }
        }
        let anchors = Anchors::of(&spellings);
        let mut comparer = Comparer::new(&groups, &group_of, &spellings, &anchors);
        let templates: Vec<Template> = (0..groups.len()).map(|group| comparer.template(group)).collect();
        let variables = Variables::of(comparer.into_sites(), &groups, &anchors, adjustments)?;
        let mut code = render::code(&templates, &groups, &variables, environments);
        writing.text_rules().share_common_texts(&mut code);
        writing
            .text_rules()
            .move_to_files(&mut code, &ModuleCode::default(), writing.calls_share_a_root);
        check(&code, &groups, environments)?;

        let texts: Vec<_> = code
            .resources
            .iter()
            .map(|resource| code.resource_text(resource))
            .collect();
        let named: Vec<_> = templates.into_iter().map(|template| template.named).collect();
        let lines: Vec<_> = texts.iter().map(|text| text.lines().count()).collect();
        let homes = layout::files_of(&groups, &named, &lines);
        let titles: Vec<_> = groups.iter().map(Group::title).collect();
        let mut resources = Vec::new();
        for (position, (group, title)) in groups.into_iter().zip(titles).enumerate() {
            let mut members = group.into_flats();
            for (call, flat) in members
                .iter_mut()
                .enumerate()
                .filter_map(|(call, it)| Some((call, it.as_mut()?)))
            {
                flat.unit.conversion.address = LocalModule::address(&code, call, position);
            }
            resources.push(SharedResource {
                address: code.resources[position].address.clone(),
                title,
                text: texts[position].clone(),
                members,
            });
        }
        let files_of = |call: usize| changed_files(files_read(&code, Some(call)), &Files::new());
        Ok(Self {
            files: new_files(&code, &resources, &homes),
            call_files: (0..environments.len()).map(files_of).collect(),
            calls: code.calls,
            counted: Vec::new(),
            variables: variables.all,
            resources,
            notes,
        })
    }

    /// The module with a call for each of these environments too. What it gives its other calls stays as it is.
    pub fn grown(
        mut revision: Revision<'_>,
        added: &[Environment],
        drafter: &Drafter<'_>,
        writing: &Writing<'_>,
    ) -> Result<Self, ModuleError> {
        let mut environments = revision.environments();
        let first = environments.len();
        environments.extend(added.iter().cloned());
        let by_call = Drafter {
            forms: drafter.forms,
            draft: &|call, object, stem, form| (drafter.draft)(call - first, object, stem, form),
        };
        revision.add_calls(&environments);
        revision.take_in(&environments, &by_call, &|_| true);
        let revised = revision.finish(writing).map_err(ModuleError::Unfit)?;

        let mut notes = Vec::new();
        for Environment { label, objects, .. } in added {
            let is_beside = |id: &&ObjectId| !revision.arriving().any(|taken| taken == *id);
            let beside: Vec<_> = objects
                .iter()
                .map(|it| &it.id)
                .filter(is_beside)
                .map(ToString::to_string)
                .collect();
            if beside.len() == objects.len() {
                return Err(ModuleError::Refused(format!(
                    "the module has a resource for no object of {label}; export it as it is, or choose another name"
                )));
            } else if !beside.is_empty() {
                notes.push(Code::KeptApart.says(format!(
                    "the module has no resource for these, so they stay beside the call of {label}: {}",
                    some_of(beside)
                )));
            }
        }
        let code = &revised.code;
        let shared = |(position, resource)| {
            let is_its = |call: usize, it: &&(Flat, usize, usize)| (it.1, it.2) == (call, position);
            let member = |call: usize| Some(revised.arrivals.iter().find(|it| is_its(call, it))?.0.clone());
            let members: Vec<_> = (first..environments.len()).map(member).collect();
            let text = code.resource_text(resource);
            let body = members.iter().flatten().next().map_or(&[][..], |flat| &flat.body);
            SharedResource {
                address: resource.address.clone(),
                title: Subject::of_resource(&resource.address, body).title(),
                text,
                members,
            }
        };
        Ok(Self {
            variables: code
                .inputs
                .iter()
                .map(|input| Variable::of_input(input, code, first))
                .collect(),
            resources: code.resources.iter().enumerate().map(shared).collect(),
            notes,
            calls: code.calls[first..].to_vec(),
            files: revised.files.clone(),
            call_files: revised.call_files[first..].to_vec(),
            counted: revised.counted.clone(),
        })
    }
}

/// With each call's values, the module must give that environment's own conversion.
fn check(code: &ModuleCode, groups: &[Group], environments: &[Environment]) -> Result<(), ModuleError> {
    let wishes_of = |group: &Group| -> Vec<_> {
        let bodies = group
            .members
            .iter()
            .map(|member| Some(member.as_ref()?.1.resources[0].body.clone()));
        bodies.map(|body| body.map_or(Wish::Absent, Wish::Body)).collect()
    };
    let wishes: Vec<_> = groups.iter().map(wishes_of).collect();
    let wanted: Vec<_> = groups
        .iter()
        .zip(&wishes)
        .map(|(group, it)| (&group.address, &it[..]))
        .collect();
    let Some((group, call)) = first_mismatch(code, &wanted) else {
        return Ok(());
    };
    let object = groups[group]
        .present()
        .max_by_key(|(environment, ..)| *environment == call);
    Err(ModuleError::Inexact {
        object: object.map(|(_, object, _)| object.id.to_string()).unwrap_or_default(),
        environment: environments[call].label.clone(),
    })
}

/// `homes` has the file of each resource.
fn new_files(code: &ModuleCode, resources: &[SharedResource], homes: &[String]) -> Vec<FileChange> {
    let mut files = files_read(code, None);
    for (resource, home) in resources.iter().zip(homes) {
        let text = files.entry(home.clone()).or_default();
        text.extend((!text.is_empty()).then_some('\n'));
        text.push_str(&resource.text);
    }
    let members = resources.iter().flat_map(|it| it.members.iter().flatten());
    let providers: BTreeSet<_> = members.map(|flat| flat.unit.conversion.provider).collect();
    files.insert(
        "variables.tf".into(),
        Vec::from_iter(code.inputs.iter().map(Input::text)).join("\n"),
    );
    files.insert("versions.tf".into(), versions_block(&providers));
    files.retain(|_, text| !text.is_empty());
    changed_files(files, &Files::new())
}

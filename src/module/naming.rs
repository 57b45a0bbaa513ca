//! A name and a description for each variable, as a person would choose them.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;

use super::ModuleError;
use super::forms::{Group, title_of};
use super::pairing::OWN_NAMESPACE;
use super::template::{PathStep, Site, SiteRole};
use crate::hcl::{Node, is_identifier};
use crate::object::{first_free_from, snake, some_of};
use crate::terraform::Address;
use crate::workspace::module_code::kind_of;

/// Terraform keeps these for the arguments of a module block.
const RESERVED: [&str; 9] = [
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "locals",
    "provider",
    "providers",
    "source",
    "version",
];
/// Steps that say nothing of what a field is for.
const SCAFFOLDING: [&str; 6] = ["manifest", "yaml_body", "spec", "template", "job_template", "value"];
/// Fields that mean little without the one around them.
const VAGUE: [&str; 7] = ["name", "key", "type", "path", "number", "enabled", "values"];

/// As kubectl abbreviates them.
const SHORT_KINDS: [(&str, &str); 4] = [
    ("HorizontalPodAutoscaler", "hpa"),
    ("PersistentVolume", "pv"),
    ("PersistentVolumeClaim", "pvc"),
    ("PodDisruptionBudget", "pdb"),
];
/// Past this many characters, a name loses words.
const LONGEST_NAME: usize = 40;

/// What one resource stands for.
pub(super) struct Subject {
    kind: String,
    /// Without what the environments add to it.
    name: String,
}

impl Subject {
    pub fn of_resource(address: &Address, body: &[Node]) -> Self {
        let kind = kind_of(address, body).unwrap_or("object");
        Self {
            kind: kind.into(),
            name: Self::name_in_label(&address.label, kind).replace('_', "-"),
        }
    }

    /// The label of a manifest starts with its kind.
    pub fn name_in_label<'a>(label: &'a str, kind: &str) -> &'a str {
        label.strip_prefix(&format!("{}_", words(kind))).unwrap_or(label)
    }

    pub fn title(&self) -> String {
        title_of(&self.kind, &self.name)
    }
}

/// What one site is about.
pub(super) struct Topic {
    /// Its resource and its path, which no other site has.
    pub place: String,
    /// Such as `cpu_request`.
    pub subject: String,
    /// Whether the subject is a name that people chose, such as a variable's or a ConfigMap's key.
    pub is_users_word: bool,
    /// The key of the list item that it is.
    pub item: Option<String>,
    /// The field of that list.
    pub list: Option<String>,
    role: SiteRole,
    /// The container that it is in, or else the object.
    owner: String,
    object: String,
    kind: String,
    title: String,
    field: String,
}

impl Topic {
    pub fn of(site: &Site, groups: &[Group]) -> Self {
        let group = &groups[site.group];
        let subject = Subject {
            kind: group.kind.clone(),
            name: group.name.clone(),
        };
        let first_object = group
            .present()
            .next()
            .map(|(at, object, _)| format!("{at} {}", object.id));
        let topic = Self::new(&subject, &site.path, site.role);
        Self {
            place: format!("{} {}", first_object.unwrap_or_default(), topic.place),
            ..topic
        }
    }

    pub fn new(of: &Subject, path: &[PathStep], role: SiteRole) -> Self {
        let short = SHORT_KINDS.iter().find(|(kind, _)| *kind == of.kind);
        let kind = words(short.map_or(&of.kind, |(_, short)| short));
        let is_scaffolding =
            |step: &&PathStep| matches!(step, PathStep::Key(key) if SCAFFOLDING.contains(&&*words(key)));
        let steps: Vec<_> = path.iter().filter(|step| !is_scaffolding(step)).collect();
        let (subject, is_users_word) = match role {
            SiteRole::Extras => (format!("extra_{}", words(PathStep::last_key(path))), false),
            _ => subject_of(&steps, &kind),
        };

        let object = match of.name.as_str() {
            OWN_NAMESPACE => kind.clone(),
            name => snake(name),
        };
        let container = steps.windows(3).find_map(|steps| match steps {
            [PathStep::Key(list), PathStep::Item(name), _] if words(list).contains("container") => Some(snake(name)),
            _ => None,
        });
        let field = field_of(path);
        Self {
            place: format!("{field} {}", role as u8),
            subject,
            is_users_word,
            item: match steps.last() {
                Some(PathStep::Item(key)) => Some(key.clone()),
                _ => None,
            },
            list: match path {
                [list @ .., PathStep::Item(_)] => Some(field_of(list)),
                _ => None,
            },
            role,
            owner: container.unwrap_or(object.clone()),
            object,
            kind,
            title: of.title(),
            field,
        }
    }
}

fn words(key: &str) -> String {
    snake(&key.to_snake_case())
}

fn subject_of(steps: &[&PathStep], kind: &str) -> (String, bool) {
    use PathStep::{Item, Key, Position};
    let singular = |list: &str| match words(list) {
        list if list.ends_with("ss") || list == "tls" => list,
        list => list.trim_end_matches('s').to_owned(),
    };
    let subject = match steps {
        [] => kind.into(),
        [.., Key(list), Item(name)] if list == "env" => return (snake(name), true),
        [Key(map), Key(key)] if words(map).ends_with("data") && map != "metadata" => return (words(key), true),
        [.., Key(map), Key(key)] if words(map).ends_with("labels") || map == "annotations" || map == "selector" => {
            let what = if map == "annotations" { "annotation" } else { "label" };
            return (format!("{}_{what}", words(key.rsplit('/').next().unwrap_or(key))), true);
        }
        [Key(key)] if key == "type" => format!("{kind}_type"),
        [Key(_), Key(key)] if key == "name" => format!("{kind}_name"),
        [Key(key)] if key.ends_with("data") => format!("{kind}_{}", words(key)),
        [.., Key(map), Key(key)] if map == "requests" || map == "limits" => format!("{}_{}", words(key), singular(map)),
        [.., Key(outer) | Item(outer), Key(key)] if VAGUE.contains(&key.as_str()) => format!("{}_{key}", words(outer)),
        [.., Key(list), Item(key)] => format!("{}_{}", words(key), singular(list)),
        [.., Key(list), Position(position)] => format!("{}_{}", singular(list), position + 1),
        [.., Key(key) | Item(key)] => words(key),
        [.., Position(position)] => format!("item_{}", position + 1),
    };
    (subject, false)
}

/// Such as `spec.template.spec.containers[app].image`.
fn field_of(path: &[PathStep]) -> String {
    let step = |step: &PathStep| match step {
        PathStep::Key(key) => format!(".{key}"),
        PathStep::Item(key) => format!("[{key}]"),
        PathStep::Position(position) => format!("[{position}]"),
    };
    let field: String = path.iter().map(step).collect();
    let in_object = [".manifest.", ".yaml_body.", "."]
        .iter()
        .find_map(|start| field.strip_prefix(start));
    in_object.unwrap_or_default().into()
}

/// The names that would do for a variable of these sites, the shortest first.
pub(super) fn candidates(topics: &[&Topic]) -> Vec<String> {
    let Topic {
        subject,
        owner,
        object,
        kind,
        field,
        ..
    } = topics[0];
    let is_shared = topics
        .iter()
        .any(|topic| topic.owner != *owner || topic.object != *object);
    // Such as several paths of an Ingress.
    let list = topics[0]
        .list
        .as_ref()
        .filter(|list| topics.len() > 2 && topics.iter().all(|it| it.list.as_ref() == Some(list)));
    let of_items = list.filter(|_| topics[0].role == SiteRole::Switch).map(|list| {
        format!(
            "more_{}s",
            words(list.rsplit('.').next().unwrap_or(list)).trim_end_matches('s')
        )
    });
    let subject = of_items.as_ref().filter(|_| !is_shared).unwrap_or(subject);
    let is_of_objects = field.is_empty() && topics.len() > 1;
    // What is around the field tells two of one name apart, such as a pod's labels from its workload's.
    let path = words(field);
    let around: Vec<_> = path
        .split('_')
        .filter(|word| !is_filler(word) && !subject.contains(word))
        .collect();
    let around = match (field.contains(".template.metadata"), around.last()) {
        (true, _) => "pod".to_owned(),
        (false, last) => last.copied().unwrap_or_default().to_owned(),
    };
    let mut ways = vec![
        vec![owner, subject],
        vec![object, owner, subject],
        vec![object, kind, subject],
        vec![owner, &around, subject],
        vec![object, kind, &around, subject],
    ];
    if !around.is_empty() && topics.len() == 1 && field.contains(".template.metadata") {
        ways.insert(0, vec![owner, &around, subject]);
    }
    if is_of_objects {
        ways.insert(0, vec![object]);
    } else if is_shared || topics[0].is_users_word {
        ways.insert(0, vec![subject]);
    }
    let name = |parts: Vec<&String>| {
        let lead = (topics[0].role == SiteRole::Switch).then_some("enable");
        shortened(lead, &Vec::from_iter(parts.into_iter().map(String::as_str)))
    };
    let mut names: Vec<_> = ways.into_iter().map(name).filter(|name| check(name).is_ok()).collect();
    if names.is_empty() {
        names.push(name(vec![&"value".into(), object, subject]));
    }
    names
}

fn is_filler(word: &str) -> bool {
    matches!(word, "spec" | "template" | "metadata" | "values" | "value") || word.parse::<usize>().is_ok()
}

/// The parts as one name, in which no word stands twice. The first part names an object, and so stays whole. The
/// longest of the others gives up words until the name fits.
fn shortened(lead: Option<&str>, parts: &[&str]) -> String {
    let mut seen = HashSet::new();
    let mut parts: Vec<Vec<_>> = parts.iter().rev().map(|part| part.split('_').collect()).collect();
    for words in &mut parts {
        words.retain(|word| !word.is_empty() && !seen.contains(word));
        seen.extend(words.iter().copied());
    }
    parts.reverse();
    loop {
        let name = Vec::from_iter(lead.into_iter().chain(parts.iter().flatten().copied())).join("_");
        let longest = parts
            .iter_mut()
            .skip(1)
            .filter(|words| words.len() > 2)
            .max_by_key(|words| words.len());
        match longest.filter(|_| name.len() > LONGEST_NAME) {
            Some(words) => drop(words.remove(0)),
            None => return name,
        }
    }
}

/// A name for each variable. Those that want the same one all take a longer one.
pub(super) fn names(variables: &[Vec<&Topic>], taken: &[&str]) -> Vec<String> {
    let mut candidates: Vec<_> = variables.iter().map(|topics| candidates(topics)).collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let mut wanted: HashMap<String, usize> = taken.iter().map(|name| (name.to_string(), 1)).collect();
        for names in &candidates {
            *wanted.entry(names[0].clone()).or_default() += 1;
        }
        for names in &mut candidates {
            if names.len() > 1 && wanted[&names[0]] > 1 {
                names.remove(0);
                has_changed = true;
            }
        }
    }
    let mut given: HashSet<String> = taken.iter().map(ToString::to_string).collect();
    let mut numbers: HashMap<&String, usize> = HashMap::new();
    let mut chosen = Vec::new();
    for names in &candidates {
        let number = numbers.entry(&names[0]).or_insert(1);
        let (name, found) = first_free_from(*number, &names[0], |name| given.contains(name));
        *number = found;
        given.insert(name.clone());
        chosen.push(name);
    }
    chosen
}

pub(super) fn check(name: &str) -> Result<(), ModuleError> {
    let problem = if !is_identifier(name) {
        "a name starts with a letter or _, and holds only letters, digits, _ and -".into()
    } else if RESERVED.contains(&name) {
        format!("Terraform keeps the name {name} for itself; choose another")
    } else {
        return Ok(());
    };
    Err(ModuleError::Refused(problem))
}

pub(super) fn description(topics: &[&Topic]) -> String {
    let mut titles: Vec<_> = topics.iter().map(|topic| topic.title.clone()).collect();
    titles.dedup();
    let (first, objects) = (topics[0], some_of(titles));
    // In a workload, nobody needs to be told the way to its pods.
    let field = first.field.rsplit("template.spec.").next().unwrap_or_default();
    match (first.role, topics.len()) {
        (SiteRole::Switch, _) if field.is_empty() => format!("Whether to create {objects}"),
        (SiteRole::Switch, 1) => format!("Whether {objects} has {field}"),
        (SiteRole::Switch, count) => format!("Whether {objects} has {field}, and {} more with it", count - 1),
        (SiteRole::Extras, _) => format!("More for {field} of {objects}"),
        (_, 1) => format!("{field} of {objects}"),
        _ => format!("The {} of {objects}", first.subject.replace('_', " ")),
    }
}

//! Copies of the cases, changed at random, become modules, which then get hot-fixes, hand edits and another
//! environment. Another program evaluates the saved HCL, and each call must give what its environment converts to alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use hcl::eval::{Context, Evaluate, FuncArgs, FuncDef, ParamType};
use hcl::{Block, Body, Structure};
use landfall::internals::config::{Overrides, Settings};
use landfall::internals::convert::{Style, Unit};
use landfall::internals::diagnostic::Decisions;
use landfall::internals::export::{EnvironmentSource, Location, ModuleRequest, Prepared, Request};
use landfall::internals::object::Object;
use landfall::internals::provider::Form;
use landfall::internals::source::Files;
use landfall::internals::workspace::Workspace;
use serde_json::{Map, Value, json};

use crate::support::{cases, files_in};

const LABELS: [&str; 4] = ["dev", "staging", "prod", "qa"];
const COMMENT: &str = "# Written by hand";

/// Changes, deletes, repeats or moves something at a random depth.
fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            let key = map.keys().nth(random.usize(..map.len())).expect("a key").clone();
            match random.u8(..6) {
                _ if key == "kind" || key == "apiVersion" => {}
                0 => drop(map.remove(&key)),
                1 if ["data", "labels", "annotations"].contains(&&*key) && map[&key].is_object() => {
                    let long: String = (0..30).map(|line| format!("line {line}\n")).collect();
                    let texts = ["b25l", "dHdv", if key == "labels" { "" } else { &long }];
                    map[&key][["added", "more"][random.usize(..2)]] = texts[random.usize(..3)].into();
                }
                1 if map.contains_key("image") => {
                    let name = ["ONE", "TWO", "THREE"][random.usize(..3)];
                    if let Value::Array(items) = map.entry("env").or_insert(json!([])) {
                        items.insert(random.usize(..=items.len()), json!({"name": name, "value": "1"}));
                    }
                }
                _ => mutate(&mut map[&key], random),
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let position = random.usize(..items.len());
            match random.u8(..8) {
                0 => drop(items.remove(position)),
                1 => items.push(items[position].clone()),
                2 => items.swap(0, position),
                _ => mutate(&mut items[position], random),
            }
        }
        Value::String(text) => text.push_str(["x", "-dev", "-prod", "1"][random.usize(..4)]),
        Value::Number(number) => *value = json!(number.as_u64().unwrap_or(0) % 1000 + 1),
        Value::Bool(flag) => *flag = !*flag,
        _ => {}
    }
}

fn mutated(body: &Value, most: u8, random: &mut fastrand::Rng) -> Value {
    let mut changed = body.clone();
    (0..random.u8(..=most)).for_each(|_| mutate(&mut changed, random));
    for key in ["name", "namespace"] {
        changed["metadata"][key] = body["metadata"][key].clone();
    }
    changed
}

fn environment(case: &[Arc<Object>], label: &str, random: &mut fastrand::Rng) -> Vec<Value> {
    let mut bodies = Vec::new();
    for object in case {
        let mut body = object.body.clone();
        if object.id.is_crd() {
            bodies.push(body);
        } else if random.u8(..8) > 0 {
            body["metadata"]["namespace"] = format!("{}-{label}", object.id.namespace).into();
            bodies.push(mutated(&body, 4, random));
        }
    }
    bodies
}

/// A CRD that several have counts once.
fn files_of(environments: &[Vec<Value>]) -> Files {
    let mut texts: Vec<String> = Vec::new();
    for text in environments.iter().flatten().map(Value::to_string) {
        texts.extend((!texts.contains(&text)).then_some(text));
    }
    Files::of_text("input", &texts.concat())
}

fn to_json(value: &hcl::Value) -> Value {
    serde_json::to_value(value).expect("a plain value")
}

fn to_hcl(value: &Value) -> hcl::Value {
    hcl::to_value(value).expect("a plain value")
}

/// With the variables, the functions that Landfall writes, and the names that references lead to.
fn context(variables: Map<String, Value>, units: &[Unit], folder: &Path) -> Context<'static> {
    let mut context = Context::new();
    let mut declare = |name: &str, function: fn(FuncArgs) -> Result<hcl::Value, String>| {
        context.declare_func(
            name.to_owned(),
            FuncDef::builder().variadic_param(ParamType::Any).build(function),
        );
    };
    declare("merge", |maps| {
        let entries = maps.iter().filter_map(hcl::Value::as_object).flatten();
        Ok(entries.map(|(key, value)| (key.clone(), value.clone())).collect())
    });
    declare("concat", |lists| {
        Ok(lists
            .iter()
            .filter_map(hcl::Value::as_array)
            .flatten()
            .cloned()
            .collect())
    });
    // Both sides call these alike, so it is enough that each keeps its argument.
    for name in ["yamlencode", "base64encode", "base64decode"] {
        declare(name, |arguments| Ok(arguments[0].clone()));
    }
    declare("chomp", |text| {
        Ok(text[0].as_str().unwrap_or_default().trim_end_matches('\n').into())
    });

    declare("file", |path| {
        let text = fs::read_to_string(path[0].as_str().unwrap_or_default());
        text.map(Into::into).map_err(|error| error.to_string())
    });
    context.declare_var("path", to_hcl(&json!({"module": folder})));

    let mut resources: BTreeMap<&str, Map<String, Value>> = BTreeMap::new();
    for Unit { object, conversion } in units {
        let (address, name) = (&conversion.address, json!({"name": object.id.name}));
        let instance = json!({"metadata": [name], "manifest": {"metadata": name}});
        let resource = if address.key.is_some() {
            json!([instance])
        } else {
            instance
        };
        resources
            .entry(&address.resource_type)
            .or_default()
            .insert(address.label.clone(), resource);
    }
    for (resource_type, labels) in resources {
        context.declare_var(resource_type.to_owned(), to_hcl(&labels.into()));
    }
    context.declare_var("var", to_hcl(&variables.into()));
    context
}

/// As Terraform reads a body: a null is no attribute, and a dynamic block stands for as many as it counts.
fn evaluate(body: &Body, context: &Context<'_>) -> Map<String, Value> {
    let mut result = Map::new();
    for structure in body.iter() {
        match structure {
            Structure::Attribute(it) if matches!(it.key(), "depends_on" | "ignore_changes" | "count") => {}
            Structure::Attribute(it) => {
                let value = to_json(
                    &it.expr
                        .evaluate(context)
                        .unwrap_or_else(|error| panic!("{}: {error}", it.key)),
                );
                result.extend((!value.is_null()).then(|| (it.key.to_string(), value)));
            }
            Structure::Block(block) if block.identifier() == "lifecycle" => {}
            Structure::Block(block) => {
                let (name, bodies) = match (block.identifier(), block.body.blocks().next()) {
                    ("dynamic", Some(content)) => {
                        let (name, items) = (block.labels[0].as_str(), attribute(block, "for_each", context));
                        let for_item = |item: &Value| {
                            let mut context = context.clone();
                            context.declare_var(name.to_owned(), to_hcl(&json!({"value": item})));
                            evaluate(&content.body, &context)
                        };
                        let items = items.as_ref().and_then(Value::as_array).expect("a list");
                        (name, items.iter().map(for_item).collect())
                    }
                    (name, _) => (name, vec![evaluate(&block.body, context)]),
                };
                for body in bodies {
                    let blocks = result.entry(name).or_insert(json!([])).as_array_mut().expect("blocks");
                    blocks.push(body.into());
                }
            }
        }
    }
    result
}

/// A typed resource converts each number to what its schema asks for.
fn with_numbers_as_text(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(with_numbers_as_text),
        Value::Object(map) => map.values_mut().for_each(with_numbers_as_text),
        _ => {}
    }
}

fn attribute(block: &Block, name: &str, context: &Context<'_>) -> Option<Value> {
    let attribute = block.body.attributes().find(|it| it.key() == name)?;
    Some(to_json(&attribute.expr.evaluate(context).expect("a value")))
}

fn blocks_of(text: &str) -> Vec<Block> {
    hcl::parse(text)
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
        .into_blocks()
        .collect()
}

fn variables_of(units: &[Unit]) -> Map<String, Value> {
    let variables = units.iter().flat_map(|unit| &unit.conversion.variables);
    variables.map(|it| (it.name.clone(), it.value.clone())).collect()
}

/// The environment's own conversion, in the forms that the module has chosen.
fn alone(files: Files, members: &[Unit], forms: &[Form], imports: bool) -> Vec<Unit> {
    let mut decisions = Decisions::default();
    for Unit { object, conversion } in members {
        decisions.change(&object.id, |decided| decided.form = Some(conversion.form()));
    }
    let settings = Settings {
        forms: forms.into(),
        ..Settings::default()
    };
    let request = Request {
        decisions: Arc::new(decisions),
        objects_exist: imports,
        style: Style {
            one_root: true,
            yaml_as_tree: true,
            ..Style::default()
        },
        ..Request::new(Arc::default(), settings)
    };
    request.prepare_files(files).expect("a conversion").outcome.exported
}

/// One folder, with the objects of its environments as they are now.
struct Series<'a> {
    name: &'a str,
    folder: &'a Path,
    forms: &'a [Form],
    imports: bool,
    environments: Vec<Vec<Value>>,
    comments: usize,
}

impl Series<'_> {
    /// Gives whether there was anything to make a module of, or to add to it.
    async fn run_module(&self) -> bool {
        let source = |(label, bodies): (&&str, &[Vec<Value>])| EnvironmentSource {
            label: Some(label.to_string()),
            location: Location::Files {
                path: label.into(),
                objects: files_of(bodies).objects,
            },
        };
        let flags = Overrides {
            forms: Some(self.forms.into()),
            ..Overrides::default()
        };
        let request = ModuleRequest {
            name: "app".into(),
            folder: self.folder.into(),
            environments: LABELS.iter().zip(self.environments.chunks(1)).map(source).collect(),
            layers: [Overrides::default(), flags],
            imports: self.imports,
            ..ModuleRequest::default()
        };
        let comparison = request.read(&|_, _, _| {}).await;
        let prepared = comparison.and_then(|it| it.prepare(&it.module(&[], false)?));
        let is_no_fault = |error: &str| {
            let refusals = [
                "no object",
                "share too little",
                "another label",
                "holds it; skip it",
                "a root each",
                "no export here calls it",
            ];
            refusals.iter().any(|refusal| error.contains(refusal))
        };
        match prepared.and_then(|prepared| prepared.save()) {
            Ok(()) => true,
            Err(error) if is_no_fault(&error.to_string()) => false,
            Err(error) => panic!("{}: {error}", self.name),
        }
    }

    /// `None` where the change would replace an object beside the module.
    fn convert(&self) -> Option<Prepared> {
        let workspace = Arc::new(Workspace::open(self.folder).expect("a folder"));
        let request = Request::new(workspace.clone(), workspace.record.settings.clone());
        match request.prepare_files(files_of(&self.environments)) {
            Err(error) if error.to_string().contains("a plan would delete it") => None,
            prepared => Some(prepared.unwrap_or_else(|error| panic!("{}: {error}", self.name))),
        }
    }

    /// Changes one environment, or all in the same way. Gives whether the module or a call changed.
    fn hot_fix(&mut self, random: &mut fastrand::Rng) -> bool {
        let (before, seed) = (self.environments.clone(), random.u64(..));
        let only = random.usize(..before.len() + 1);
        for (position, bodies) in self.environments.iter_mut().enumerate() {
            let random = &mut fastrand::Rng::with_seed(seed);
            for body in bodies.iter_mut().filter(|it| it["kind"] != "CustomResourceDefinition") {
                if only == position || only == before.len() {
                    *body = mutated(body, 3, random);
                }
            }
        }
        let Some(prepared) = self.convert() else {
            self.environments = before;
            return false;
        };
        assert_eq!(
            prepared.open_conflicts(),
            0,
            "{}: {:#?}",
            self.name,
            prepared.warnings()
        );
        let changes = prepared.changes.expect("changes");
        changes.save().expect("a save");
        changes.visible().any(|file| file.path.starts_with("modules"))
    }

    /// Adds a comment to a resource, and renames a variable.
    fn edit_by_hand(&mut self, random: &mut fastrand::Rng) {
        let files = files_in(self.folder);
        let declared = files
            .get("modules/app/variables.tf")
            .map_or(Vec::new(), |text| blocks_of(text));
        let names = declared.iter().map(|block| block.labels[0].as_str());
        let names: Vec<_> = names
            .filter(|name| !["environment", "namespace"].contains(name))
            .collect();
        let is_free = |name: &&str| !names.contains(&&*format!("my_{name}"));
        let name = random.choice(&names).copied().filter(is_free).unwrap_or("none");
        for (path, text) in files
            .iter()
            .filter(|(path, _)| path.starts_with("modules") && path.ends_with(".tf"))
        {
            let mut text = text.replace(&format!("variable \"{name}\""), &format!("variable \"my_{name}\""));
            if path == "modules.tf" {
                text = text.replace(&format!("\n  {name} "), &format!("\n  my_{name} "));
            } else {
                for end in [" ", "\n", ",", ")", "}", "]"] {
                    text = text.replace(&format!("var.{name}{end}"), &format!("var.my_{name}{end}"));
                }
            }
            let is_place = |line: &&str| line.ends_with(" {\n") && path.ends_with("main.tf") && !text.contains("<<");
            if let Some(line) = random.choice(Vec::from_iter(text.split_inclusive('\n').filter(is_place))) {
                text = text.replacen(line, &format!("{line}{COMMENT} {}\n", self.comments), 1);
                self.comments += 1;
            }
            fs::write(self.folder.join(path), text).expect("a writable file");
        }
    }

    /// Gives how many objects it has compared.
    fn check(&self) -> usize {
        let Self { name, folder, .. } = *self;
        let Some(prepared) = self.convert() else { return 0 };
        let changed: Vec<_> = prepared
            .changes
            .iter()
            .flat_map(|it| it.visible())
            .map(|it| &it.path)
            .collect();
        assert!(
            !changed.iter().any(|path| path.starts_with("modules")),
            "{name}: another export changes {changed:?}"
        );
        let files = files_in(folder);
        let in_module = files
            .iter()
            .filter(|(path, _)| path.starts_with("modules/") && path.ends_with(".tf"));
        let text: String = in_module.map(|(_, text)| text.as_str()).collect();
        assert_eq!(
            text.matches(COMMENT).count(),
            self.comments,
            "{name}: a comment is lost"
        );
        let (declared, mut compared) = (blocks_of(&text), 0);
        let root = context(variables_of(&prepared.outcome.exported), &[], folder);
        let own = alone(
            files_of(&self.environments),
            &prepared.outcome.exported,
            self.forms,
            self.imports,
        );
        let in_own = context(variables_of(&own), &own, folder);

        for call in files.get("modules.tf").map_or(Vec::new(), |text| blocks_of(text)) {
            let is_held = |unit: &&Unit| {
                unit.conversion
                    .address
                    .modules
                    .iter()
                    .any(|(it, _)| it == call.labels[0].as_str())
            };
            let members: Vec<_> = prepared.outcome.exported.iter().filter(is_held).cloned().collect();
            // What has no safe form any more stays as it was.
            if members.iter().any(|unit| !unit.conversion.is_written()) {
                continue;
            }
            let mut arguments = Map::new();
            for argument in call.body.attributes().filter(|it| it.key() != "depends_on") {
                arguments.extend(attribute(&call, argument.key(), &root).map(|it| (argument.key().into(), it)));
            }
            for variable in declared.iter().filter(|block| block.identifier() == "variable") {
                let default = || attribute(variable, "default", &root).expect("an argument or a default");
                arguments.entry(variable.labels[0].as_str()).or_insert_with(default);
            }
            let in_module = context(arguments, &members, &folder.join("modules/app"));

            for block in declared.iter().filter(|block| block.identifier() == "resource") {
                let is_its = |unit: &&Unit| {
                    let address = &unit.conversion.address;
                    [&address.resource_type, &address.label] == [block.labels[0].as_str(), block.labels[1].as_str()]
                };
                let member = members.iter().find(is_its);
                let has_instance = attribute(block, "count", &in_module) != Some(json!(0));
                assert_eq!(has_instance, member.is_some(), "{name}: {:?}", block.labels);
                let Some(member) = member else { continue };
                let unit = own
                    .iter()
                    .find(|unit| unit.object.id == member.object.id)
                    .expect("its conversion");
                let expected = evaluate(&blocks_of(&unit.conversion.hcl.text)[0].body, &in_own);
                let mut both = [evaluate(&block.body, &in_module), expected].map(Value::from);
                if member.conversion.form() == Form::Typed {
                    both.iter_mut().for_each(with_numbers_as_text);
                }
                assert_eq!(both[0], both[1], "{name}: {}", member.object.id);
                compared += 1;
            }
        }
        compared
    }
}

#[tokio::test]
async fn each_call_evaluates_back_to_its_own_objects() {
    let seed = std::env::var("LANDFALL_SEED").map_or(1, |seed| seed.parse().unwrap());
    let random = &mut fastrand::Rng::with_seed(seed);
    let (mut compared, mut hot_fixes, mut added) = (0, 0, 0);
    for (name, text) in cases() {
        let (case, folder) = (Files::of_text(&name, &text).objects, tempfile::tempdir().unwrap());
        let mut series = Series {
            name: &name,
            folder: folder.path(),
            forms: &Form::ALL[[0, 0, 1, 2][random.usize(..4)]..],
            imports: random.bool(),
            environments: LABELS[..3]
                .iter()
                .map(|label| environment(&case, label, random))
                .collect(),
            comments: 0,
        };
        if !series.run_module().await {
            continue;
        }
        compared += series.check();
        for round in 0..3 {
            series.edit_by_hand(random);
            if round == 1 {
                series.environments.push(environment(&case, LABELS[3], random));
                match series.run_module().await {
                    true => added += 1,
                    false => drop(series.environments.pop()),
                }
            } else {
                hot_fixes += usize::from(series.hot_fix(random));
            }
            compared += series.check();
        }
    }
    println!("{compared} objects, {hot_fixes} hot-fixes, {added} new environments");
    assert!(compared > 400 && hot_fixes > 12 && added > 12);
}

//! A seeded series of edits, made to the YAML and to the HCL of each form, must give the same objects.

use std::fs;
use std::ops::Range;

use fastrand::Rng;
use landfall::internals::hcl::{Entry, Shape, line_end, line_start, outline, read_yaml_heredoc, splice};
use landfall::internals::object::{items, read_documents};
use landfall::internals::provider::Form;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{ControlPlane, Snapshot, assert_behave_equally, forget_bookkeeping};

/// Enough for each target to get each kind of edit. `LANDFALL_ROUNDS` plays a longer series.
const ROUNDS: usize = 4;
/// `LANDFALL_SEED` plays another series.
const SEED: u64 = 1;

/// In each list the items differ in what the server fills in for them.
const OBJECTS: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: mill, labels: {team: grain, tier: back, zone: north}}
spec:
  selector: {matchLabels: {app: mill}}
  template:
    metadata: {labels: {app: mill}}
    spec:
      initContainers:
        - name: prepare
          image: prepare:1
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: MODE, value: fine}
            - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
          ports: [{name: dns, containerPort: 53, protocol: UDP}, {name: http, containerPort: 8080}]
      containers:
        - name: grinder
          image: grinder:1
          resources: {limits: {cpu: "1"}}
          readinessProbe: {httpGet: {port: 8080}}
        - {name: sifter, image: sifter, terminationMessagePolicy: FallbackToLogsOnError}
        - {name: scale, image: "scale:2", livenessProbe: {tcpSocket: {port: 9}}}
      volumes:
        - {name: recipes, configMap: {name: recipes}}
        - {name: scratch, emptyDir: {}}
        - {name: keys, secret: {secretName: keys, defaultMode: 256}}
---
apiVersion: v1
kind: Service
metadata: {name: mill, labels: {team: grain, tier: back}}
spec:
  selector: {app: mill}
  ports: [{name: http, port: 80}, {name: dns, port: 53, protocol: UDP}, {name: admin, port: 81, targetPort: admin}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: mill}
data: {grain: rye, grade: fine, sack: large}
"#;

/// A list or a map that the series edits.
struct Target {
    /// The object's position in `OBJECTS`.
    object: usize,
    /// The way to it in the object, and in the typed resource.
    keys: &'static str,
    blocks: &'static str,
    /// `None` for a map.
    new_item: Option<NewItem>,
}

/// Gives a new item with this name and number, and the inside of its typed block.
type NewItem = fn(&str, usize) -> (Value, String);

const TARGETS: &[Target] = &[
    Target {
        object: 0,
        keys: "metadata labels",
        blocks: "metadata labels",
        new_item: None,
    },
    Target {
        object: 1,
        keys: "metadata labels",
        blocks: "metadata labels",
        new_item: None,
    },
    Target {
        object: 2,
        keys: "data",
        blocks: "data",
        new_item: None,
    },
    Target {
        object: 0,
        keys: "spec template spec initContainers 0 env",
        blocks: "spec template spec init_container env",
        new_item: Some(|name, _| (json!({"name": name, "value": "new"}), "value = \"new\"".into())),
    },
    Target {
        object: 0,
        keys: "spec template spec initContainers 0 ports",
        blocks: "spec template spec init_container port",
        new_item: Some(|name, port| {
            (
                json!({"name": name, "containerPort": port}),
                format!("container_port = {port}"),
            )
        }),
    },
    Target {
        object: 0,
        keys: "spec template spec volumes",
        blocks: "spec template spec volume",
        new_item: Some(|name, _| (json!({"name": name, "emptyDir": {}}), "empty_dir {}".into())),
    },
    // A new typed item spells out what its neighbours do, as the guide says. The other forms need no more than YAML.
    Target {
        object: 0,
        keys: "spec template spec containers",
        blocks: "spec template spec container",
        new_item: Some(|name, _| {
            let policies = "image_pull_policy = \"Always\"\ntermination_message_policy = \"File\"";
            let resources = "resources {\nlimits = {}\nrequests = {}\n}";
            (
                json!({"name": name, "image": "new"}),
                format!("image = \"new\"\n{policies}\n{resources}"),
            )
        }),
    },
    Target {
        object: 1,
        keys: "spec ports",
        blocks: "spec port",
        new_item: Some(|name, port| {
            (
                json!({"name": name, "port": port}),
                format!("port = {port}\ntarget_port = {port}"),
            )
        }),
    },
];

/// Each names entries by their position, which for a map is among its sorted keys.
#[derive(Debug, Clone, Copy)]
enum Edit {
    Insert(usize),
    Delete(usize),
    Rename(usize),
    Swap(usize, usize),
}

/// One edit of one target, with the name and the number for what is new.
struct Step {
    target: &'static Target,
    edit: Edit,
    name: String,
    number: usize,
}

fn part<'a>(object: &'a mut Value, target: &Target) -> &'a mut Value {
    object
        .pointer_mut(&format!("/{}", target.keys.replace(' ', "/")))
        .expect("a target")
}

/// Every target gets each kind of edit in turn, at random positions, and is never emptied.
fn choose(target: &Target, object: &mut Value, turn: usize, random: &mut Rng) -> Edit {
    let part = part(object, target);
    let length = part.as_object().map_or(items(part).len(), serde_json::Map::len);
    let position = random.usize(..length);
    match turn % 4 {
        0 => Edit::Delete(position),
        1 => Edit::Insert(position),
        2 if part.is_array() && length > 1 => Edit::Swap(position, (position + random.usize(1..length)) % length),
        _ => Edit::Rename(position),
    }
}

impl Step {
    fn key_at(&self, object: &Value, position: usize) -> String {
        part(&mut object.clone(), self.target)
            .as_object()
            .and_then(|map| map.keys().nth(position).cloned())
            .expect("a key")
    }

    fn edit_object(&self, object: &mut Value) {
        let (before, name) = (object.clone(), self.name.clone());
        match (part(object, self.target), self.edit, self.target.new_item) {
            (Value::Array(list), Edit::Insert(at), Some(new_item)) => list.insert(at, new_item(&name, self.number).0),
            (Value::Array(list), Edit::Delete(at), _) => drop(list.remove(at)),
            (Value::Array(list), Edit::Rename(at), _) => list[at]["name"] = name.into(),
            (Value::Array(list), Edit::Swap(one, other), _) => list.swap(one, other),
            (Value::Object(map), Edit::Insert(_), _) => drop(map.insert(name, "new".into())),
            (Value::Object(map), Edit::Delete(at), _) => drop(map.remove(&self.key_at(&before, at))),
            (Value::Object(map), Edit::Rename(at), _) => {
                let value = map.remove(&self.key_at(&before, at)).expect("an entry");
                map.insert(name, value);
            }
            _ => unreachable!("{:?} of {}", self.edit, self.target.keys),
        }
    }

    /// Edits the text as a person would, and leaves the rest of it alone. `object` is the YAML before the edit.
    fn edit_hcl(&self, text: &str, form: Form, object: &Value) -> String {
        let kind = ["deployment", "service", "config_map"][self.target.object];
        let blocks = outline(text).expect("HCL");
        let resource = blocks
            .iter()
            .find(|block| block.labels.join(" ").contains(kind))
            .expect("a resource");
        if form == Form::Kubectl {
            let heredoc = resource.child("yaml_body").expect("a body").value.clone();
            let mut body = read_yaml_heredoc(&text[heredoc.clone()]).expect("YAML");
            self.edit_object(&mut body);
            return splice(text, vec![(heredoc, format!("<<YAML\n{body}\nYAML"))]);
        }
        let entries = self.entries(resource, form);
        let lines = |entry: &Entry| line_start(text, entry.span.start)..line_end(text, entry.span.end);
        let at = |position: usize| match self.target.new_item {
            Some(_) => entries[position],
            None => entries
                .iter()
                .find(|entry| entry.name == self.key_at(object, position))
                .expect("an entry"),
        };
        let name = &self.name;
        let edits: Vec<(Range<usize>, String)> = match (self.edit, self.target.new_item) {
            (Edit::Insert(position), new_item) => {
                let new = match new_item.map(|new_item| new_item(name, self.number)) {
                    None => format!("{name} = \"new\"\n"),
                    Some((_, inside)) if form == Form::Typed => {
                        format!("{} {{\nname = \"{name}\"\n{inside}\n}}\n", at(0).name)
                    }
                    Some((item, _)) => format!("{item},\n"),
                };
                vec![(lines(at(position)).start..lines(at(position)).start, new)]
            }
            (Edit::Delete(position), _) => vec![(lines(at(position)), String::new())],
            (Edit::Rename(position), None) => {
                vec![(at(position).span.start..at(position).value.start, format!("{name} = "))]
            }
            (Edit::Rename(position), _) => {
                vec![(
                    at(position).child("name").expect("a name").value.clone(),
                    format!("\"{name}\""),
                )]
            }
            (Edit::Swap(one, other), _) => {
                let [one, other] = [one, other].map(|position| lines(at(position)));
                vec![(one.clone(), text[other.clone()].into()), (other, text[one].into())]
            }
        };
        splice(text, edits)
    }

    /// The entries of the target's map, the items of its list, or its repeated blocks.
    fn entries<'a>(&self, resource: &'a Entry, form: Form) -> Vec<&'a Entry> {
        let way = if form == Form::Typed {
            self.target.blocks.to_owned()
        } else {
            format!("manifest {}", self.target.keys)
        };
        let (way, last) = way.rsplit_once(' ').unwrap_or(("", &way));
        let step = |entry: &'a Entry, step: &str| {
            step.parse()
                .map_or_else(|_| entry.child(step), |at: usize| entry.children.get(at))
        };
        let parent = way
            .split_whitespace()
            .try_fold(resource, step)
            .expect("the way to a target");
        match parent.child(last).expect("a target") {
            Entry {
                shape: Shape::Block, ..
            } => parent.children.iter().filter(|child| child.name == last).collect(),
            container => container.children.iter().collect(),
        }
    }
}

/// What the server would store if the edited YAML replaced each object.
fn as_the_yaml_gives(plane: &ControlPlane, objects: &[Value]) -> Snapshot {
    let file = tempfile::NamedTempFile::new().expect("a file");
    fs::write(
        &file,
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
    )
    .expect("a writable file");
    let mut snapshot = Snapshot::new();
    for form in Form::ALL {
        let printed = plane.kubectl_line(&format!(
            "replace --dry-run=server -n {form} -o json -f {}",
            file.path().display()
        ));
        let documents = serde_json::Deserializer::from_str(&printed)
            .into_iter::<Value>()
            .map(|it| it.expect("JSON"));
        for mut object in documents.flat_map(|it| it["items"].as_array().cloned().unwrap_or_else(|| vec![it])) {
            forget_bookkeeping(&mut object);
            snapshot.insert(
                format!("{}/{form}/mill", object["kind"].as_str().expect("a kind")),
                object,
            );
        }
    }
    snapshot
}

#[test]
fn an_edit_of_the_hcl_gives_the_object_that_the_same_edit_of_the_yaml_gives() {
    let Some(plane) = ControlPlane::start() else { return };
    let mut objects: Vec<_> = read_documents(OBJECTS)
        .into_iter()
        .map(|document| document.unwrap().value)
        .collect();
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    let mut decisions = serde_json::Map::new();
    for form in Form::ALL {
        plane.kubectl_line(&format!("create namespace {form}"));
        plane.apply(&OBJECTS.replace(
            "metadata: {name: mill",
            &format!("metadata: {{namespace: {form}, name: mill"),
        ));
        for kind in ["Deployment.apps", "Service", "ConfigMap"] {
            decisions.insert(format!("{kind}/{form}/mill"), json!({"form": form, "restart": true}));
        }
    }
    fs::write(
        folder.join("landfall.yaml"),
        json!({"version": 1, "decisions": {"objects": decisions}}).to_string(),
    )
    .unwrap();
    let export = "export deployments services configmaps -n typed,manifest,kubectl --strict --report - -o {}";
    let report = plane.landfall(export, folder).exits(0).json();
    plane.adopt(folder);
    plane.hand_over(folder);
    let uids = |objects: &Snapshot| {
        objects
            .values()
            .map(|object| object["metadata"]["uid"].clone())
            .collect::<Vec<_>>()
    };
    let uids_before = uids(&plane.snapshot(&report));

    let seed = std::env::var("LANDFALL_SEED").map_or(SEED, |seed| seed.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let offsets: Vec<_> = TARGETS.iter().map(|_| random.usize(..4)).collect();
    let rounds = std::env::var("LANDFALL_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        let mut story = format!("seed {seed}, round {round}:");
        for (target, offset) in TARGETS.iter().zip(&offsets) {
            let object = &mut objects[target.object];
            let edit = choose(target, object, round + offset, &mut random);
            let step = Step {
                target,
                edit,
                name: format!("new-{round}"),
                number: 9000 + round,
            };
            for form in Form::ALL {
                let file = folder.join(format!("{form}.tf"));
                fs::write(&file, step.edit_hcl(&fs::read_to_string(&file).unwrap(), form, object)).unwrap();
            }
            step.edit_object(object);
            story += &format!(" {edit:?} in {};", target.keys);
        }
        let applied = plane.terraform(folder, &["apply", "-no-color", "-auto-approve"]);
        assert!(
            applied.status.success(),
            "{story}\n{}",
            String::from_utf8_lossy(&applied.stderr)
        );
        let found = plane.snapshot(&report);
        assert_behave_equally(
            &found,
            &as_the_yaml_gives(&plane, &objects),
            &format!("{story} the HCL gave another"),
        );
        assert_eq!(uids(&found), uids_before, "{story} an object was replaced");
    }
    plane.landfall("verify {}", folder).exits(0);
}

//! `diff` and `verify` on a root that no export wrote, against seeded changes of the cluster and of the code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use landfall::internals::object::{items, text_of};
use serde_json::{Value, json};

use crate::support::{ControlPlane, copy_of, succeeded};

const WORKLOADS: [&str; 5] = ["typed", "manifest", "client-side", "server-side", "release"];
const POD: &str = "spec.template.spec";

/// Each object that is not in sync, with its verdict or one of its fields.
type Found = BTreeSet<(String, String)>;

/// What someone does, what puts it back, and what `diff` has to name.
struct Deed {
    does: String,
    undoes: String,
    found: Option<(String, String)>,
}

fn deed(does: impl Into<String>, undoes: impl Into<String>, found: Option<(&str, &str)>) -> Deed {
    Deed {
        does: does.into(),
        undoes: undoes.into(),
        found: found.map(|(object, field)| (object.into(), field.into())),
    }
}

fn deeds_to_workload(name: &str) -> Vec<Deed> {
    let (object, it) = (format!("Deployment.apps/default/{name}"), format!("deployment/{name}"));
    let patch = |pod: Value| {
        format!(
            "kubectl patch {it} -p '{}'",
            json!({"spec": {"template": {"spec": pod}}})
        )
    };
    let named = |does: String, undoes: String, field: &str| deed(does, undoes, Some((&object, field)));
    let image = |tag: &str| format!("kubectl set image {it} app=example.com/app:{tag}");
    let cpu = |amount: &str| format!("kubectl set resources {it} --limits=cpu={amount}");
    vec![
        named(image("hot"), image("1"), &format!("{POD}.containers[0].image")),
        named(
            cpu("2"),
            cpu("500m"),
            &format!("{POD}.containers[0].resources.limits.cpu"),
        ),
        named(
            patch(json!({"hostNetwork": true})),
            patch(json!({"hostNetwork": null})),
            &format!("{POD}.hostNetwork"),
        ),
        named(
            format!("kubectl set env {it} DEBUG=1"),
            format!("kubectl set env {it} DEBUG-"),
            &format!("{POD}.containers[0].env[1]"),
        ),
        named(
            format!("kubectl label {it} tier-"),
            format!("kubectl label {it} tier=web"),
            "metadata.labels.tier",
        ),
        deed(format!("kubectl rollout restart {it}"), "true", None),
        deed(
            format!("kubectl annotate {it} seen=yes --field-manager=backup-controller"),
            format!("kubectl annotate {it} seen-"),
            None,
        ),
        deed("true", "true", None),
    ]
}

/// One list for each object, so that a round changes none twice.
fn deeds() -> Vec<Vec<Deed>> {
    let set = |object: &str, map: &str, key: &str, value: &str| {
        format!("kubectl patch {object} -p '{}'", json!({map: {key: value}}))
    };
    let mut all = Vec::from(WORKLOADS.map(deeds_to_workload));
    for name in ["one", "two"] {
        let (object, it) = (format!("ConfigMap/default/{name}"), format!("configmap/{name}"));
        all.push(vec![
            deed(
                set(&it, "data", "mode", "hot"),
                set(&it, "data", "mode", "plain"),
                Some((&object, "data.mode")),
            ),
            deed(set(&it, "data", "rotated", "again"), "true", None),
        ]);
    }
    let password = |value| set("secret/db", "stringData", "password", value);
    let secret = Some(("Secret/default/db", "data.password"));
    all.push(vec![
        deed(password("second-7Hh3Nn0Q55"), password("first-Zq81xkT44"), secret),
        deed("true", "true", None),
    ]);
    let peer = |namespaces: Value| {
        let peer = json!({"podSelector": {"matchLabels": {"app": "typed"}}, "namespaceSelector": namespaces});
        format!(
            "kubectl patch networkpolicy/open --type=merge -p '{}'",
            json!({"spec": {"ingress": [{"from": [peer]}]}})
        )
    };
    let selector = Some((
        "NetworkPolicy.networking.k8s.io/default/open",
        "spec.ingress[0].from[0].namespaceSelector",
    ));
    all.push(vec![
        deed(peer(Value::Null), peer(json!({})), selector),
        deed("true", "true", None),
    ]);
    let label = |words: &str| format!("kubectl label namespace/default --overwrite {words}");
    all.push(vec![
        deed(
            label("tier=db"),
            label("tier=web"),
            Some(("Namespace/default", "metadata.labels.tier")),
        ),
        deed(label("beside=it"), label("beside-"), None),
    ]);
    all
}

#[track_caller]
fn drift(plane: &ControlPlane, root: &Path) -> Found {
    let run = plane.landfall("diff --json {}", root);
    assert!(
        !run.stdout.contains("Zq81xkT44") && !run.stdout.contains("7Hh3Nn0Q55"),
        "{}",
        run.stdout
    );
    let (answer, mut found) = (run.json(), Found::new());
    assert_eq!(items(&answer["objects"]).len(), 11, "{answer:#}");
    for entry in items(&answer["objects"])
        .iter()
        .filter(|entry| entry["verdict"] != "in-sync")
    {
        let fields = Some(items(&entry["fields"])).filter(|fields| !fields.is_empty());
        let said = fields.unwrap_or(std::slice::from_ref(&entry["verdict"]));
        found.extend(
            said.iter()
                .map(|it| (text_of(&entry["object"]).into(), text_of(it).into())),
        );
    }
    run.exits(if found.is_empty() { 0 } else { 3 });
    found
}

/// The scalars that people can write, by workload and then by JSON pointer.
fn scalars(plane: &ControlPlane) -> BTreeMap<String, BTreeSet<(String, String)>> {
    fn add(value: &Value, place: String, all: &mut BTreeSet<(String, String)>) {
        match value {
            Value::Object(map) => map.iter().for_each(|(key, it)| add(it, format!("{place}.{key}"), all)),
            Value::Array(list) => (0..list.len()).for_each(|at| add(&list[at], format!("{place}[{at}]"), all)),
            scalar => drop(all.insert((place, scalar.as_str().map_or(scalar.to_string(), Into::into)))),
        }
    }
    let of_workload = |workload: &Value| {
        let mut all = BTreeSet::new();
        add(&workload["spec"], "spec".into(), &mut all);
        add(&workload["metadata"]["labels"], "metadata.labels".into(), &mut all);
        (text_of(&workload["metadata"]["name"]).to_owned(), all)
    };
    items(&plane.get_json(&["deployments"])["items"])
        .iter()
        .map(of_workload)
        .collect()
}

/// Requires that the apply changes the very fields that `verify` has named, to the values that it has shown.
fn edit_and_apply(plane: &ControlPlane, root: &Path, random: &mut fastrand::Rng, round: usize) {
    let mut edit = |name: &str| {
        let label = random.bool().then(|| format!("label-{round}"));
        let mode = random.bool().then(|| format!("mode-{round}"));
        (
            name.to_owned(),
            json!({"tag": random.usize(1..3), "label": label, "mode": mode}),
        )
    };
    let edits: serde_json::Map<_, _> = WORKLOADS.iter().map(|name| edit(name)).collect();
    std::fs::write(root.join("edits.auto.tfvars.json"), json!({"edits": edits}).to_string()).expect("a file");
    let verified = plane
        .landfall("verify --json --expect-changes {}", root)
        .exits(0)
        .json();
    let before = scalars(plane);
    succeeded(plane.terraform(root, &["apply", "-no-color", "-auto-approve"]));

    let shown = items(&verified["objects"])
        .iter()
        .flat_map(|entry| items(&entry["changes"]));
    let shown: BTreeMap<_, _> = shown.map(|change| (text_of(&change["name"]), change)).collect();
    for (name, after) in scalars(plane) {
        let change = shown.get(name.as_str()).copied().unwrap_or(&Value::Null);
        let named: BTreeSet<_> = items(&change["fields"]).iter().map(text_of).collect();
        let changed = before[&name]
            .symmetric_difference(&after)
            .map(|(place, _)| place.as_str());
        assert_eq!(named, changed.collect(), "round {round}, {name}: {verified:#}");
        for (sign, gone, stays) in [('-', &before[&name], &after), ('+', &after, &before[&name])] {
            let lines: Vec<_> = text_of(&change["diff"])
                .lines()
                .filter(|line| line.starts_with(sign))
                .collect();
            let values: Vec<_> = gone.difference(stays).map(|(_, value)| value).collect();
            let is_shown = |value: &&String| lines.iter().any(|line| line.ends_with(value.as_str()));
            assert!(
                lines.len() == values.len() && values.iter().all(is_shown),
                "{name}: {change:#}"
            );
        }
        assert_eq!(
            change["rolls"] == true,
            named.iter().any(|field| field.starts_with(POD))
        );
    }
}

#[test]
fn diff_names_what_people_changed_and_verify_shows_what_the_apply_does() {
    let Some(plane) = ControlPlane::start() else { return };
    let copy = copy_of("tests/estates/every-form");
    let root = copy.path();
    plane.landfall("diff {}", root).exits(3).says("nothing was compared");
    succeeded(plane.terraform(root, &["init", "-no-color"]));
    succeeded(plane.terraform(root, &["apply", "-no-color", "-auto-approve"]));
    assert_eq!(drift(&plane, root), Found::new());

    let number = |name: &str, usual: u64| std::env::var(name).map_or(usual, |it| it.parse().expect("a number"));
    let mut random = fastrand::Rng::with_seed(number("LANDFALL_SEED", 1));
    let rounds = number("LANDFALL_ROUNDS", 2) as usize;
    for round in 0..rounds {
        edit_and_apply(&plane, root, &mut random, round);
        assert_eq!(drift(&plane, root), Found::new(), "after the apply of round {round}");
    }
    std::fs::remove_file(root.join("edits.auto.tfvars.json")).unwrap();
    succeeded(plane.terraform(root, &["apply", "-no-color", "-auto-approve"]));

    let run = |lines: Vec<&str>| plane.run_script(&format!("set -e\n{}", lines.join("\n"))).exits(0);
    for round in 0..rounds * 3 {
        let pick = |mut deeds: Vec<Deed>| deeds.swap_remove(random.usize(..deeds.len()));
        let done: Vec<_> = deeds().into_iter().map(pick).collect();
        run(done.iter().map(|it| it.does.as_str()).collect());
        let wanted: Found = done.iter().filter_map(|it| it.found.clone()).collect();
        assert_eq!(drift(&plane, root), wanted, "round {round}");
        run(done.iter().map(|it| it.undoes.as_str()).collect());
    }
    assert_eq!(drift(&plane, root), Found::new());

    let upgrade = format!(
        "helm upgrade release '{}/chart' --reuse-values --set mode=hot",
        root.display()
    );
    run(vec![&upgrade, "kubectl delete configmap/two"]);
    let wanted = [
        ("ConfigMap/default/two", "missing"),
        ("Release.helm.sh/default/release", "values.mode"),
    ];
    assert_eq!(
        drift(&plane, root),
        wanted.map(|(object, what)| (object.into(), what.into())).into()
    );
    run(vec!["helm rollback release"]);
    assert_eq!(drift(&plane, root).len(), 1);
}

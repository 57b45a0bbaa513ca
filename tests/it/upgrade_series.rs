//! Two states share code in each way that Terraform allows. One is upgraded, and the other's plan must not destroy.
//!
//! `LANDFALL_SEED` picks the blocks, the program, and whether Landfall can find the other state.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::support::{ControlPlane, LANDFALL, Run};
use crate::upgrade::{moves_between_types, read, root_with, write};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Sharing {
    LinkedFile,
    Call,
    CallInJson,
    PartialBackend,
    Workspace,
    /// The upgrade runs in a clone whose backend is not initialised.
    NoStateAtHand,
}

/// One state, and how commands reach it.
struct Stage<'a> {
    plane: &'a ControlPlane,
    program: &'static str,
    root: PathBuf,
    environment: Vec<(&'static str, String)>,
}

impl Stage<'_> {
    fn run(&self, mut command: Command, words: &str) -> Run {
        command.args(words.split(' ')).current_dir(&self.root);
        Run::of(command.envs(self.environment.clone()), b"")
    }

    fn terraform(&self, words: &str) -> Run {
        self.run(self.plane.command(self.program), &format!("{words} -no-color"))
    }

    fn landfall(&self, words: &str) -> Run {
        self.run(self.plane.command(LANDFALL), words)
    }

    fn adopt(&self) -> Run {
        self.landfall(&format!("adopt . --yes --terraform {}", self.program))
    }

    #[track_caller]
    fn plan_keeps_every_object(&self) {
        let plan = self.terraform("plan").exits(0).stdout;
        let keeps_all = plan.contains("0 to add, 0 to change, 0 to destroy") || plan.contains("No changes.");
        assert!(keeps_all && !plan.contains("read during apply"), "{plan}");
    }
}

fn config_map(label: &str, repeat: &str, name: &str) -> String {
    format!("resource \"kubernetes_config_map\" \"{label}\" {{\n  {repeat}\n  metadata {{ name = \"{name}\" }}\n}}\n")
}

/// Blocks whose instances both states have, or only one. With a single block, no other's guard can hide a missing one.
fn blocks(prefix: &str, has_same_addresses: bool, random: &mut fastrand::Rng) -> String {
    let name = |rest: &str| format!("{prefix}-${{var.stage}}-{rest}");
    let mut blocks = vec![
        config_map("plain", "", &name("plain")),
        config_map("only", "count = var.stage == \"prod\" ? 1 : 0", &name("only")),
        config_map(
            "more",
            "count = var.stage == \"prod\" ? 2 : 1",
            &name("more-${count.index}"),
        ),
        config_map("keyed", "for_each = toset([var.stage, \"both\"])", &name("${each.key}")),
        config_map("counted", "count = 1", &name("counted"))
            + "moved {\n  from = kubernetes_config_map.first\n  to = kubernetes_config_map.counted\n}\n"
            + "moved {\n  from = kubernetes_config_map.counted\n  to = kubernetes_config_map.counted[0]\n}\n",
    ];
    if has_same_addresses {
        blocks.retain(|block| !block.contains("var.stage ==") && !block.contains("for_each"));
    }
    random.shuffle(&mut blocks);
    format!("variable \"stage\" {{}}\n{}", blocks[..random.usize(1..=2)].concat())
}

fn call(source: &str) -> String {
    format!("variable \"stage\" {{}}\nmodule \"app\" {{\n  source = \"{source}\"\n  stage = var.stage\n}}\n")
}

/// Writes the code of `dev`, and of `prod` where that has a folder. Gives the name of prod's root.
fn write_code(folder: &Path, sharing: Sharing, blocks: &str, is_hidden: bool, in_module: bool) -> &'static str {
    if in_module {
        write(folder, "dev/app/main.tf", blocks);
        write(folder, "dev/main.tf", &call("./app"));
    } else {
        write(folder, "dev/main.tf", blocks);
    }
    let backend = |settings: &str| {
        let block = format!("terraform {{\n  backend \"local\" {{ {settings} }}\n}}\n");
        write(folder, "dev/backend.tf", &block);
    };
    match sharing {
        Sharing::LinkedFile => {
            fs::create_dir(folder.join("prod")).expect("a writable folder");
            symlink("../dev/main.tf", folder.join("prod/main.tf")).expect("a writable folder");
        }
        Sharing::Call => write(folder, "prod/main.tf", &call("../dev/app")),
        Sharing::CallInJson => {
            let module = json!({ "app": { "source": "../dev/app", "stage": "prod" } });
            write(folder, "prod/main.tf.json", &json!({ "module": module }).to_string());
        }
        // Nothing tells that another `init` overrides the path.
        Sharing::PartialBackend if is_hidden => backend("path = \"dev.tfstate\""),
        Sharing::PartialBackend | Sharing::NoStateAtHand => backend(""),
        Sharing::Workspace => {}
    }
    if folder.join("prod").exists() { "prod" } else { "dev" }
}

fn upgrade_one_and_plan_the_other(plane: &ControlPlane, sharing: Sharing, is_hidden: bool, seed: u64) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let program = ["terraform", "tofu"][random.usize(..2)];
    // There the imports take the other state past each guard, and only the check of their names can stop it.
    let has_same_addresses = sharing == Sharing::PartialBackend && is_hidden;
    let blocks = blocks(&format!("s{seed}"), has_same_addresses, random);
    let in_module = match sharing {
        Sharing::LinkedFile => false,
        Sharing::Call | Sharing::CallInJson => true,
        _ => random.bool(),
    };
    println!("{sharing:?} with {program}, hidden: {is_hidden}, in a module: {in_module}\n{blocks}");
    let repository = root_with("");
    let folder = repository.path();
    let prod_root = write_code(folder, sharing, &blocks, is_hidden, in_module);

    let [dev, prod] = [("dev", "dev"), ("prod", prod_root)].map(|(name, root)| {
        let mut stage = Stage {
            plane,
            program,
            root: folder.join(root),
            environment: vec![("TF_VAR_stage", name.into()), ("TF_DATA_DIR", format!(".{name}"))],
        };
        if sharing == Sharing::Workspace && name == "prod" {
            stage.environment.push(("TF_WORKSPACE", name.into()));
        }
        if sharing == Sharing::NoStateAtHand && name == "dev" {
            return stage;
        }
        match stage.root.join("backend.tf").exists() {
            true => stage.terraform(&format!("init -backend-config=path={name}.tfstate")),
            false => stage.terraform("init"),
        }
        .exits(0);
        stage.terraform("apply -auto-approve").exits(0);
        stage
    });

    // The search for other users passes over a folder whose name starts with a dot.
    let traces = ["prod", "dev/terraform.tfstate.d"].map(|path| folder.join(path));
    let trace = traces.iter().find(|path| is_hidden && path.exists());
    trace.inspect(|path| fs::rename(path, folder.join(".hidden")).expect("a writable folder"));
    let run = dev.landfall(if is_hidden {
        "upgrade . --write"
    } else {
        "upgrade . --write --all"
    });
    let run = run.exits(if sharing == Sharing::NoStateAtHand { 3 } else { 0 });
    trace.inspect(|path| fs::rename(folder.join(".hidden"), path).expect("a writable folder"));

    let refusal = prod.terraform("plan").exits(1).stderr;
    let guards = match has_same_addresses {
        true => &["Resource precondition failed"][..],
        false => &["Move Resource State Not Supported", "landfall-upgrade.tf"],
    };
    assert!(guards.iter().any(|guard| refusal.contains(guard)), "{refusal}");

    if sharing != Sharing::NoStateAtHand {
        if run.stderr.contains("landfall adopt .") {
            dev.adopt().exits(0);
        }
        dev.plan_keeps_every_object();
    }
    for path in ["dev/landfall-upgrade.tf", "dev/app/landfall-upgrade.tf"] {
        fs::remove_file(folder.join(path)).ok();
    }
    prod.adopt().exits(0);
    prod.plan_keeps_every_object();
}

fn applied_root<'a>(plane: &'a ControlPlane, root: &TempDir) -> Stage<'a> {
    let stage = Stage {
        plane,
        program: "terraform",
        root: root.path().into(),
        environment: Vec::new(),
    };
    stage.terraform("init").exits(0);
    stage.terraform("apply -auto-approve").exits(0);
    stage
}

/// The import of the Secret is followed by an update, and the data source two modules away would wait for it.
fn no_read_is_put_off(plane: &ControlPlane) {
    let root = crate::support::copy_of("tests/estates/waiting");
    fs::create_dir(root.path().join(".git")).expect("a writable folder");
    let stage = applied_root(plane, &root);
    stage.landfall("upgrade . --write").exits(3).says("put off the reads");
    assert!(read(root.path(), "app/main.tf").contains("kubernetes_config_map_v1"));
    stage.plan_keeps_every_object();

    stage.landfall("upgrade . --write --all").exits(0);
    stage.adopt().exits(0);
    stage.plan_keeps_every_object();
}

/// Under a new type the user's move would not find the instance, and the plan would destroy it.
fn adopt_waits_for_a_move_that_the_state_lacks(plane: &ControlPlane) {
    let keyed = |key: &str| config_map("late", &format!("for_each = toset([\"{key}\"])"), "late");
    let root = root_with(&keyed("a"));
    let stage = applied_root(plane, &root);
    let moved = "moved {\n  from = kubernetes_config_map.late[\"a\"]\n  to = kubernetes_config_map.late[\"b\"]\n}\n";
    write(root.path(), "main.tf", &(keyed("b") + moved));
    let [state, elsewhere] = ["terraform.tfstate", "elsewhere"].map(|name| root.path().join(name));
    fs::rename(&state, &elsewhere).expect("a writable folder");
    stage.landfall("upgrade . --write").exits(0);
    fs::rename(&elsewhere, &state).expect("a writable folder");

    stage
        .terraform("plan")
        .exits(1)
        .says("Move Resource State Not Supported");
    stage.adopt().exits(1).says("is not applied yet");
}

/// All of it shares one control plane, which takes longer to start than any part.
#[test]
fn no_plan_destroys_after_an_upgrade() {
    let Some(plane) = ControlPlane::start() else { return };
    if !moves_between_types(&plane) {
        return;
    }
    let seed = std::env::var("LANDFALL_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    for (sharing, is_hidden) in [
        (Sharing::LinkedFile, random.bool()),
        (Sharing::Call, random.bool()),
        (Sharing::CallInJson, random.bool()),
        (Sharing::PartialBackend, false),
        (Sharing::PartialBackend, true),
        (Sharing::Workspace, random.bool()),
        (Sharing::NoStateAtHand, true),
    ] {
        upgrade_one_and_plan_the_other(&plane, sharing, is_hidden, random.u64(..));
    }
    no_read_is_put_off(&plane);
    adopt_waits_for_a_move_that_the_state_lacks(&plane);
}

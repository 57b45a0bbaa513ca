//! The docs: their reference tables, made from the code's own data, and their links.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use landfall::internals::diagnostic::Code;
use landfall::internals::provider::{Absent, Block, Quirk, typed_resource};
use landfall::internals::schema::Schema;
use landfall::internals::select::skips_all;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{assert_page_ends_with, convert, project_file};

#[test]
fn the_tables_of_codes_are_current() {
    let mut page = String::from("| Finding | Meaning | Choices |\n|---|---|---|\n");
    for (code, meaning, choices) in Code::FINDINGS {
        page += &format!("| `{code}` | {meaning} | {choices} |\n");
    }
    page += "\n| Notice | Level | Meaning |\n|---|---|---|\n";
    for (code, meaning) in Code::NOTICES {
        let level = format!("{:?}", code.usual_level()).to_lowercase();
        page += &format!("| `{code}` | {level} | {meaning} |\n");
    }
    assert_page_ends_with("docs/findings.md", &page);

    let troubles = std::fs::read_to_string(project_file("docs/troubles.md")).unwrap();
    for code in Code::TROUBLES {
        assert!(troubles.contains(&format!("`{code}`")), "docs/troubles.md lacks {code}");
    }
}

#[test]
fn the_tables_of_flags_are_current_and_each_command_has_an_example() {
    let root = landfall::internals::cli::command();
    let mut page = String::new();
    for command in [&root].into_iter().chain(root.get_subcommands()) {
        let name = if command.get_name() == "landfall" {
            "landfall".into()
        } else {
            format!("landfall {}", command.get_name())
        };
        let example = command
            .get_after_help()
            .unwrap_or_else(|| panic!("{name} has no example"))
            .to_string();
        let examples: String = example
            .lines()
            .skip(1)
            .map(|line| format!("{}\n", line.trim()))
            .collect();
        write!(
            page,
            "## `{name}`\n\n{}.\n\n```sh\n{examples}```\n\n",
            command.get_about().unwrap().to_string().trim_end_matches('.')
        )
        .unwrap();
        let flags: Vec<_> = command
            .get_arguments()
            .filter(|flag| flag.get_help().is_some())
            .collect();
        page += if flags.is_empty() {
            ""
        } else {
            "| Flag | Meaning |\n|---|---|\n"
        };
        for flag in &flags {
            let takes_value = flag.get_action().takes_values() && !flag.is_require_equals_set();
            let choices: Vec<_> = flag
                .get_possible_values()
                .iter()
                .map(|value| value.get_name().to_owned())
                .collect();
            let value = flag
                .get_value_names()
                .map(|names| names[0].to_string())
                .filter(|_| takes_value);
            let spelling = [
                flag.get_short().map(|short| format!("-{short},")),
                flag.get_long().map(|long| format!("--{long}")),
                value,
            ];
            let choices = if takes_value && !choices.is_empty() {
                format!(". One of: {}", choices.join(", "))
            } else {
                String::new()
            };
            let help = flag.get_help().unwrap().to_string().replace('*', "`*`");
            writeln!(
                page,
                "| `{}` | {help}{choices} |",
                spelling.into_iter().flatten().collect::<Vec<_>>().join(" ")
            )
            .unwrap();
        }
        page += if flags.is_empty() { "" } else { "\n" };
    }
    assert_page_ends_with("docs/commands.md", &format!("{}\n", page.trim_end()));
}

/// The fields that a typed resource lacks, and those of which it cannot carry every value.
#[derive(Default, PartialEq)]
struct Limits {
    missing: BTreeSet<String>,
    partial: BTreeSet<String>,
}

fn collect(kind: &str, schema: Schema<'static>, block: &'static Block, limits: &mut Limits, pod: &mut Limits) {
    let pairs: Vec<_> = block
        .pairs(schema)
        .iter()
        .chain(block.group().map_or(&[][..], |(_, group)| group.pairs(schema)))
        .collect();
    for (key, _) in schema
        .properties()
        .filter(|(key, _)| !["apiVersion", "kind", "status"].contains(key) && schema.name() != "ObjectMeta")
    {
        let name = format!("`{}.{key}`", schema.name());
        let Some(pair) = pairs.iter().find(|pair| pair.key == key) else {
            limits.missing.insert(name);
            continue;
        };
        if pair.quirks(kind).any(|quirk| {
            matches!(
                quirk,
                Quirk::Rejects(..) | Quirk::Alters(..) | Quirk::WhenAbsent(Absent::Impossible(..))
            )
        }) {
            limits.partial.insert(name);
        }
        let inner = if pair.schema.r#type() == "array" {
            pair.schema.item()
        } else {
            pair.schema
        };
        match &pair.field.block {
            Some(block) if inner.name() == "PodSpec" => collect(kind, inner, block, pod, &mut Limits::default()),
            Some(block) => collect(kind, inner, block, limits, pod),
            None => {}
        }
    }
}

#[test]
fn the_table_of_kinds_is_current() {
    let list = |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join(", ");
    let (mut rows, mut pod) = (BTreeMap::new(), Limits::default());
    for line in fs::read_to_string(project_file("assets/kubernetes-kinds.tsv"))
        .unwrap()
        .lines()
    {
        let (api_version, kind) = line.split_once('\t').unwrap().0.rsplit_once('/').unwrap();
        if kind.ends_with("Review") || kind == "Binding" {
            continue; // These are requests, and are never stored.
        }
        let mut limits = Limits::default();
        let typed = typed_resource(api_version, kind).map_or("none".into(), |(name, block)| {
            collect(
                kind,
                Schema::built_in(api_version, kind).unwrap(),
                block,
                &mut limits,
                &mut pod,
            );
            format!("`{name}`")
        });
        let bare = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: x}}\n");
        let run = convert("--forms manifest --include generated,built-in --accept *", bare);
        let said = run.exits(if *kind == *"Secret" { 3 } else { 0 }).stderr;
        let manifest = ["manifest-fails", "secret-in-plan"]
            .into_iter()
            .find(|code| said.contains(code))
            .map_or("yes".into(), |code| format!("no: `{code}`"));
        let skipped = skips_all(api_version.split_once('/').map_or("", |(group, _)| group), kind)
            .map(|reason| format!(" (skipped: {reason})"));
        let row = format!(
            "| {kind}{} | {api_version} | {typed} | {manifest} | {} | {} |\n",
            skipped.unwrap_or_default(),
            list(&limits.missing),
            list(&limits.partial)
        );
        rows.insert((kind.to_owned(), api_version.to_owned()), row);
    }
    let head = "| Kind | API | Typed resource | Manifest | The typed resource lacks | It cannot carry every value of |\n|---|---|---|---|---|---|\n";
    let pods = format!(
        "\n## In every pod spec\n\nThe typed resources lack {}.\n\nThey cannot carry every value of {}.\n",
        list(&pod.missing),
        list(&pod.partial)
    );
    assert_page_ends_with(
        "docs/kinds.md",
        &[head, &rows.into_values().collect::<String>(), &pods].concat(),
    );
}

#[test]
fn the_guide_and_the_finding_give_one_way_to_leave_each_tool() {
    let guide = fs::read_to_string(project_file("docs/migrating.md")).unwrap();
    for mark in [
        "annotations: {meta.helm.sh/release-name: a}",
        "labels: {argocd.argoproj.io/instance: a}",
        "labels: {kustomize.toolkit.fluxcd.io/name: a}",
    ] {
        let object = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, {mark}}}}}");
        let said = crate::support::convert("--include managed", object).exits(0).stderr;
        let advice = said
            .split_once("what Terraform does. ")
            .unwrap()
            .1
            .split_once(" [managed]")
            .unwrap()
            .0;
        assert!(guide.contains(advice), "{advice}");
    }
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &str) -> BTreeSet<String> {
    let (mut anchors, mut heading) = (BTreeSet::new(), String::new());
    for event in Parser::new_ext(page, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let mut plain = heading.to_lowercase().replace(' ', "-");
                plain.retain(|c| c.is_alphanumeric() || "-_".contains(c));
                let (mut anchor, mut repeats) = (plain.clone(), 0);
                while !anchors.insert(anchor) {
                    repeats += 1;
                    anchor = format!("{plain}-{repeats}");
                }
            }
            _ => {}
        }
    }
    anchors
}

/// The links and images of a page that lead to no file, or to no heading. Those to other sites are not followed.
fn dead_links(page: &Path) -> Vec<String> {
    let leads_somewhere = |link: &str| {
        let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = match path {
            "" => page.to_owned(),
            _ => page.with_file_name(path),
        };
        let has_anchor = || fs::read_to_string(&target).is_ok_and(|text| anchors(&text).contains(anchor));
        target.exists() && (anchor.is_empty() || has_anchor())
    };
    let text = fs::read_to_string(page).expect("a page");
    let links = Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    links
        .filter(|link| !link.contains("://") && !leads_somewhere(link))
        .collect()
}

#[test]
fn a_link_is_dead_without_its_file_or_its_heading() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.md");
    let headings = "# `--dry-run`, and why\n# Twice\n# Twice\n```sh\n# Comment\n[a](code.md)\n```\n";
    let links = "[a](#--dry-run-and-why) [b](page.md#twice-1) [c](#twice-2) [d](#comment) ![e](gone.svg)";
    fs::write(&page, [headings, links].concat()).unwrap();
    assert_eq!(dead_links(&page), ["#twice-2", "#comment", "gone.svg"]);
}

#[test]
fn no_page_has_a_dead_link() {
    let at_the_top = walkdir::WalkDir::new(project_file("")).max_depth(1);
    let files = at_the_top
        .into_iter()
        .chain(walkdir::WalkDir::new(project_file("docs")));
    let pages: Vec<PathBuf> = files
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect();
    assert!(pages.len() > 10);
    let mut dead: BTreeMap<_, _> = pages.iter().map(|page| (page, dead_links(page))).collect();
    dead.retain(|_, links| !links.is_empty());
    assert!(dead.is_empty(), "{dead:#?}");
}

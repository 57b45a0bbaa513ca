//! The config file, and the pages that are generated from the key table.

use std::fs;

use landfall::internals::config::{BINDINGS, Binding, Config, Role, Settings};
use landfall::internals::diagnostic::described;
use ratatui::style::{Color, Style};
use tempfile::TempDir;

use crate::screen::SHOP;
use crate::screen_driver::{Screen, objects};
use crate::support::{assert_page_ends_with, project_file};

fn read(config: &str, theme: &str) -> (Config, Vec<String>) {
    let home = TempDir::new().expect("a temporary folder");
    fs::create_dir(home.path().join("themes")).expect("a writable folder");
    fs::write(home.path().join("themes/own.yaml"), theme).expect("a writable folder");
    fs::write(home.path().join("config.yaml"), config).expect("a writable folder");
    let (config, warnings) = Config::read(&home.path().join("config.yaml"));
    (config, described(&warnings))
}

#[test]
fn the_docs_list_every_key() {
    let row = |it: &Binding| format!("| `{}` | `{}` | {} |\n", it.keys.join("` `"), it.name, it.help);
    let rows: String = BINDINGS.iter().map(row).collect();
    assert_page_ends_with(
        "docs/screen.md",
        &format!("| Keys | Name in the config file | What it does |\n|---|---|---|\n{rows}"),
    );
}

#[test]
fn the_default_config_lists_every_action() {
    let text = fs::read_to_string(project_file("config/config.yaml")).unwrap();
    for binding in BINDINGS {
        let line = format!(
            "  # {:<34}# {}\n",
            format!("{}: {:?}", binding.name, binding.keys),
            binding.help
        );
        assert!(text.contains(&line), "config/config.yaml lacks:\n{line}");
    }
}

#[test]
fn the_default_config_says_what_the_defaults_are() {
    let text = fs::read_to_string(project_file("config/config.yaml")).unwrap();
    let (start, keys) = text.split_once("\nkeys:\n").unwrap();
    for text in [
        text.clone(),
        format!("{start}\nkeys:\n{}", keys.replace("\n  # ", "\n  ")),
    ] {
        let (config, warnings) = read(&text, "");
        assert_eq!(
            (warnings, Settings::default().with(&config.export)),
            (Vec::new(), Settings::default())
        );
        assert_eq!(
            format!(
                "{:?}",
                Config {
                    export: Default::default(),
                    ..config
                }
            ),
            format!("{:?}", Config::default())
        );
    }
}

#[test]
fn a_chosen_key_works_and_shows_in_the_footer() {
    let (config, warnings) = read("keys:\n  mark: [v, 1]\n  all: d\n", "");
    assert!(
        warnings.len() == 1 && warnings[0].contains("`all` takes the only key of `diff`"),
        "{warnings:?}"
    );
    let mut screen = Screen::with(objects(SHOP), |launch| launch.config = config);
    screen
        .press(" ")
        .shows("v mark  d all")
        .shows("0 marked")
        .press("1")
        .shows("1 marked")
        .press("d")
        .shows("2 marked");
}

#[test]
fn a_theme_of_ones_own_lies_under_single_styles() {
    let (config, warnings) = read(
        "theme: own\nstyles: {key: bold red on 17}",
        "key: blue\nmuted: '#102030'",
    );
    assert_eq!(warnings, Vec::<String>::new());
    assert_eq!(
        config.theme[Role::Key],
        Style::new().bold().red().bg(Color::Indexed(17))
    );
    assert_eq!(config.theme[Role::Muted], Style::new().fg(Color::Rgb(16, 32, 48)));
}

#[test]
fn each_mistake_names_its_line() {
    for (config, theme, named) in [
        (
            "mouse: true\nkeys:\n  up: k\n  marc: v",
            "",
            "nearest is `mark`) at line 4",
        ),
        ("keys:\n  up: k\n  mark:\n    - v\n    - hyper-x", "", "line 5"),
        ("styles:\n  key: red\n  muted: greyish", "", "line 3"),
        ("mouse: true\ncolour: red", "", "line 2"),
        ("colour: red", "", "line 1"),
        (
            "theme: own",
            "key: red\nborder: red",
            "own.yaml: unknown variant `border`",
        ),
        ("theme: missing", "", "missing.yaml"),
    ] {
        let (_, warnings) = read(config, theme);
        assert!(
            warnings.len() == 1 && warnings[0].contains(named),
            "{named}: {warnings:?}"
        );
    }
}

//! Prints the benchmark's rows for the time from a key to its frame, on a screen of 200 by 60.

#[path = "../it/support/keys.rs"]
mod keys;

use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::{Map, Value, json};

use landfall::internals::config::{Config, Overrides};
use landfall::internals::object::Object;
use landfall::internals::source::Memory;
use landfall::internals::tui::{App, FirstPage, Launch, Namespace, Origin};

use keys::typed;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZE: (u16, u16) = (200, 60);
const KEYS: usize = 1000;

fn main() -> std::io::Result<()> {
    for (place, mut samples) in [
        ("a list of 50,000 objects", list_key_to_frame(50_000)?),
        ("a 1 MB CRD", crd_key_to_frame(1 << 20)?),
    ] {
        samples.sort();
        println!(
            "| key to frame in {place}, 99th percentile | {:.1?} | | |",
            samples[samples.len() * 99 / 100]
        );
    }
    Ok(())
}

/// Keys that move, mark and filter in a list of `objects` objects.
fn list_key_to_frame(objects: usize) -> std::io::Result<Vec<Duration>> {
    let config_map = |number: usize| {
        let metadata = json!({"name": format!("settings-{number}"), "namespace": format!("team-{}", number % 100)});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"mode": "on"}})
    };
    sample(
        (0..objects).map(config_map).collect(),
        "",
        "jjjjjjjj jjkkGkkk gjj/47\n jj\u{1b}",
    )
}

/// Keys that move and search in the code of a CRD of about `bytes` bytes.
fn crd_key_to_frame(bytes: usize) -> std::io::Result<Vec<Duration>> {
    let property = json!({"type": "string", "description": "What this field is for. ".repeat(4)});
    let count = bytes / (property.to_string().len() + 16);
    let properties: Map<_, _> = (0..count)
        .map(|number| (format!("field{number}"), property.clone()))
        .collect();
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": properties}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "giants.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Giant", "plural": "giants"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    sample(vec![crd], ":crd\n\n", "jjjjjjjjGkkk\tkkgjjlh/field99\nnnN\t\t\t")
}

/// The background work that a key starts is finished before the next, and is not timed: no frame waits for it.
fn sample(bodies: Vec<Value>, opening: &str, round: &str) -> std::io::Result<Vec<Duration>> {
    let objects = Arc::new(Memory::new(
        bodies.into_iter().flat_map(Object::new).map(Arc::new).collect(),
    ));
    let folder = tempfile::tempdir()?;
    let launch = Launch {
        first_page: FirstPage::Objects,
        origin: Origin::Memory {
            name: "benchmark".into(),
            objects,
            adopting: true,
        },
        namespace: Namespace::All,
        start_at: None,
        folder: folder.path().into(),
        flags: Overrides::default(),
        states: Vec::new(),
        config: Config::default(),
        warnings: Vec::new(),
        no_mouse: true,
    };
    let Ok(mut terminal) = Terminal::new(TestBackend::new(SIZE.0, SIZE.1));
    Ok(tokio::runtime::Runtime::new()?.block_on(async {
        let (mut app, mut samples) = (App::new(launch, SIZE.0, SIZE.1), Vec::new());
        for key in opening.chars().chain(round.chars().cycle().take(KEYS)) {
            while !app.is_at_rest() {
                app.receive_results().await;
            }
            let began = Instant::now();
            app.handle(&[typed(key)]);
            let Ok(_) = terminal.draw(|frame| app.draw(frame));
            samples.push(began.elapsed());
        }
        samples.split_off(opening.len())
    }))
}

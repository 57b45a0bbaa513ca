//! Drives the screen without a terminal: types keys, lets its tasks run, and reads what it draws.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use landfall::internals::config::{Config, Overrides};
use landfall::internals::object::{Object, read_documents};
use landfall::internals::source::Memory;

use landfall::internals::tui::{App, Farewell, FirstPage, Launch, Namespace, Origin};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use unicode_width::UnicodeWidthStr;

use crate::support::connection;
use crate::support::keys::typed;

/// Only ends a test that would hang.
pub const PATIENCE: Duration = Duration::from_secs(180);
pub const ESC: &str = "\u{1b}";

pub struct Screen {
    app: App,
    size: (u16, u16),
    runtime: Runtime,
    pub folder: Arc<TempDir>,
}

fn launch(origin: Origin, folder: &Path) -> Launch {
    Launch {
        first_page: FirstPage::Objects,
        origin,
        namespace: Namespace::All,
        start_at: None,
        folder: folder.into(),
        flags: Overrides::default(),
        states: Vec::new(),
        config: Config {
            verify: false,
            ..Config::default()
        },
        warnings: Vec::new(),
        no_mouse: false,
    }
}

pub fn sample() -> Origin {
    Origin::Memory {
        name: "sample".into(),
        objects: Arc::new(Memory::sample()),
        adopting: true,
    }
}

pub fn objects(yaml: &str) -> Origin {
    let documents = read_documents(yaml)
        .into_iter()
        .map(|document| document.expect("YAML").value);
    let objects = documents
        .map(|body| Arc::new(Object::new(body).expect("an object")))
        .collect();
    Origin::Memory {
        name: "files".into(),
        objects: Arc::new(Memory::new(objects)),
        adopting: true,
    }
}

pub fn cluster(kubeconfig: impl AsRef<Path>) -> Origin {
    Origin::Cluster(connection(kubeconfig))
}

impl Screen {
    /// At 80 by 24, in a new folder. Nothing has loaded yet.
    pub fn of(origin: Origin) -> Self {
        Self::with(origin, |_| {})
    }

    pub fn with(origin: Origin, adjust: impl FnOnce(&mut Launch)) -> Self {
        // Paths of one length on every system keep the snapshots alike.
        let parent = if cfg!(unix) {
            "/tmp".into()
        } else {
            std::env::temp_dir()
        };
        Self::start(
            origin,
            Arc::new(TempDir::new_in(parent).expect("a temporary folder")),
            adjust,
        )
    }

    /// Of a module or an upgrade, whose launch names the folder.
    pub fn launched(launch: Launch, folder: TempDir) -> Self {
        Self::start(sample(), Arc::new(folder), |usual| {
            *usual = Launch {
                config: usual.config.clone(),
                ..launch
            }
        })
    }

    /// Another run, into the same folder.
    pub fn again(&self, origin: Origin) -> Self {
        Self::start(origin, self.folder.clone(), |_| {})
    }

    fn start(origin: Origin, folder: Arc<TempDir>, adjust: impl FnOnce(&mut Launch)) -> Self {
        let mut launch = launch(origin, folder.path());
        adjust(&mut launch);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .expect("a runtime");
        let app = runtime.block_on(async { App::new(launch, 80, 24) });
        Self {
            app,
            size: (80, 24),
            runtime,
            folder,
        }
    }

    pub fn send(&mut self, events: &[Event]) -> &mut Self {
        let runtime = self.runtime.handle().clone();
        let _entered = runtime.enter();
        self.app.handle(events);
        self
    }

    pub fn click(&mut self, column: u16, row: u16) -> &mut Self {
        let (kind, modifiers) = (MouseEventKind::Down(MouseButton::Left), KeyModifiers::NONE);
        self.send(&[Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers,
        })])
        .press("")
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.size = (width, height);
        self.send(&[Event::Resize(width, height)]).press("")
    }

    /// All at once: no task runs between the keys.
    pub fn type_ahead(&mut self, keys: &str) -> &mut Self {
        self.send(&keys.chars().map(typed).collect::<Vec<_>>())
    }

    /// Types, and waits until all that follows from it is done.
    #[track_caller]
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.type_ahead(keys).until("rest", |screen| screen.app.is_at_rest())
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.text().contains(text))
    }

    #[track_caller]
    pub fn wait_until_gone(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the end of {text}"), |screen| !screen.text().contains(text))
    }

    #[track_caller]
    fn until(&mut self, what: &str, is_there: impl Fn(&Self) -> bool) -> &mut Self {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        while !is_there(self) {
            let heard = self
                .runtime
                .block_on(async { tokio::time::timeout_at(deadline, self.app.receive_results()).await });
            assert!(heard.is_ok(), "`{what}` never came:\n{}", self.text());
        }
        self
    }

    pub fn buffer(&self) -> Buffer {
        let Ok(mut terminal) = Terminal::new(TestBackend::new(self.size.0, self.size.1));
        let Ok(frame) = terminal.draw(|frame| self.app.draw(frame));
        frame.buffer.clone()
    }

    pub fn text(&self) -> String {
        let buffer = self.buffer();
        let line = |y| {
            let mut line = String::new();
            while line.width() < self.size.0.into() {
                line += buffer[(line.width() as u16, y)].symbol();
            }
            line.trim_end().to_owned() + "\n"
        };
        let name = self.folder.path().file_name().expect("a name").to_string_lossy();
        (0..self.size.1)
            .map(line)
            .collect::<String>()
            .replace(&*name, "the-folder")
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.text().contains(text), "`{text}` is not in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.text().contains(text), "`{text}` is in:\n{}", self.text());
        self
    }

    pub fn has_quit(&self) -> bool {
        self.app.has_quit()
    }

    pub fn farewell(&self) -> Farewell {
        self.app.farewell()
    }

    /// The text of a saved file, or nothing.
    pub fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }
}

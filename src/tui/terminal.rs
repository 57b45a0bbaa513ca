//! Holding the terminal: reading it, drawing on it, and giving it back however the program ends.

use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, EventStream};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use futures::{FutureExt, StreamExt};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

use super::message::{Message, TerminalRequest};
use super::{App, Farewell, Launch, running};
use crate::config::Key;
use crate::object::printable;
use crate::source::{Connection, Source};
use crate::status::CommandLine;

/// Enough for a frame, so that each is one write.
const BUFFER: usize = 1 << 16;

const CLOSE_CHECK_PAUSE: Duration = Duration::from_millis(500);

/// With no time at all, crossterm would not look at the terminal.
const SHORTEST_POLL: Duration = Duration::from_millis(1);

static IS_HELD: AtomicBool = AtomicBool::new(false);

/// The terminal in the screen's modes. Dropping it gives the terminal back.
struct Held {
    /// Dropping it would print to stderr, which panics once the terminal is closed.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    events: EventStream,
    has_mouse: bool,
}

impl Held {
    fn take(has_mouse: bool) -> io::Result<Self> {
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(BUFFER, io::stdout())))?;
        let held = Self {
            terminal: ManuallyDrop::new(terminal),
            events: EventStream::new(),
            has_mouse,
        };
        held.enter()?;
        Ok(held)
    }

    fn enter(&self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        IS_HELD.store(true, Ordering::SeqCst);
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            terminal::Clear(terminal::ClearType::All)
        )?;
        if self.has_mouse {
            execute!(io::stdout(), EnableMouseCapture)?;
        }
        Ok(())
    }

    /// Gives the terminal back to the shell, until that continues the program.
    fn suspend(&mut self) -> io::Result<()> {
        give_back();
        #[cfg(unix)]
        signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
        self.enter()?;
        // The screen is blank now, so the next frame must be drawn whole.
        self.terminal.swap_buffers();
        Ok(())
    }

    fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(draw)?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        give_back();
    }
}

/// A terminal that has gone cannot be restored, so errors are of no use here.
fn give_back() {
    if IS_HELD.swap(false, Ordering::SeqCst) {
        execute!(
            io::stdout(),
            EndSynchronizedUpdate,
            DisableMouseCapture,
            LeaveAlternateScreen,
            cursor::Show
        )
        .ok();
        terminal::disable_raw_mode().ok();
    }
}

pub async fn run(launch: Launch) -> io::Result<Farewell> {
    let (width, height) = terminal::size()?;
    let mut app = App::new(launch, width, height);
    until_told_to_stop(attend(&mut app)).await?;
    Ok(app.farewell())
}

/// Runs the screen to its end, a signal or the closing of the terminal, and gives the terminal back on a panic too.
async fn until_told_to_stop(screen: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let earlier_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        earlier_hook(panic);
    }));
    let stop = told_to_stop()?;
    tokio::select! {
        ended = screen => ended,
        () = stop => Ok(()),
        () = closed() => Ok(()),
    }
}

/// A parent may keep the hang-up signal to itself, and crossterm would then read the dead terminal without end.
async fn closed() {
    while io::stdout().is_terminal() {
        tokio::time::sleep(CLOSE_CHECK_PAUSE).await;
    }
}

/// The event loop.
async fn attend(app: &mut App) -> io::Result<()> {
    let mouse = app.state.config.mouse;
    let (mut held, mut has_changed) = (Held::take(mouse)?, true);
    loop {
        if has_changed && !app.has_quit() {
            held.draw(|frame| app.draw(frame))?;
        }
        has_changed = true;
        let mut events = Vec::new();
        match app.requests.pop_front() {
            Some(TerminalRequest::Quit) => return Ok(()),
            Some(TerminalRequest::Copy(text)) => execute!(io::stdout(), CopyToClipboard::to_clipboard_from(&*text))?,
            Some(TerminalRequest::LogIn(connection)) => held = log_in(app, held, connection).await?,
            Some(TerminalRequest::Run(title, command)) => held = run_step(app, held, &title, &command)?,
            None => tokio::select! {
                event = held.events.next() => {
                    events.push(event.ok_or(io::ErrorKind::UnexpectedEof)??);
                    has_changed = false;
                }
                () = app.receive_results() => {}
            },
        }
        while !app.has_quit() && event::poll(SHORTEST_POLL)? {
            events.push(event::read()?);
        }
        if events
            .iter()
            .filter_map(|event| event.as_key_event())
            .any(|key| Key::from(key).suspends())
        {
            held.suspend()?;
            has_changed = true;
        }
        has_changed |= app.handle(&events);
    }
}

fn run_step(app: &mut App, held: Held, title: &str, command: &CommandLine) -> io::Result<Held> {
    drop(held);
    let folder = app.state.output.folder.as_ref();
    let sensitive = folder.map(|it| it.workspace.sensitive.clone()).unwrap_or_default();
    let outcome = running::run(title, command, &sensitive);
    let held = Held::take(app.state.config.mouse)?;
    let (width, height) = terminal::size()?;
    app.send(Message::Resized(width, height));
    app.send(Message::StepEnded(outcome));
    Ok(held)
}

async fn log_in(app: &mut App, held: Held, connection: Connection) -> io::Result<Held> {
    drop(held);
    eprintln!("Logging in to {}…", printable(&app.state.link.name));
    let opened = connection.open().await;
    let held = Held::take(app.state.config.mouse)?;
    let (width, height) = terminal::size()?;
    app.send(Message::Resized(width, height));
    app.send(Message::Connected(opened.map(Source::Cluster)));
    Ok(held)
}

#[cfg(unix)]
fn told_to_stop() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let kinds = [
        SignalKind::terminate(),
        SignalKind::interrupt(),
        SignalKind::hangup(),
        SignalKind::quit(),
    ];
    let signals = kinds.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(futures::future::select_all(
        signals
            .into_iter()
            .map(|mut signal| async move { signal.recv().await }.boxed()),
    )
    .map(drop))
}

#[cfg(not(unix))]
fn told_to_stop() -> io::Result<impl Future<Output = ()>> {
    Ok(tokio::signal::ctrl_c().map(drop))
}

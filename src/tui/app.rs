//! The screen without a terminal: the state, and the tasks that run on its behalf.

use std::collections::{HashMap, VecDeque};

use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEventKind};
use ratatui::Frame;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::jobs::{Outbox, perform};
use super::message::{Effect, Input, Message, Slot, Task, TerminalRequest};
use super::state::State;
use super::update::{start, update};
use super::{Farewell, Launch, Origin, views};
use crate::files::{RECORD, expand_home};

/// A message from the task that holds a ticket for a slot, and whether it is that task's last.
struct Post {
    slot: Slot,
    ticket: u64,
    message: Option<Message>,
    is_last: bool,
}

/// It must be made and used inside a tokio runtime.
pub struct App {
    pub(super) state: State,
    pub(super) requests: VecDeque<TerminalRequest>,
    running: HashMap<Slot, (u64, AbortHandle)>,
    tickets: u64,
    tasks: JoinSet<()>,
    outbox: mpsc::UnboundedSender<Post>,
    inbox: mpsc::UnboundedReceiver<Post>,
}

impl App {
    pub fn new(launch: Launch, width: u16, height: u16) -> Self {
        let target = if let Origin::Cluster(connection) = &launch.origin {
            connection.target().ok()
        } else {
            None
        };
        let holds_an_export = expand_home(&launch.folder).join(RECORD).exists();
        let (outbox, inbox) = mpsc::unbounded_channel();
        let mut app = Self {
            state: start(launch, target, holds_an_export),
            requests: VecDeque::new(),
            running: HashMap::new(),
            tickets: 0,
            tasks: JoinSet::new(),
            outbox,
            inbox,
        };
        app.send(Message::Resized(width, height));
        app
    }

    /// Takes events that came together, and tells whether any concerns the screen.
    pub fn handle(&mut self, events: &[Event]) -> bool {
        use MouseEventKind::{Down, ScrollDown, ScrollUp};
        let size = events.iter().rev().find_map(Event::as_resize_event);
        let input = |event: &Event| match *event {
            Event::Key(key) if key.kind != KeyEventKind::Release => Some(Input::Key(key.into())),
            Event::Mouse(mouse) if matches!(mouse.kind, Down(MouseButton::Left) | ScrollUp | ScrollDown) => {
                self.state.config.mouse.then_some(Input::Mouse(mouse))
            }
            _ => None,
        };
        let inputs: Vec<_> = events.iter().filter_map(input).collect();
        let matters = size.is_some() || !inputs.is_empty();
        if let Some((width, height)) = size {
            self.send(Message::Resized(width, height));
        }
        if !inputs.is_empty() {
            self.send(Message::Inputs(inputs));
        }
        matters
    }

    /// Takes in what the tasks have to say, waiting until they have something. It can be cancelled safely.
    pub async fn receive_results(&mut self) {
        let mut has_received = false;
        while !has_received {
            tokio::select! {
                Some(post) = self.inbox.recv() => has_received = self.deliver(post),
                Some(ended) = self.tasks.join_next() => {
                    if let Some(panic) = ended.err().and_then(|error| error.try_into_panic().ok()) {
                        std::panic::resume_unwind(panic);
                    }
                }
            }
            for _ in 0..self.inbox.len() {
                has_received |= self.inbox.try_recv().is_ok_and(|post| self.deliver(post));
            }
        }
    }

    pub fn draw(&self, frame: &mut Frame<'_>) {
        views::draw(&self.state, frame);
    }

    /// Whether nothing more will change until the user or the cluster does something.
    #[cfg(feature = "internals")]
    pub fn is_at_rest(&self) -> bool {
        let is_endless = |slot: &Slot| matches!(slot, Slot::Watch | Slot::Guard(_) | Slot::Probe | Slot::Wait);
        self.running.keys().all(is_endless)
            && !(self.running.contains_key(&Slot::Watch) && self.state.list.shown.is_loading())
    }

    pub fn has_quit(&self) -> bool {
        self.requests
            .iter()
            .any(|request| matches!(request, TerminalRequest::Quit))
    }

    pub fn farewell(&self) -> Farewell {
        Farewell {
            lines: self.last_words(),
            saved_upgrade: self.state.output.saved_upgrade.clone(),
        }
    }

    fn last_words(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(receipt) = &self.state.output.receipt {
            lines.extend(receipt.summary.iter().cloned());
            // The checklist speaks for one folder alone.
            let is_one_folder = receipt.next.status.len() <= 1;
            let mut next = receipt.next.clone();
            if is_one_folder || self.state.output.news.is_some() {
                next.commands = self.state.next_commands();
            }
            match is_one_folder && self.state.checklist().is_some_and(|it| it.is_done()) {
                true => lines.push(format!("{} Every step is done.", receipt.headline)),
                false => lines.extend(next.lines(&receipt.headline)),
            }
        }
        lines.extend(self.state.upgrade.as_ref().map(|_| "Nothing was saved.".into()));
        lines.extend(self.state.module.as_ref().map(|_| "No module was saved.".into()));
        lines.extend(
            self.state
                .history
                .is_unsaved()
                .then(|| "The last marks and decisions were not saved.".into()),
        );
        lines
    }

    pub(super) fn send(&mut self, message: Message) {
        for effect in update(&mut self.state, message) {
            match effect {
                Effect::Run(task) => self.spawn(task),
                Effect::Terminal(request) => self.requests.push_back(request),
                Effect::Disconnect => {
                    self.running
                        .extract_if(|slot, _| !slot.outlives_a_connection())
                        .for_each(|(_, (_, task))| task.abort());
                }
            }
        }
    }

    /// A task that was replaced may have spoken before it ended, and is not heard.
    fn deliver(
        &mut self,
        Post {
            slot,
            ticket,
            message,
            is_last,
        }: Post,
    ) -> bool {
        if self.running.get(&slot).is_none_or(|(current, _)| *current != ticket) {
            return false;
        }
        if is_last {
            self.running.remove(&slot);
        }
        message.into_iter().for_each(|message| self.send(message));
        true
    }

    fn spawn(&mut self, task: Task) {
        self.tickets += 1;
        let (slot, ticket, outbox) = (task.slot(), self.tickets, self.outbox.clone());
        let key = slot.clone();
        let post = move |message, is_last| {
            drop(outbox.send(Post {
                slot: slot.clone(),
                ticket,
                message,
                is_last,
            }))
        };
        let handle = self.tasks.spawn(async move {
            let on_the_way = post.clone();
            let send: Outbox = Box::new(move |message| on_the_way(Some(message), false));
            post(perform(task, &send).await, true);
        });
        if let Some((_, replaced)) = self.running.insert(key, (ticket, handle)) {
            replaced.abort();
        }
    }
}

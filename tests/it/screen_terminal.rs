//! The real program in a pseudo-terminal.
#![cfg(unix)]

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use serde_json::json;
use tempfile::TempDir;

use crate::screen_driver::PATIENCE;
use crate::status::{fill_shop, replica_sets};
use crate::support::fake_api::{FakeApi, Reply};
use crate::support::{ControlPlane, LANDFALL, isolated, kubeconfig};

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    bytes: Vec<u8>,
    home: TempDir,
}

impl Terminal {
    /// In a new working folder, with `config` as its config file.
    fn run(command: &Command, config: &str) -> Self {
        let home = TempDir::new().expect("a temporary folder");
        std::fs::write(home.path().join("config.yaml"), config).expect("a writable folder");
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(home.path());
        builder.env_remove("NO_COLOR");
        builder.env("LANDFALL_CONFIG", "config.yaml");
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let pair = native_pty_system()
            .openpty(PtySize::default())
            .expect("a pseudo-terminal");
        let child = pair.slave.spawn_command(builder).expect("the program starts");
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().expect("a reader"), channel());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                sender.send(chunk[..length].to_vec()).ok();
            }
        });
        let keyboard = pair.master.take_writer().expect("a writer");
        Self {
            child,
            master: pair.master,
            keyboard,
            output,
            parser: vt100::Parser::default(),
            bytes: Vec::new(),
            home,
        }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).expect("the program reads");
        self
    }

    /// Whether more came before the program ended.
    fn read(&mut self, deadline: Instant) -> bool {
        let chunk = self
            .output
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .unwrap_or_default();
        self.parser.process(&chunk);
        self.bytes.extend(&chunk);
        !chunk.is_empty()
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !self.parser.screen().contents().contains(text) {
            assert!(
                self.read(deadline),
                "`{text}` never came:\n{}",
                self.parser.screen().contents()
            );
        }
        self
    }

    /// What is left on the terminal, which must be as the program found it.
    #[track_caller]
    fn ends(&mut self) -> String {
        let deadline = Instant::now() + PATIENCE;
        while self.read(deadline) {}
        let screen = self.parser.screen();
        assert!(
            !screen.alternate_screen() && !screen.hide_cursor(),
            "{}",
            screen.contents()
        );
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert!(format!("{:?}", self.master.get_termios().expect("modes").local_flags).contains("ICANON"));
        assert!(self.child.wait().expect("a status").success(), "{}", screen.contents());
        screen.contents()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.child.kill().ok();
        }
    }
}

#[test]
fn keys_typed_before_the_first_frame_save_and_quit() {
    let mut terminal = Terminal::run(isolated(LANDFALL).arg("--demo"), "");
    let left = terminal.press(":deployments\ra:promotions\raw\rq").ends();
    assert!(left.contains("8 objects") && left.contains("/terraform init"), "{left}");
    assert!(terminal.home.path().join("terraform/shop.tf").exists());
}

#[test]
fn the_terminal_is_given_back_after_a_signal_and_after_ctrl_c() {
    let mut terminal = Terminal::run(isolated(LANDFALL).arg("--demo"), "");
    let id = terminal.wait_for("exact").child.process_id().unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {id}")])
            .status()
            .unwrap()
            .success()
    );
    terminal.ends();

    let api = FakeApi::playing([Reply::Stall]);
    Terminal::run(isolated(LANDFALL).env("KUBECONFIG", api.kubeconfig.path()), "")
        .wait_for("Connecting")
        .press("aw\r\x03")
        .ends();
}

#[test]
fn it_follows_a_resize_and_copies_a_secret_masked() {
    let mut terminal = Terminal::run(isolated(LANDFALL).args(["--demo", "--open", "secrets"]), "");
    terminal
        .wait_for("(masked)")
        .parser
        .screen_mut()
        .set_size(40.try_into().unwrap(), 160.try_into().unwrap());
    terminal
        .master
        .resize(PtySize {
            rows: 40,
            cols: 160,
            ..PtySize::default()
        })
        .unwrap();
    terminal
        .wait_for("OWNER")
        .press("\rc")
        .wait_for("Copied the YAML")
        .press("q")
        .ends();
    let output = String::from_utf8_lossy(&terminal.bytes);
    let encoded = output
        .split("\x1b]52;c;")
        .nth(1)
        .unwrap()
        .split(['\x1b', '\x07'])
        .next()
        .unwrap();
    let copied = String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap();
    assert!(
        copied.contains("kind: Secret") && copied.contains("••••") && !copied.contains("\"stringData\""),
        "{copied}"
    );
}

#[test]
fn a_bad_config_file_is_named_with_its_line_and_no_color_is_honoured() {
    let mut terminal = Terminal::run(
        isolated(LANDFALL).arg("--demo").env("NO_COLOR", "1"),
        "keys:\n  mark: spacebar\n",
    );
    let screen = terminal.wait_for("exact").wait_for("line 2").parser.screen();
    let mut cells = (0..24).flat_map(|row| (0..80).filter_map(move |column| screen.cell(row, column)));
    assert!(cells.all(|cell| cell.fgcolor() == vt100::Color::Default));
    terminal.press("q").ends();
}

#[test]
fn a_login_that_prompts_gets_the_terminal_and_the_plan_shows_on_the_row() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.kubectl(&["create", "configmap", "settings"]);
    let script = r#"printf 'Code: ' >&2; read -r code; printf '{"status":{"token":"%s"}}' "$code""#;
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]});
    let kubeconfig = kubeconfig(plane.cluster_entry(), json!({ "exec": plugin }));
    let mut command = plane.command(LANDFALL);
    command
        .args(["--open", "cm"])
        .env("KUBECONFIG", kubeconfig.path())
        .env("TF_VAR_kube_context", "");
    let mut terminal = Terminal::run(&command, "");
    assert!(!terminal.wait_for("Code: ").parser.screen().alternate_screen());
    terminal
        .press(&format!("{}\r", plane.token("admin")))
        .wait_for("settings");
    terminal
        .press("aw\r")
        .wait_for("1 to take into the state")
        .press("v")
        .wait_for("It imports cleanly")
        .press("\x1b")
        .wait_for("Checklist of")
        .press("\x1b")
        .wait_for("✓ imports")
        .press("q")
        .ends();
}

#[test]
fn a_dumb_terminal_gets_a_reason_and_no_escape_codes() {
    let mut terminal = Terminal::run(isolated(LANDFALL).arg("--demo").env("TERM", "dumb"), "");
    terminal.wait_for("other than dumb");
    assert!(!terminal.bytes.contains(&0x1b));
}

#[test]
fn closing_the_terminal_ends_the_program_without_a_panic() {
    ends_when_its_terminal_closes(r#"exec "$0" --demo"#);
}

#[test]
fn closing_the_terminal_ends_the_program_although_its_parent_keeps_the_signal() {
    ends_when_its_terminal_closes(r#"trap : HUP; "$0" --demo; exit $?"#);
}

fn ends_when_its_terminal_closes(script: &str) {
    let home = TempDir::new().expect("a terminal with a program");
    let mut command = CommandBuilder::new("sh");
    command.args(["-c", script, LANDFALL]);
    command.cwd(home.path());
    command.env("LANDFALL_CONFIG", "none.yaml");
    command.env("TERM", "xterm");
    let pair = native_pty_system()
        .openpty(PtySize::default())
        .expect("a terminal with a program");
    let mut child = pair.slave.spawn_command(command).expect("a terminal with a program");
    drop(pair.slave);

    let mut reader = pair.master.try_clone_reader().expect("a terminal with a program");
    let mut parser = vt100::Parser::default();
    while !parser.screen().contents().contains("exact") {
        let mut chunk = [0; 4096];
        let length = reader.read(&mut chunk).expect("a terminal with a program");
        assert!(length > 0, "{}", parser.screen().contents());
        parser.process(&chunk[..length]);
    }
    drop((reader, pair.master));

    let deadline = Instant::now() + PATIENCE;
    while child.try_wait().expect("a terminal with a program").is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    let Some(status) = child.try_wait().expect("a terminal with a program") else {
        child.kill().expect("a terminal with a program");
        panic!("it outlived its terminal");
    };
    // It may meet the dead terminal before the signal, and then fails in order.
    assert!(status.signal().is_none() && status.exit_code() <= 1, "{status}");
}

#[test]
fn one_run_takes_a_cluster_from_an_empty_folder_to_all_done() {
    let Some(plane) = ControlPlane::start() else { return };
    fill_shop(&plane);
    let pods = replica_sets(&plane);
    let mut terminal = Terminal::run(plane.command(LANDFALL).arg("-A"), "");
    let story = [
        ("api", "M"),
        ("Marked", "w"),
        ("Review", "\r"),
        ("▸ → due      Adopt", "\r"),
        ("state to live?", "\r"),
        ("secret_suffix", "\r"),
        ("namespace (Enter for default)", "\r"),
        ("Another setting", "\r"),
        ("values to live?", "\r"),
        ("Review", "\r"),
        ("▸ → due      Adopt", "\r"),
        ("kubernetes backend", "y"),
        ("▸ → due      Apply crds/", "\r"),
        ("coupons.example.com", "y"),
        ("Enter a value", "yes\r"),
        ("▸ → due      Apply  ", "\r"),
        ("Run this?", "y"),
        ("Enter a value", "yes\r"),
        ("▸ → due      Hand-over", "\r"),
        ("It patches the field managers", "y"),
        ("Every step is done", "q"),
    ];
    assert!(story.iter().map(|(_, keys)| keys.len()).sum::<usize>() <= 30);
    for (awaited, keys) in story {
        terminal.wait_for(awaited);
        // The backend's own settings.
        match awaited {
            "state to live?" => terminal.press("kubernetes"),
            "secret_suffix" => terminal.press("shop"),
            _ => &mut terminal,
        };
        terminal.press(keys);
        // Or else the next apply would find this question.
        if awaited == "Enter a value" {
            terminal.parser.process(b"\x1b[2J");
        }
    }
    terminal.ends();
    let folder = terminal.home.path().join("terraform");
    plane.landfall("status {}", &folder).exits(0);
    assert!(!folder.join("terraform.tfstate").exists());
    assert_eq!(
        plane
            .kubectl_line("get secrets -l tfstate=true -o name")
            .lines()
            .count(),
        2
    );
    assert_eq!(replica_sets(&plane), pods);
}

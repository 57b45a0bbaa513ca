//! Lends running control planes to one test after another, since a reset costs far less than a start.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use super::{Tools, project_file};

/// Each takes most of a core while it starts. With three tests at once, one that needs two never has to wait.
const MOST_AT_ONCE: usize = 4;

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    lent: 0,
});
static ONE_RETURNED: Condvar = Condvar::new();

struct Pool {
    idle: Vec<Servers>,
    lent: usize,
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One run of `demo/control-plane`.
struct Servers {
    script: Child,
    folder: PathBuf,
}

impl Servers {
    fn spawn(tools: &Tools) -> Self {
        let folder = TempDir::with_prefix("landfall-cluster-").expect("a temporary folder");
        let folder = folder.keep();
        // Nothing drops what is idle when the tests end, so the shell removes the folder.
        let script = tools
            .command("sh")
            .args(["-c", r#""$0" "$1"; rm -rf "$1""#])
            .args([&project_file("demo/control-plane"), &folder])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("demo/control-plane starts");
        Self { script, folder }
    }

    fn tell(&mut self, line: &str) {
        writeln!(self.script.stdin.as_mut().expect("a pipe"), "{line}").expect("demo/control-plane listens");
    }

    fn wait_until_ready(&mut self) {
        let mut line = String::new();
        BufReader::new(self.script.stdout.as_mut().expect("a pipe"))
            .read_line(&mut line)
            .expect("a line");
        assert_eq!(
            line, "ready\n",
            "the control plane did not start; its reason is on stderr"
        );
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        // This closes the script's input, upon which it kills its programs.
        self.script.wait().ok();
    }
}

/// A control plane that goes back to the pool when it is dropped.
pub(super) struct Loan(Option<Servers>);

impl Loan {
    /// Waits until there is room for them all, and gives them new or reset.
    pub fn take<const COUNT: usize>(tools: &Tools) -> [Self; COUNT] {
        const { assert!(COUNT <= MOST_AT_ONCE) };
        let pool = ONE_RETURNED.wait_while(pool(), |pool| pool.lent + COUNT > MOST_AT_ONCE);
        let mut pool = pool.unwrap_or_else(PoisonError::into_inner);
        pool.lent += COUNT;
        let mut loans: [Self; COUNT] = std::array::from_fn(|_| Self(pool.idle.pop()));
        drop(pool);

        for Self(servers) in &mut loans {
            match servers {
                Some(used) => used.tell("reset"),
                None => *servers = Some(Servers::spawn(tools)),
            }
        }
        for loan in &mut loans {
            loan.servers().wait_until_ready();
        }
        loans
    }

    pub fn restart_api_server(&mut self) {
        self.servers().tell("restart");
        self.servers().wait_until_ready();
    }

    /// Where `demo/control-plane` keeps its files.
    pub fn folder(&self) -> &Path {
        &self.0.as_ref().expect("a running control plane").folder
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder().join(file)).expect("a file of the control plane")
    }

    fn servers(&mut self) -> &mut Servers {
        self.0.as_mut().expect("a running control plane")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // A test that failed may have left a program running against it, or have failed because it is broken.
        let sound = self.0.take().filter(|_| !std::thread::panicking());
        let mut pool = pool();
        pool.idle.extend(sound);
        pool.lent -= 1;
        ONE_RETURNED.notify_all();
    }
}

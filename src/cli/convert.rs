//! `landfall convert`: from files to HCL, with no cluster.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::backend::BackendFlags;
use super::finish::{finish, save};
use super::flags::{ExceptionFlags, ResultFlags, refuse_inline_secrets};
use super::snippet::{self, Destination};
use super::{Failure, Status, output, warnings};
use crate::config::{Config, Overrides, SecretMode};
use crate::convert::Style;
use crate::export::Request;
use crate::object::counted;
use crate::provider::Form;
use crate::source::{Files, read_inputs};
use crate::workspace::Workspace;

/// Convert manifests to HCL, without a cluster. It also takes the flags of k2tf and tfk8s
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  landfall convert -f app.yaml\n  helm template shop ./chart | landfall convert -n shop -o terraform\n  kubectl get all -o yaml | landfall convert --import -o terraform"
)]
pub(super) struct Args {
    /// A file or a folder of manifests; - for stdin; may be repeated [default: stdin]
    #[arg(short, long, visible_alias = "filepath", alias = "filename", value_name = "PATH", num_args = 1..)]
    file: Vec<PathBuf>,
    /// A kustomization to build, with the kustomize or kubectl on the PATH; may be repeated
    #[arg(short, long, value_name = "DIR")]
    kustomize: Vec<PathBuf>,
    /// FILE.tf for the resources alone, a folder for a whole workspace, or - for stdout
    #[arg(short, long, value_name = "PATH", default_value = "-")]
    output: PathBuf,
    /// The namespace of objects that name none [default: default]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// The objects exist already: add import blocks, and choose forms so that nothing restarts
    #[arg(long)]
    import: bool,
    /// Convert what can be read, even where other input has errors
    #[arg(long)]
    keep_going: bool,
    /// Replace FILE.tf if it exists
    #[arg(short = 'x', long)]
    overwrite_existing: bool,
    /// Print only each manifest as an HCL map
    #[arg(short = 'M', long, conflicts_with = "import")]
    map_only: bool,
    #[command(flatten)]
    exceptions: ExceptionFlags,
    #[command(flatten)]
    settings: Overrides,
    #[command(flatten)]
    backend: BackendFlags,
    #[command(flatten)]
    result: ResultFlags,
    #[command(flatten)]
    _always: Always,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Accepted for k2tf and tfk8s, with no effect")]
struct Always {
    /// No field is ever dropped
    #[arg(short = 'I', long)]
    include_unsupported: bool,
    /// The output is always as terraform fmt has it
    #[arg(short = 'F', long)]
    tf12format: bool,
    /// Use --report for the details of a conversion
    #[arg(short, long)]
    debug: bool,
    /// What a server wrote is never written
    #[arg(short, long)]
    strip: bool,
    /// Keys are quoted only where they must be
    #[arg(short = 'Q', long)]
    strip_key_quotes: bool,
}

impl Args {
    fn writes_to_stdout(&self) -> bool {
        self.output.as_os_str() == "-"
    }

    fn writes_a_folder(&self) -> bool {
        let is_hcl = self
            .output
            .extension()
            .is_some_and(|ending| ["tf", "tofu", "hcl"].iter().any(|it| ending == *it));
        !self.writes_to_stdout() && !self.map_only && (self.output.is_dir() || !is_hcl && !self.output.exists())
    }

    fn check(&self) -> Result<(), Failure> {
        let problem = if self.writes_to_stdout() && self.result.report.as_deref() == Some(Path::new("-")) {
            "the HCL and the report cannot both go to stdout; name a file with -o or with --report"
        } else if self.file.is_empty() && self.kustomize.is_empty() && std::io::stdin().is_terminal() {
            "there is no input; name a file with -f, or pipe manifests in"
        } else if self.import && self.settings.secrets == Some(SecretMode::WriteOnly) && !self.writes_a_folder() {
            "a write-only Secret cannot be imported, and `landfall adopt` needs a folder; name one with -o"
        } else {
            return Ok(());
        };
        Err(Failure::Usage(problem.into()))
    }
}

pub(super) fn run(args: &Args, config: &Config) -> Result<Status, Failure> {
    args.check()?;
    let to_folder = args.writes_a_folder();
    let backend = args.backend.backend()?;
    if backend.is_some() && !to_folder {
        return Err(Failure::Usage("--backend is for a folder; name one with -o".into()));
    }
    let stdin = ["-".into()];
    let files = read_input(
        if args.file.is_empty() && args.kustomize.is_empty() {
            &stdin
        } else {
            &args.file
        },
        &args.kustomize,
        args.namespace.as_deref(),
        args.keep_going,
    )?;
    warnings::print(&warnings::about_input(&files));
    let had_errors = !files.errors.is_empty();
    let workspace = if to_folder {
        Workspace::open(&args.output)?
    } else {
        Workspace::default()
    };
    if to_folder {
        refuse_inline_secrets(&args.settings)?;
    }
    let mut settings = workspace.settings_with(&config.export, &args.settings);
    if !to_folder {
        settings.extract_files = false;
        // Only a folder shows whether a single word is an alias.
        settings.provider.clone_from(&args.settings.provider);
    }
    if args.map_only {
        settings.forms = vec![Form::Manifest];
    }
    let style = Style {
        map_only: args.map_only,
        one_root: !to_folder,
        without_line_map: true,
        ..Style::default()
    };
    let request = Request {
        objects_exist: args.import,
        style,
        picks: Arc::new(args.result.picks()),
        exceptions: args.exceptions.to_exceptions(),
        tools: config.tools.clone(),
        backend,
        ..Request::new(Arc::new(workspace), settings)
    };
    let prepared = request.prepare_files(files)?;
    let file = Destination::File {
        path: &args.output,
        overwrite: args.overwrite_existing,
    };
    let status = finish(&args.result, &prepared, &Default::default(), || match to_folder {
        true => save(&prepared),
        false => {
            let destination = if args.writes_to_stdout() {
                Destination::Stdout
            } else {
                file
            };
            snippet::write(&prepared, destination)
        }
    })?;
    // Freeing millions of values one by one would take a tenth of the whole run.
    std::mem::forget(prepared);
    match had_errors && !args.result.strict {
        true => Err(Failure::Other(
            "some of the input was not converted; correct the errors above".into(),
        )),
        false => Ok(status),
    }
}

/// Reports every error. Unless `keep_going`, any error is a failure.
pub(super) fn read_input(
    paths: &[PathBuf],
    kustomizations: &[PathBuf],
    namespace: Option<&str>,
    keep_going: bool,
) -> Result<Files, Failure> {
    let files = read_inputs(paths, kustomizations, namespace.unwrap_or("default"));
    files.errors.iter().for_each(output::error);
    if files.errors.is_empty() || keep_going {
        return Ok(files);
    }
    // A warning may name the cause of an error.
    warnings::print(&warnings::about_input(&files));
    Err(Failure::Other(format!(
        "{} in the input, so nothing was written; `landfall convert --keep-going` converts the rest",
        counted(files.errors.len(), "error")
    )))
}

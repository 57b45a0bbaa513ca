//! `landfall diff`: has the cluster moved from what was applied?

use std::mem::ManuallyDrop;

use serde_json::{Value, json};

use super::backend::InitFlags;
use super::export::Scope;
use super::file_diff::{as_text, for_terminal, unified};
use super::output::Bar;
use super::output::markdown::{self, Section};
use super::{Failure, Status, block_on, output, warnings};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, described};
use crate::export::{Compared, DriftReport, DriftVerdict, Prepared, Request, Visibility, open_backends};
use crate::files::FileChange;
use crate::object::{ObjectId, counted, printable};
use crate::source::Connection;
use crate::terraform::{PlanTarget, Terraform};
use crate::workspace::Workspace;

/// Hold a folder's state against the cluster, show what people have changed since the apply, and exit 3 if anything
#[derive(clap::Args)]
#[command(
    override_usage = "landfall diff [OPTIONS] [DIR]\n       landfall diff [OPTIONS] -o DIR [KIND[/NAME]]...",
    mut_arg("targets", |targets| targets.value_name("DIR").help("The folder of an export, or any root module [default: .]. After -o, kinds or objects to look at")),
    after_help = "Examples:\n  landfall diff terraform\n  landfall diff --markdown\n  landfall diff -o terraform -n shop deployment/cart"
)]
pub(super) struct Args {
    #[command(flatten)]
    scope: Scope,
    /// Print JSON instead of a diff
    #[arg(long)]
    json: bool,
    /// Print a comment for a pull request instead of a diff
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Also exit 3 if an object is not exact, although it was accepted
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    init: InitFlags,
}

/// What the command has found. Only a folder that an export wrote has more than the report.
#[derive(Default)]
struct Findings<'a> {
    report: DriftReport,
    export: Option<&'a Prepared>,
    /// What a new export would write.
    files: Vec<&'a FileChange>,
    /// Whether the folder and the cluster differ in a way that no verdict and no file shows.
    has_other_differences: bool,
    is_unsure: bool,
}

pub(super) fn run(mut args: Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let folder = args.scope.take_folder()?;
    let workspace = Workspace::open(&folder)?;
    output::hide(&workspace.sensitive);
    let mut terraform = Terraform::default();
    terraform.backend_config = args.init.config()?;
    let terraform = terraform.for_plans(&workspace.sensitive, PlanTarget::default());
    block_on(async {
        let bar = Bar::new();
        let progress = |doing: &str, done, total| bar.show(doing, done, total);
        Ok(open_backends(&workspace, &terraform, &progress).await?)
    })?;
    let mut request = args.scope.request_for(workspace, config)?;
    request.terraform = terraform;
    if !request.workspace.record.exists() {
        return run_in_users_root(&args, request, connection);
    }
    request.compares_whole_state = !args.scope.is_narrowed();
    // Terraform itself has made the objects of a folder that imports none.
    request.objects_exist = request.workspace.record.imports || args.scope.is_narrowed();
    // The process ends next, and freeing a large cluster's objects one by one would only delay that.
    let prepared = ManuallyDrop::new(args.scope.prepare(request, connection)?);
    output::hide(prepared.sensitive());
    Findings::of_export(&prepared, args.strict).print(&args)
}

fn run_in_users_root(args: &Args, request: Request, connection: &Connection) -> Result<Status, Failure> {
    if args.scope.is_narrowed() {
        return Err(Failure::Usage(format!(
            "{} holds no export, so all of its state is compared; leave out the kinds, -n, -A and -l",
            request.workspace.folder.display()
        )));
    }
    let report = block_on(async {
        let bar = Bar::new();
        let progress = |doing: &str, done, total| bar.show(doing, done, total);
        Ok(request.look(connection, None, &progress).await?.drift)
    })?;
    let findings = Findings {
        is_unsure: !report.gaps.is_empty(),
        report,
        ..Findings::default()
    };
    findings.print(args)
}

impl<'a> Findings<'a> {
    fn of_export(prepared: &'a Prepared, is_strict: bool) -> Self {
        let report = prepared.drift_report();
        Self {
            files: prepared.changes.iter().flat_map(|it| it.differing()).collect(),
            has_other_differences: prepared.open_conflicts() > 0,
            is_unsure: !report.gaps.is_empty()
                || prepared.gathered.unread().next().is_some()
                || !prepared.is_whole()
                || is_strict && !prepared.is_whole_and_exact(),
            export: Some(prepared),
            report,
        }
    }

    fn has_drift(&self) -> bool {
        self.report.has_drift() || !self.files.is_empty() || self.has_other_differences
    }

    fn passes(&self) -> bool {
        !self.has_drift() && !self.is_unsure && self.report.noteworthy().next().is_none()
    }

    /// Each file that an export would change, as `render` gives it.
    fn rendered_files<T>(&self, render: impl Fn(&FileChange, Visibility<'_>) -> T) -> Vec<T> {
        let Some(prepared) = self.export else { return Vec::new() };
        let masked = Visibility::Masked(prepared.sensitive());
        self.files.iter().map(|file| render(file, masked)).collect()
    }

    fn print(&self, args: &Args) -> Result<Status, Failure> {
        match args {
            Args { json: true, .. } => output::json(self.as_json())?,
            Args { markdown: true, .. } => output::result(&self.as_markdown())?,
            _ => output::result(&self.as_text())?,
        }
        warnings::print(&self.warnings());
        self.report.counts().iter().for_each(output::say);
        output::say(self.conclusion());
        Ok(Status::done_if(self.passes()))
    }

    /// Without their diffs. Those of an export name its unread states already.
    fn warnings(&self) -> Vec<Diagnostic> {
        let all = self.export.map_or_else(|| self.report.gaps.clone(), Prepared::warnings);
        all.into_iter()
            .map(|warning| Diagnostic { diff: None, ..warning })
            .collect()
    }

    fn conclusion(&self) -> String {
        match (self.files.len(), self.export.is_some()) {
            (0, true) if self.passes() => "A new export would change nothing.".into(),
            (0, false) if self.passes() => "The cluster is as it was applied.".into(),
            (0, _) if !self.has_drift() => "No drift was found, but not everything could be compared exactly.".into(),
            (0, true) => "A new export would change no file, but the cluster and the folder differ.".into(),
            (0, false) => "The cluster has moved since the apply.".into(),
            (count, _) => format!("A new export would change {}.", counted(count, "file")),
        }
    }

    fn as_text(&self) -> String {
        let mut text = String::new();
        for compared in self.report.noteworthy() {
            let words = format!("{} {}", compared.subject(), compared.outcome());
            text += &format!("!! {}\n{}", printable(&words), for_terminal(&compared.diff()));
        }
        text.extend(self.rendered_files(as_text));
        for (id, diff) in self.unapplied_release_drift() {
            text += &for_terminal(&format!(
                "--- {id}, in the cluster\n+++ {id}, as its chart rendered it\n{diff}"
            ));
        }
        text
    }

    /// Once a state has the release, each of its objects has a verdict of its own.
    fn unapplied_release_drift(&self) -> impl Iterator<Item = (&ObjectId, &str)> {
        let all = self.export.into_iter().flat_map(|it| it.outcome.release_drift());
        all.filter(|(id, _)| {
            let is_it = |it: &Compared| !it.is_applied && it.object.as_ref() == Some(*id);
            self.report.noteworthy().any(is_it)
        })
    }

    fn as_markdown(&self) -> String {
        let section = |subject: String, words: String, diff: String| Section {
            needs_a_look: true,
            subject,
            words,
            diff,
        };
        let of_objects = self.report.noteworthy();
        let mut sections: Vec<_> = of_objects
            .map(|it| section(it.subject(), it.outcome(), it.diff()))
            .collect();
        sections.extend(self.rendered_files(|file, masked| {
            section(
                file.path.clone(),
                "an export would change it".into(),
                unified(file, masked).unwrap_or_default(),
            )
        }));
        if self.is_unsure || self.has_other_differences {
            let warnings = self.warnings().into_iter();
            sections.extend(warnings.map(|warning| section("Warning".into(), warning.to_string(), String::new())));
        }
        let title = match (self.passes(), self.has_drift()) {
            (true, _) => "Landfall: no drift",
            (_, true) => "Landfall: the cluster has moved",
            _ => "Landfall: not everything could be compared",
        };
        markdown::comment(title, &self.report.counts(), sections)
    }

    fn as_json(&self) -> Value {
        let is_uncompared_secret = |it: &&Compared| {
            let holds_values = it.object.as_ref().is_some_and(|id| id.is_secret() || id.is_release());
            holds_values && it.verdict == DriftVerdict::NotCompared
        };
        let as_entry = |file: &FileChange, masked: Visibility<'_>| json!({"path": file.path, "change": file.verb(), "diff": unified(file, masked)});
        let mut answer = json!({
            "version": 1,
            "ok": self.passes(),
            "changed": self.has_drift(),
            "objects": self.report.objects_as_json(),
            "incomplete": described(&self.report.gaps),
            "uncompared_secrets": self.report.objects.iter().filter(is_uncompared_secret).count(),
            "files": self.rendered_files(as_entry),
        });
        let mut of_export = self.export.map(|it| it.report(true)).unwrap_or_default();
        for key in ["conflicts", "departed", "drift", "release_drift", "unreadable"] {
            answer[key] = of_export.get_mut(key).map_or(json!([]), Value::take);
        }
        answer
    }
}

//! The codes under which diagnostics are shown, folded and documented.

use serde::Serialize;
use strum::{Display, IntoStaticStr};

use super::{Diagnostic, Level};

macro_rules! codes {
    (
        findings { $($finding:ident $finding_name:literal $meaning:literal $choices:literal;)* }
        notices { $($notice:ident $notice_name:literal $notice_level:ident $says:literal;)* }
        troubles { $($trouble:ident $trouble_name:literal $trouble_level:ident;)* }
    ) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, Serialize)]
        #[serde(into = "&str")]
        pub enum Code {
            $(#[doc = $meaning] #[strum(serialize = $finding_name)] $finding,)*
            $(#[doc = $says] #[strum(serialize = $notice_name)] $notice,)*
            $(#[strum(serialize = $trouble_name)] $trouble,)*
        }

        impl Code {
            /// What converting one object can find, each with its meaning and what can be done about it.
            #[cfg(feature = "internals")]
            pub const FINDINGS: &[(Self, &str, &str)] = &[$((Self::$finding, $meaning, $choices),)*];
            /// What is said of a folder, a state or a run, each with its meaning.
            #[cfg(feature = "internals")]
            pub const NOTICES: &[(Self, &str)] = &[$((Self::$notice, $says),)*];
            /// What an apply would do otherwise than its plan says.
            #[cfg(feature = "internals")]
            pub const TROUBLES: &[Self] = &[$(Self::$trouble,)*];

            pub fn is_a_finding(self) -> bool {
                matches!(self, $(Self::$finding)|*)
            }

            /// Conversion gives each finding a level of its own, by the form that its object takes.
            pub fn usual_level(self) -> Level {
                match self {
                    $(Self::$finding => Level::Warning,)*
                    $(Self::$notice => Level::$notice_level,)*
                    $(Self::$trouble => Level::$trouble_level,)*
                }
            }
        }
    };
}

codes! {
    findings {
        UnsupportedField "unsupported-field"
            "The typed resource has no attribute for a field that the object sets."
            "Keep the manifest, or drop the field to get the typed resource.";
        ProviderRejects "provider-rejects"
            "The typed resource refuses, or crashes on, a value that Kubernetes accepts."
            "Keep the manifest, set another value, or drop the field.";
        ProviderAlters "provider-alters"
            "The typed resource would send another value than the object has, never read it back, or replace the object."
            "Keep the manifest, set another value, or drop the field.";
        Restart "restart"
            "The typed resource would spell out defaults on the first apply. Behaviour stays the same, but a workload's pods roll once."
            "Keep the manifest, or accept the restart (`--restart PATTERN` for some, `--allow-restart` for all).";
        EditReplaces "edit-replaces"
            "Kubernetes lets this field be edited in place, but the typed resource would delete the object and create it again, or not apply the edit."
            "Use another form before you edit the field.";
        EditMoves "edit-moves"
            "Terraform knows a list item by its position, so deleting, inserting or moving one would give this value to another item."
            "Write the field, allow `kubectl` in `--forms`, or add and remove items only at the end.";
        BuiltInEdit "built-in-edit"
            "Someone changed a field of a built-in object, and no resource carries that field alone."
            "Make the change again after a rebuild, or take the whole object by naming it.";
        ManifestFails "manifest-fails"
            "`kubernetes_manifest` would fail on create or on an edit, or would lose a value."
            "Use another form: allow `kubectl` in `--forms`, or accept the restart for a workload.";
        ProviderPanic "provider-panic"
            "`kubernetes_manifest` crashes on this object and takes the whole plan down."
            "Allow `kubectl` in `--forms`, or skip the object.";
        RepeatedKey "repeated-key"
            "Two items of a list have one key, such as a variable that is set twice. kubectl takes that, but both manifest forms apply on the server, which does not."
            "Accept the restart for a workload, which gives the typed resource, or remove the repeat from the object.";
        NotNfc "not-nfc"
            "Text is not in Unicode NFC, and Terraform would write other bytes."
            "Allow `kubectl` in `--forms`, which escapes it, or set another value.";
        SecretInPlan "secret-in-plan"
            "`kubernetes_manifest` prints every value in its plan, so it never carries a Secret. With `--secrets write-only`, nor does the kubectl form."
            "Use the typed form, or else the kubectl form.";
        AlreadyExists "already-exists"
            "Every cluster makes this object for itself, so it can be imported but not created."
            "Keep its import block on a new cluster, or use the kubectl form.";
        Managed "managed"
            "Helm, Argo CD or Flux also manages the object, and would undo or delete what Terraform does."
            "Hand the release over as the finding says, or skip the object.";
        NormallySkipped "normally-skipped"
            "The object was taken although exports normally skip objects like it: it is generated, built in, finished or a hook."
            "Keep it, or skip it.";
        Credential "credential"
            "A field seems to hold a password or a token, so a sensitive variable stands for it. A literal that the folder has already stays until you decide."
            "Make it a variable, or write the field.";
        SensitiveCopy "sensitive-copy"
            "A field holds a value that a Secret or a sensitive variable has too, so it is written as a variable. A key that holds one leaves its object out, and so does the decision `variable` on a number."
            "Keep the variable, or write the field, which makes that value public.";
        ControllerField "controller-field"
            "A program wrote this field. If it writes it again, Terraform will set it back."
            "Keep it, or leave it to the controller.";
        HiddenKeys "hidden-keys"
            "The provider cannot see some labels or annotations that a controller wrote, and adding the first one of your own would remove them."
            "Use the manifest form before adding one.";
        Autoscaled "autoscaled"
            "The object declares a number of replicas, and an autoscaler scales it too. The number is not written, because every apply would set it back."
            "Let the autoscaler's `minReplicas` say how many there must be.";
        HashedName "hashed-name"
            "kustomize gave this ConfigMap or Secret a new name for each content, which rolled the pods that use it. In Terraform an edit keeps the name."
            "Restart the pods after an edit, or change the name with the content.";
        Decided "decided"
            "A decision makes the HCL differ from the object."
            "Undo the decision on the screen, or remove it from `landfall.yaml`.";
        UnknownField "unknown-field"
            "A file sets a field that its kind does not have."
            "Correct the file, or drop the field.";
        InvalidValue "invalid-value"
            "A file gives a field a value that Kubernetes refuses, or lacks a required field."
            "Correct the file, or drop the field where it is optional.";
        Encrypted "encrypted"
            "A file is encrypted with SOPS, and an apply would store the ciphertext."
            "Convert what `sops --decrypt` prints, or skip the object.";
        RemovedApi "removed-api"
            "A file uses an API version that Kubernetes no longer serves."
            "Move the file to the successor that the finding names.";
        UnknownKind "unknown-kind"
            "The CRD of a custom resource is not in the input, so its scope is assumed and its schema is not checked."
            "Add the CRD to the input.";
        Unreadable "unreadable"
            "Conversion depends on a CRD, a service account or the autoscalers, and they could not be read."
            "Get read access to them, or accept the risk that the finding names.";
        ReleaseUnfit "release-unfit"
            "A Helm release is not deployed, its record cannot be read or imported, or another resource holds one of its objects."
            "Mend what the finding names, or skip the release.";
        ChartMissing "chart-missing"
            "A release's chart is not known, or cannot be had from where it is said to be. Every plan needs it."
            "Name it with `--chart NAMESPACE/RELEASE=SOURCE`, or add its repository to Helm.";
        ChartRebuilt "chart-rebuilt"
            "The chart is written out from Helm's record, so it has no comments in its values and no source of new versions."
            "Keep the copy, or name the chart's source.";
        ChartInferred "chart-inferred"
            "Nobody has said where the chart is, and one repository in Helm's cache has this very chart."
            "Keep that source, or name another.";
        ChartLogin "chart-login"
            "The chart's repository or registry asks for a login, which Terraform needs too."
            "Run `helm registry login`, or add `repository_username` and `repository_password` to the block before `landfall adopt`.";
        Unproven "unproven"
            "No dry run has shown that chart and values give the manifest that is installed, or only one by a Helm that may render them otherwise than the provider's."
            "Put Helm 3.18 or 3.19 on the PATH, as `helm` or `helm3`, and export again.";
        RendersOtherwise "renders-otherwise"
            "Chart and values give another manifest than is installed: it is another chart, or a post-renderer was used."
            "Name the right chart, or accept that the first upgrade makes these changes.";
        UpgradeRunsHooks "upgrade-runs-hooks"
            "Any edit of a `helm_release` is a full upgrade, which runs these hooks."
            "Expect them, or set `disable_webhooks` in the block.";
        UpgradeRegenerates "upgrade-regenerates"
            "The chart makes some values anew, such as passwords and certificates: at every upgrade, or on an empty cluster. Pods that have a checksum of one then roll."
            "Give them as values, where the chart takes them.";
        UpgradePrints "upgrade-prints"
            "The plan of an upgrade prints the release's notes and values, and cannot hide this credential there."
            "Keep such plans out of shared logs, or give the chart an existing Secret.";
        ReleaseDrift "release-drift"
            "A release's objects differ from what its chart rendered, which no plan shows. An upgrade undoes most such changes."
            "Carry the changes over to the values, or expect to lose them.";
    }
    notices {
        NotRead "not-read" Incomplete
            "Some kinds or objects could not be read.";
        UnreadState "unread-state" Incomplete
            "A state could not be read, so what it holds is not known.";
        FaultyInput "faulty-input" Incomplete
            "A document of the input could not be read.";
        LeftUndone "left-undone" Incomplete
            "A flag or a change cannot be carried out in a module, an override or a file in JSON.";
        IncompletePlan "incomplete-plan" Incomplete
            "A plan does not tell all that an apply would do.";
        NotUpgraded "not-upgraded" Incomplete
            "Some code or a state keeps its old types or its old provider.";
        OldProvider "old-provider" Inexact
            "A constraint or a lock file holds a provider at a version that the HCL is not exact with.";
        HeldTwice "held-twice" Inexact
            "Two resources hold one object, and either can destroy it.";
        Conflict "conflict" Choice
            "A field changed both on disk and in the cluster. The edit is kept.";
        OtherCluster "other-cluster" Choice
            "The folder was exported from another cluster than these objects come from.";
        LeftOut "left-out" Choice
            "No allowed form is exact for some objects.";
        Destroys "destroys" Choice
            "A block was deleted, so the next apply would destroy its object.";
        Departed "departed" Warning
            "An object of an earlier export is gone, or has left the selection.";
        NotFound "not-found" Warning
            "The cluster has no object or namespace of a name that was asked for.";
        Idle "idle" Warning
            "A flag or a decision matches nothing.";
        Input "input" Warning
            "A file was skipped, repeats an object, or has a character that YAML misreads.";
        Config "config" Warning
            "A part of the config file is not understood. For the screen's own settings the defaults are used.";
        UnsureState "unsure-state" Warning
            "A state is not initialised, or holds objects that are or may be in another cluster.";
        HeldInPart "held-in-part" Warning
            "Another resource holds some fields of an object, so they are left to it.";
        YoursToUpdate "yours-to-update" Warning
            "The cluster has changed where your own code decides, or that code cannot be compared.";
        Provider "provider" Warning
            "Which provider configuration the resources use, or one that may reach another cluster.";
        Backend "backend" Warning
            "Where a new root keeps its state, or what its backend still needs.";
        Rebuild "rebuild" Warning
            "An empty cluster needs a step by hand.";
        Reimported "reimported" Warning
            "An object is imported anew, under another form or API version.";
        Rewrites "rewrites" Warning
            "A mutating webhook or policy may rewrite objects on an apply.";
        Replaces "replaces" Warning
            "A plan would delete an object that Terraform made, and create it again.";
        CheckYourCode "check-your-code" Warning
            "A block or a line of yours needs a look before the next plan.";
        SensitiveValue "sensitive-value" Warning
            "A sensitive value stands in a file or a state, or none is supplied.";
        KeptApart "kept-apart" Warning
            "Objects stay beside a module's calls, or do not share a resource.";
        OtherUsers "other-users" Warning
            "Other roots or states use the same code, and need the change too.";
        NotHandedOver "not-handed-over" Warning
            "The hand-over skips an object, a field manager or Helm's records.";
    }
    troubles {
        DeletionIgnored "deletion-ignored" Inexact;
        ApplyFails "apply-fails" Inexact;
        UnplannedDefault "unplanned-default" Inexact;
        Inherited "inherited" Inexact;
        LeftBehind "left-behind" Inexact;
        Rewritten "rewritten" Inexact;
        Restarts "restarts" Inexact;
        Refused "refused" Inexact;
        NotAdopted "not-adopted" Inexact;
        NotAdoptable "not-adoptable" Inexact;
        Upgrades "upgrades" Inexact;
        ChartHidden "chart-hidden" Inexact;
        DeletesHidden "deletes-hidden" Inexact;
        NotAsked "not-asked" Incomplete;
        NotYet "not-yet" Note;
        Unchecked "unchecked" Incomplete;
        OtherTool "other-tool" Inexact;
        ToolNotAsked "tool-not-asked" Incomplete;
        Undoes "undoes" Inexact;
        ChartEdited "chart-edited" Inexact;
        DeletesObjects "deletes-objects" Inexact;
        NotCompared "not-compared" Incomplete;
        NotForeseen "not-foreseen" Incomplete;
        SecondHolder "second-holder" Inexact;
        NoValues "no-values" Inexact;
        SameValues "same-values" Inexact;
        NotSent "not-sent" Inexact;
        Empties "empties" Inexact;
        StoresValues "stores-values" Inexact;
    }
}

impl Code {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// A diagnostic of this code, at its usual level.
    pub fn says(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self, self.usual_level(), None, message)
    }

    /// Whether another form could be without it. The others are about the object itself.
    pub fn is_about_the_form(self) -> bool {
        !matches!(
            self,
            Self::UnknownField | Self::InvalidValue | Self::RemovedApi | Self::Unreadable
        )
    }

    /// Whether it tells what would go wrong after the first apply.
    pub fn is_about_later(self) -> bool {
        matches!(
            self,
            Self::EditReplaces
                | Self::EditMoves
                | Self::BuiltInEdit
                | Self::ControllerField
                | Self::Unproven
                | Self::UpgradeRunsHooks
                | Self::UpgradeRegenerates
                | Self::UpgradePrints
                | Self::ReleaseDrift
        )
    }
}

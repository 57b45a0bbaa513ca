//! The one table of keys, which feeds dispatch, the footer, the help, the manual and the config file.

use std::str::FromStr;

use KeyScope::*;

/// The part of the screen that takes the keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyScope {
    Kinds,
    List,
    Code,
    Diff,
    Resolve,
    Review,
    Checklist,
    /// The drift, the plan, or the details of a step.
    Report,
    Overview,
    /// The blocks of `landfall upgrade`.
    Upgrade,
    /// The environments and the matrix of `landfall module`.
    Module,
    Help,
    Prompt,
    Confirm,
}

pub struct Binding {
    pub action: Action,
    /// Its name in the config file.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub places: &'static [KeyScope],
    /// Where the footer offers it, and in what words.
    pub hints: &'static [(KeyScope, &'static str)],
    pub help: &'static str,
}

const BROWSE: &[KeyScope] = &[Kinds, List, Code];
const EDITS: &[KeyScope] = &[Kinds, List, Code, Diff, Resolve, Review];
const WITH_CODE: &[KeyScope] = &[Kinds, List, Code, Diff, Resolve, Review, Upgrade];
const SIDEWAYS: &[KeyScope] = &[Kinds, List, Code, Diff, Resolve, Review, Report, Upgrade, Module];
const VIEWS: &[KeyScope] = &[Kinds, List, Code, Diff, Resolve, Review, Checklist, Report, Overview];
const REPORTS: &[KeyScope] = &[Kinds, List, Code, Checklist, Report, Overview];
const SCROLLS: &[KeyScope] = &[
    Kinds, List, Code, Diff, Resolve, Review, Checklist, Report, Overview, Upgrade, Module, Help, Prompt,
];
const EVERYWHERE: &[KeyScope] = &[
    Kinds, List, Code, Diff, Resolve, Review, Checklist, Report, Overview, Upgrade, Module, Help, Prompt, Confirm,
];

macro_rules! actions {
    ($($action:ident $name:literal $keys:tt $places:expr, {$($place:ident $hint:literal),*} $help:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Action { $(#[doc = $help] $action,)* }

        /// A footer that is short of room keeps the earlier ones.
        pub const BINDINGS: &[Binding] = &[$(Binding {
            action: Action::$action,
            name: $name,
            keys: &$keys,
            places: $places,
            hints: &[$(($place, $hint)),*],
            help: $help,
        },)*];
    };
}

actions! {
    Yes "yes" ["y"] &[Confirm, Report], {Confirm "yes", Report "run it"} "Answer a question with yes, or run the step that is shown";
    No "no" ["n"] &[Confirm, Report], {Confirm "no"} "Answer a question with no";
    Choose "choose" ["enter"] &[Kinds, List, Code, Resolve, Review, Checklist, Overview, Module, Prompt],
        {Kinds "open", Code "change field", Resolve "choose", Review "save", Checklist "open", Overview "go there", Module "compare", Prompt "ok"}
        "Open the row, change the field, take the choice, or save";
    Mark "mark" ["space"] &[Kinds, List, Code, Review, Report, Upgrade, Module], {List "mark", Review "change", Report "take", Upgrade "upgrade", Module "join"}
        "Mark; in a review, take out, pick a side or take drift";
    MarkAll "all" ["a"] &[Kinds, List, Code, Resolve, Upgrade], {Kinds "mark all", List "all", Resolve "choose for all alike", Upgrade "all"}
        "Mark all shown; at a finding, choose for all alike";
    MarkNamespace "mark-namespace" ["A"] BROWSE, {Kinds "mark namespace", List "mark namespace"}
        "Mark everything that people made in the namespace";
    MarkUnmanaged "mark-unmanaged" ["M"] &[Kinds, List, Code, Checklist, Overview], {Overview "mark unmanaged"}
        "Mark all that nothing holds, in the namespace or the cluster";
    Resolve "resolve" ["r"] &[Kinds, List, Code, Diff, Review, Checklist, Report, Overview],
        {Kinds "resolve", List "resolve", Code "resolve", Review "resolve"} "Walk the findings of the marked objects";
    Next "next" ["n"] &[Code, Resolve], {Code "next match", Resolve "next"} "Next finding, or next match";
    Review "review" ["w", "ctrl-s"] &[Kinds, List, Code, Diff, Resolve, Checklist, Report, Overview, Upgrade, Module],
        {Kinds "save", List "save", Resolve "save", Upgrade "save", Module "save"} "Review the files, then save them";
    Jump "jump" [":"] VIEWS, {Kinds "jump", List "jump"} "Jump to a kind or to all; also :ns, :ctx and :module";
    Members "members" ["O"] BROWSE, {List "its objects"} "List the objects of a Helm release";
    Reveal "reveal" ["x"] WITH_CODE, {List "reveal", Code "reveal", Diff "reveal", Review "reveal"}
        "Reveal or mask a Secret's values";
    NextPane "next-pane" ["tab"] &[Kinds, List, Code, Review, Report, Upgrade, Module, Prompt],
        {Kinds "pane", List "pane", Code "pane", Review "scroll diff", Report "scroll diff", Upgrade "scroll diff",
         Module "pane", Prompt "complete"}
        "Next pane; in a prompt, complete";
    Back "back" ["esc"] EVERYWHERE,
        {Code "back", Diff "back", Resolve "back", Review "back", Checklist "browse", Report "back", Overview "back", Help "back",
         Module "back", Prompt "cancel"} "Go back, clear the filter, or stop waiting";
    Filter "filter" ["/"] BROWSE, {Kinds "filter", List "filter", Code "search"}
        "Filter by name, !name, -l selector or -s status; in code, search";
    Form "form" ["t"] &[Kinds, List, Code, Diff], {List "form", Code "form", Diff "form"}
        "Try the next form: typed, manifest, kubectl";
    Diff "diff" ["d"] BROWSE, {List "diff", Code "diff"} "Compare the HCL with the object and with the disk";
    Undo "undo" ["u", "z"] &[Kinds, List, Code, Diff, Resolve, Review, Module], {List "undo", Code "undo", Resolve "undo", Review "undo", Module "undo"}
        "Undo a mark or a decision";
    Redo "redo" ["Z", "ctrl-y"] EDITS, {Resolve "redo"} "Redo it";
    Previous "previous" ["N"] &[Code, Resolve], {Resolve "previous"} "Previous finding, or previous match";
    MarkNeeds "mark-needs" ["m"] BROWSE, {List "mark with needs"} "Mark the object with everything that it needs";
    UnmarkAll "unmark-all" ["-"] BROWSE, {} "Unmark all shown";
    Hidden "hidden" ["."] BROWSE, {Kinds "show hidden", List "show hidden"}
        "Show or hide skipped objects and empty kinds";
    Overview "overview" ["o"] &[Kinds, List, Code, Module], {Kinds "checklist", List "checklist", Module "objects"}
        "See the checklist; before a save, what is in Terraform";
    Drift "drift" ["D"] REPORTS, {Checklist "drift"} "See what has changed in the cluster since the apply";
    Plan "plan" ["P"] REPORTS, {Checklist "plan"} "See what an apply would do";
    Rename "rename" ["e"] &[Kinds, List, Code, Module], {List "rename", Code "rename", Module "rename"} "Rename the Terraform address";
    Reset "reset" ["U"] BROWSE, {} "Take back every decision about the object";
    Omitted "omitted" ["i"] BROWSE, {Code "unfold"} "Unfold or fold the fields that are not written";
    Zoom "zoom" ["f"] BROWSE, {Code "zoom"} "Fill the screen with the pane";
    Copy "copy" ["c"] &[Kinds, List, Code, Checklist], {Code "copy", Checklist "copy command"} "Copy to the clipboard";
    Adopt "adopt" ["a"] &[Checklist], {} "In the checklist, open the step that adopts";
    RaiseHelm "raise-helm" ["H"] &[Upgrade], {Upgrade "Helm too"} "In an upgrade, raise the Helm provider too";
    AskServer "ask-server" ["v"] &[Checklist], {} "In the checklist, ask the server what it would store";
    Folder "folder" ["o"] &[Review], {Review "folder"} "Save in another folder";
    Split "split" ["s"] &[Diff, Resolve, Review, Report, Upgrade, Module], {Diff "side by side or unified", Review "side by side", Module "split"}
        "Show diffs side by side or unified";
    Refresh "refresh" ["ctrl-r"] VIEWS, {Checklist "check again"} "Connect again, and read the cluster and the folder anew";
    Up "up" ["up", "k"] SCROLLS, {} "Move up";
    Down "down" ["down", "j"] SCROLLS, {Help "more"} "Move down";
    Left "left" ["left", "h"] SIDEWAYS, {} "Scroll left, or go to the kinds";
    Right "right" ["right", "l"] SIDEWAYS, {} "Scroll right, or go to the list";
    PageUp "page-up" ["pgup", "ctrl-b"] SCROLLS, {} "Move up a page";
    PageDown "page-down" ["pgdn", "ctrl-f"] SCROLLS, {Resolve "scroll preview"} "Move down a page";
    First "first" ["home", "g"] SCROLLS, {} "Move to the top";
    Last "last" ["end", "G"] SCROLLS, {} "Move to the bottom";
    PreviousPane "previous-pane" ["shift-tab"] &[Kinds, List, Code, Review, Report], {} "Previous pane";
    Help "help" ["?"] &[Kinds, List, Code, Diff, Resolve, Review, Checklist, Report, Overview, Upgrade, Module, Help], {} "Show every key";
    Quit "quit" ["q"] &[Kinds, List, Code, Diff, Resolve, Review, Checklist, Report, Overview, Upgrade, Module, Help, Confirm],
        {Kinds "quit", List "quit", Checklist "quit", Upgrade "quit", Module "quit"} "Quit, asking first if work is unsaved";
    Abort "abort" ["ctrl-c"] EVERYWHERE, {} "Quit at once";
}

impl Action {
    pub fn binding(self) -> &'static Binding {
        &BINDINGS[self as usize]
    }
}

impl FromStr for Action {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = BINDINGS.iter().find(|binding| binding.name == name);
        known.map(|binding| binding.action).ok_or_else(|| {
            let nearest = BINDINGS
                .iter()
                .min_by_key(|binding| strsim::levenshtein(binding.name, name));
            format!(
                "there is no action `{name}` (the nearest is `{}`)",
                nearest.map_or("", |binding| binding.name)
            )
        })
    }
}

# Landfall's defaults. Copy this file to where `landfall config-path` says, and change what you like.
# Whatever you do not set keeps its default.

# terminal, mono, dark or light; or NAME for a file themes/NAME.yaml beside this one. NO_COLOR selects mono.
theme: terminal

# Single roles, over the theme; themes/terminal.yaml has them all. A style is a colour (a name, 0 to 255, or
# "#rrggbb"), `on` and a background, and any of bold, dim, italic, underlined and reversed.
styles:
  # selected: bold white on blue

# With false, the terminal keeps the mouse, for selecting text.
mouse: true

# Whether a save from a cluster is followed by `terraform init`, so that the checklist and each row show a plan at once.
verify: true

# For new folders. A folder keeps the settings that it was saved with, and flags override both.
export:
  forms: [typed, manifest]
  allow-restart: false
  layout: namespace
  labels: environment
  secrets: file
  extract-files: false

# Other tools whose objects an export skips. tools.yaml has the built-in ones, and explains the keys.
tools:
  # - {name: Deployer, means: managed, marks: [{key: deployer.example.com/app}, {manager: deployer*}]}

# One key or a list for each action. A key is a character, f1 to f12, or one of space, enter, esc, tab, shift-tab,
# backspace, delete, insert, up, down, left, right, pgup, pgdn, home and end, perhaps after ctrl- or alt-.
# A key that you give to one action is taken from any other that had it in the same view.
keys:
  # yes: ["y"]                        # Answer a question with yes, or run the step that is shown
  # no: ["n"]                         # Answer a question with no
  # choose: ["enter"]                 # Open the row, change the field, take the choice, or save
  # mark: ["space"]                   # Mark; in a review, take out, pick a side or take drift
  # all: ["a"]                        # Mark all shown; at a finding, choose for all alike
  # mark-namespace: ["A"]             # Mark everything that people made in the namespace
  # mark-unmanaged: ["M"]             # Mark all that nothing holds, in the namespace or the cluster
  # resolve: ["r"]                    # Walk the findings of the marked objects
  # next: ["n"]                       # Next finding, or next match
  # review: ["w", "ctrl-s"]           # Review the files, then save them
  # jump: [":"]                       # Jump to a kind or to all; also :ns, :ctx and :module
  # members: ["O"]                    # List the objects of a Helm release
  # reveal: ["x"]                     # Reveal or mask a Secret's values
  # next-pane: ["tab"]                # Next pane; in a prompt, complete
  # back: ["esc"]                     # Go back, clear the filter, or stop waiting
  # filter: ["/"]                     # Filter by name, !name, -l selector or -s status; in code, search
  # form: ["t"]                       # Try the next form: typed, manifest, kubectl
  # diff: ["d"]                       # Compare the HCL with the object and with the disk
  # undo: ["u", "z"]                  # Undo a mark or a decision
  # redo: ["Z", "ctrl-y"]             # Redo it
  # previous: ["N"]                   # Previous finding, or previous match
  # mark-needs: ["m"]                 # Mark the object with everything that it needs
  # unmark-all: ["-"]                 # Unmark all shown
  # hidden: ["."]                     # Show or hide skipped objects and empty kinds
  # overview: ["o"]                   # See the checklist; before a save, what is in Terraform
  # drift: ["D"]                      # See what has changed in the cluster since the apply
  # plan: ["P"]                       # See what an apply would do
  # rename: ["e"]                     # Rename the Terraform address
  # reset: ["U"]                      # Take back every decision about the object
  # omitted: ["i"]                    # Unfold or fold the fields that are not written
  # zoom: ["f"]                       # Fill the screen with the pane
  # copy: ["c"]                       # Copy to the clipboard
  # adopt: ["a"]                      # In the checklist, open the step that adopts
  # raise-helm: ["H"]                 # In an upgrade, raise the Helm provider too
  # ask-server: ["v"]                 # In the checklist, ask the server what it would store
  # folder: ["o"]                     # Save in another folder
  # split: ["s"]                      # Show diffs side by side or unified
  # refresh: ["ctrl-r"]               # Connect again, and read the cluster and the folder anew
  # up: ["up", "k"]                   # Move up
  # down: ["down", "j"]               # Move down
  # left: ["left", "h"]               # Scroll left, or go to the kinds
  # right: ["right", "l"]             # Scroll right, or go to the list
  # page-up: ["pgup", "ctrl-b"]       # Move up a page
  # page-down: ["pgdn", "ctrl-f"]     # Move down a page
  # first: ["home", "g"]              # Move to the top
  # last: ["end", "G"]                # Move to the bottom
  # previous-pane: ["shift-tab"]      # Previous pane
  # help: ["?"]                       # Show every key
  # quit: ["q"]                       # Quit, asking first if work is unsaved
  # abort: ["ctrl-c"]                 # Quit at once

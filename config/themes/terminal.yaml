# The default: the terminal's own colours, and none that a light or a dark background swallows.
plain: plain
strong: bold
muted: dim
accent: bold cyan
selected: reversed
success: green
warning: magenta
failure: bold red
key: cyan
string: green
literal: magenta
added: green
removed: red

# No colour at all. NO_COLOR selects it.
plain: plain
strong: bold
muted: dim
accent: bold
selected: reversed
success: plain
warning: bold
failure: bold
key: plain
string: plain
literal: plain
added: bold
removed: plain

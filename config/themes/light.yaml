# Fixed colours for a light background.
plain: plain
strong: bold
muted: "#6e7781"
accent: "bold #0550ae"
selected: "bold #000000 on #cfe3ff"
success: "#116329"
warning: "#8a5a00"
failure: "bold #cf222e"
key: "#0550ae"
string: "#116329"
literal: "#953800"
added: "#116329"
removed: "#cf222e"

# Fixed colours for a dark background.
plain: plain
strong: bold
muted: "#7f8896"
accent: "bold #61afef"
selected: "bold #ffffff on #33476b"
success: "#98c379"
warning: "#e5c07b"
failure: "bold #ef7480"
key: "#61afef"
string: "#98c379"
literal: "#d19a66"
added: "#98c379"
removed: "#ef7480"

# Turns --help into roff. `part` is "names" or "settings" for that of headroom itself, and "command"
# for that of a command.

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\\\-", text)
    gsub(/…/, "...", text)
    gsub(/×/, "\\\\(mu", text)
    sub(/^ +/, "", text)
    return "\\&" text
}

function bold(text) { return "\\fB" roff(text) "\\fR" }

part == "names" {
    if (/^[^ ]/) listed = ($0 == "Commands:")
    else if (listed && NF) print $1
    next
}

part == "settings" {
    if (/^  HEADROOM_/) { print ".TP\n" bold($0); described = 1 }
    else if (described && /^   /) print roff($0)
    next
}

/^(Usage|Help Options|Application Options):$/ || /^  -h, --help/ { next }
!NF { new_paragraph = 1; next }

# An option or a view, and after two spaces what it means.
/^  [^ ]/ && match(substr($0, 3), /  +/) {
    print ".TP\n" bold(substr($0, 3, RSTART - 1)) "\n" roff(substr($0, 2 + RSTART))
    new_paragraph = 1
    next
}

{ if (new_paragraph) print ".PP"; new_paragraph = 0 }
/^  / { print ".nf\n" bold($0) "\n.fi"; next }
{ print roff($0) }

# Makes the manual from the comments of the public headers.
#
# usage: awk -v out=DIR -v version=VERSION -f manual.awk HEADER...
#
# A /** block starts with "name - summary" or, for section 7, "name(7) - summary". A block that
# starts with a heading instead continues its header's section 7 page. In a block, "# Heading"
# starts a section, indented lines are an example and `this` is code. The block's declarations
# follow it, up to the first blank line outside braces. Each function there gets a page or an alias.

BEGIN { WIDTH = 71 }

FNR == 1 {
	overview = ""
	header = FILENAME ~ /plugin\.h$/ ? "tpe/plugin.h" : "tpe/tpe.h"
}

$0 == "/**" { end_declarations(); state = "title"; next }
state == "title" { state = "text"; if (open_page(substr($0, 4))) next }
state == "text" && $0 == " */" { end_paragraph(); state = "declarations"; next }
state == "text" { text_line(substr($0, 4)); next }
state == "declarations" { declaration_line($0) }

END {
	if (failed)
		exit 1
	end_declarations()
	for (n = 1; n <= page_count; n++)
		write_page(pages[n])
}

function fail(why) {
	printf "%s:%d: %s\n", FILENAME, FNR, why >"/dev/stderr"
	failed = 1
	exit 1
}

# Returns whether the line was a title, as opposed to the heading of a continuation.
function open_page(line,    dash) {
	if (line ~ /^# / && overview != "") {
		page = overview
		return 0
	}
	if (line !~ /^[a-z_-]+(\(7\))? - /)
		fail("a block must start with \"name - summary\"")
	dash = index(line, " - ")
	page = substr(line, 1, dash - 1)
	if (sub(/\(7\)$/, "", page))
		overview = page
	section[page] = page == overview ? 7 : 3
	summary[page] = substr(line, dash + 3)
	include[page] = header
	pages[++page_count] = page
	paragraph = "heading"
	return 1
}

# ---- Text ----

function emit(line) {
	body[page] = body[page] line "\n"
}

function escape(text) {
	gsub(/\\/, "\\\\e", text)
	gsub(/'/, "\\\\(aq", text)
	return text ~ /^\./ ? "\\&" text : text
}

# Escapes text that the reader may copy, in which a dash must not become a hyphen.
function escape_code(text) {
	text = escape(text)
	gsub(/-/, "\\\\-", text)
	return text
}

# Sets the library's names and error codes in bold, and notes the functions for SEE ALSO.
function mark_names(text,    marked, name) {
	while (match(text, /-?(tpe_|TPE_)[A-Za-z0-9_]+|-E[A-Z]+|tpe-(plugin|check)/)) {
		name = substr(text, RSTART, RLENGTH)
		mentions[page, name] = 1
		marked = marked escape(substr(text, 1, RSTART - 1)) "\\fB" escape_code(name) "\\fR"
		text = substr(text, RSTART + RLENGTH)
	}
	return marked escape(text)
}

function mark_up(line,    count, parts, i, marked) {
	count = split(line, parts, "`")
	if (count % 2 == 0)
		fail("a `code` span must end on its line")
	for (i = 1; i <= count; i++)
		marked = marked (i % 2 ? mark_names(parts[i]) : "\\fI" escape_code(parts[i]) "\\fR")
	return marked
}

function end_paragraph() {
	if (paragraph == "example")
		emit(".EE\n.RE")
	if (paragraph != "heading")
		paragraph = ""
}

function text_line(line) {
	if (line == "") {
		end_paragraph()
	} else if (line ~ /^# /) {
		emit((section[page] == 7 ? ".SS " substr(line, 3) : ".SH " toupper(substr(line, 3))))
		paragraph = "heading"
	} else if (line ~ /^    /) {
		if (paragraph != "example")
			emit(".PP\n.RS 4\n.EX")
		paragraph = "example"
		emit(escape_code(substr(line, 5)))
	} else {
		if (paragraph == "")
			emit(".PP")
		paragraph = "text"
		emit(mark_up(line))
	}
}

# ---- Declarations ----

function show(line) {
	declarations = declarations escape_code(line) "\n"
}

# Breaks a long line after a comma or, in a comment, after any word.
function show_wrapped(indent, line,    gap, cut, hang) {
	gap = line ~ /^\/\*/ ? " " : ", "
	hang = indent (gap == " " ? "   " : "        ")
	while (length(indent line) > WIDTH) {
		for (cut = WIDTH - length(indent); cut > 0; cut--)
			if (substr(line, cut, length(gap)) == gap && substr(line, cut) != " */")
				break
		if (cut == 0)
			break
		show(indent substr(line, 1, cut + length(gap) - 2))
		line = substr(line, cut + length(gap))
		indent = hang
	}
	show(indent line)
}

function add_function(prototype,    name) {
	if (section[page] != 3 || !match(prototype, /tpe_[a-z0-9_]+\(/))
		fail("an export must be a function on a section 3 page")
	name = substr(prototype, RSTART, RLENGTH - 1)
	names[page] = names[page] (names[page] == "" ? "" : " ") name
}

function declaration_line(line,    indent, more) {
	if (line ~ /^#(if|endif|include)/ || (line == "" && !depth))
		return end_declarations()
	if (line ~ /\\$/) {
		# The body of a long macro is of no use to the reader.
		for (more = line; more ~ /\\$/; )
			getline more
		sub(/ *\\$/, " /* ... */", line)
	}
	while ((line ~ /^TPE_API/ && line !~ /;$/) || line ~ /\([^)]*,$/) {
		getline more
		line = line " " more
	}
	if (sub(/^TPE_API /, "", line))
		add_function(line)
	sub(/[ \t]+__attribute__.*;/, ";", line)
	indent = line ~ /^\t/ ? "    " : ""
	depth += gsub(/[{]/, "{", line) - gsub(/[}]/, "}", line)
	gsub(/[ \t]+/, " ", line)
	sub(/^ /, "", line)
	if (length(indent line) > WIDTH && match(line, / \/\*.*\*\/$/)) {
		more = substr(line, 1, RSTART - 1)
		show_wrapped(indent, substr(line, RSTART + 1))
		line = more
	}
	show_wrapped(line == "" ? "" : indent, line)
}

function end_declarations() {
	if (section[page] == 3)
		synopsis[page] = synopsis[page] declarations
	else if (declarations != "")
		emit(".PP\n.EX\n" declarations ".EE")
	declarations = state = ""
}

# ---- Pages ----

function reference(name) {
	return ".BR " escape_code(name) " (" section[name] ")"
}

function function_index(    i, list) {
	for (i = 1; i <= page_count; i++)
		if (section[pages[i]] == 3)
			list = list ".TP\n" reference(pages[i]) "\n" escape(summary[pages[i]]) "\n"
	return ".SH FUNCTIONS\n" list
}

function refers_to(name, other,    count, functions, i) {
	count = split(names[other], functions, " ")
	for (i = 1; i <= count; i++)
		if ((name, functions[i]) in mentions)
			return 1
	return 0
}

function see_also(name,    wanted, i, other, list) {
	for (wanted = 3; wanted <= 7; wanted += 4)
		for (i = 1; i <= page_count; i++) {
			other = pages[i]
			if (other == name || section[other] != wanted)
				continue
			if (wanted == 7 || refers_to(name, other))
				list = list (list == "" ? "" : ",\n") reference(other)
		}
	return ".SH SEE ALSO\n" list
}

function write_aliases(name,    count, functions, i, file) {
	count = split(names[name], functions, " ")
	for (i = 1; i <= count; i++) {
		if (functions[i] == name)
			continue
		file = out "/man3/" functions[i] ".3"
		print ".so man3/" name ".3" >file
		close(file)
	}
}

function write_page(name,    file, title) {
	file = out "/man" section[name] "/" name "." section[name]
	title = section[name] == 7 ? name : names[name]
	gsub(/ /, ", ", title)
	printf ".TH %s %d \"\" \"libtpe %s\" \"libtpe Manual\"\n.nr HY 0\n.nh\n.ad l\n", \
		toupper(name), section[name], version >file
	printf ".SH NAME\n%s \\- %s\n", escape_code(title), escape(summary[name]) >file
	printf ".SH SYNOPSIS\n.EX\n#include <%s>\n%s.EE\n", include[name], \
		(synopsis[name] == "" ? "" : "\n" synopsis[name]) >file
	printf ".SH DESCRIPTION\n%s", body[name] >file
	printf "%s%s\n", (name == "tpe" ? function_index() : ""), see_also(name) >file
	close(file)
	write_aliases(name)
}

# Writes each C or C++ block of a Markdown page to PAGE-LINE.c or .cpp, and to PAGE-LINE.expected
# what its "prints:" comments say.
/^```(c|cpp)$/ {
	name = page "-" FNR
	source = name "." substr($0, 4)
	next
}
/^```/ { source = "" }
source != "" {
	print >source
	if (sub(/.*(\/\*|\/\/) prints: /, "")) {
		sub(/ \*\/$/, "")
		print >(name ".expected")
	}
}

#!/bin/sh
# The headers, the shared library, its version script and the manual name the same functions.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"

# shellcheck disable=SC2046 # the flags are separate words
echo '#include <tpe/plugin.h>' | $CC -E -P $(pkg-config --cflags tpe) - | tr '\n;' ' \n' |
	sed -n 's/.*visibility("default")))[^(]*[ *]\([a-z0-9_]*\)(.*/\1/p' | sort >headers
grep -qx tpe_execute headers || fail "found no functions in the headers"

nm -D --defined-only "$libdir/libtpe.so" | awk '$2 != "A" { print $3 }' >versioned
if grep -v @ versioned; then
	fail "these exports have no version"
fi
sed 's/@.*//' versioned | sort >library
grep -o 'tpe_[a-z0-9_]*;' "$srcdir/core/libtpe.sym" | tr -d ';' | sort >version-script
(cd "$mandir/man3" && printf '%s\n' tpe_*.3) | sed 's/\.3$//' | sort >manual
for list in library version-script manual; do
	diff -u headers "$list" || fail "the headers and the $list disagree"
done

while read -r name; do
	page=$mandir/man3/$name.3
	alias_of=$(sed -n 's/^\.so //p' "$page")
	[ -z "$alias_of" ] || page=$mandir/$alias_of
	sed -n '/^\.SH SYNOPSIS/,/^\.SH DESCRIPTION/p' "$page" | grep -q "[ *]$name(" ||
		fail "$page does not declare $name"
done <headers

# Whatever the manual and the guide call a function must be one.
cat "$mandir"/man3/tpe_*.3 "$mandir/man7/tpe.7" "$mandir/man7/tpe-plugin.7" \
	"$srcdir/docs/guide.md" "$srcdir/docs/modules.md" >text
sed 's/\\f[BIR]//g' text | grep -o '\<tpe_[a-z0-9_]*(' | tr -d '(' | grep -v '_fn$' | sort -u |
	comm -23 - headers >unknown
[ ! -s unknown ] || fail "the documentation mentions: $(cat unknown)"

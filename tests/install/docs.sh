#!/bin/sh
# Every program in the README and the guides compiles, runs, and prints what its comments say.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"

for page in README.md docs/guide.md docs/modules.md; do
	name=$(basename "$page" .md)
	awk -v page="$name" -f "$srcdir/tests/install/extract.awk" "$srcdir/$page"
	ls "$name"-*.c >/dev/null || fail "$page has no program"
done

for program in *.c *.cpp; do
	name=${program%.*}
	if grep -q '^TPE_EXPORT_' "$program"; then
		compile "$program" "$name.so" -shared -fPIC
		kind=$(sed -n 's/^TPE_EXPORT_\([A-Z]*\).*/\1/p' "$program" | tr '[:upper:]' '[:lower:]')
		"$bindir/tpe-check" --seconds 1 "$kind" "$PWD/$name.so" >log 2>&1 || fail "$program: $(cat log)"
		continue
	fi
	compile "$program" "$name" -rdynamic
	timeout 60 "./$name" >"$name.out" || fail "$program: status $?"
	if [ -e "$name.expected" ]; then
		diff -u "$name.expected" "$name.out" || fail "$program printed something else"
	elif [ ! -s "$name.out" ]; then
		fail "$program printed nothing"
	fi
done

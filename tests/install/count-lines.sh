#!/bin/sh
# The line-counting example against wc, on a real tree and an awkward one, and under Ctrl-C.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"

compile "$srcdir/examples/count-lines.c" count-lines -O2

# Root can read anything, unless it gives up the right to.
unprivileged() {
	[ "$(id -u)" != 0 ] ||
		set -- setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search "$@"
	"$@"
}

# usage: compare_with_wc TREE UNREADABLE
compare_with_wc() {
	unprivileged find -H "$1" -type f -readable -print0 >files 2>/dev/null || true
	files=$(tr -cd '\0' <files | wc -c)
	totals=$(xargs -0r cat <files | wc -lc | awk '{ print $1 " lines, " $2 " bytes" }')
	unprivileged ./count-lines "$1" >out 2>err || fail "$1: status $?: $(cat err)"
	expect "$1" "$files files, $totals, $2 unreadable" "$(head -n 1 out)"
}

compare_with_wc /usr/include 0
grep -q " $files completed, 0 dropped" out || fail "not one task a file: $(cat out)"

mkdir empty
compare_with_wc empty 0

mkdir -p 'odd/with space/deeper' odd/locked
printf 'one\ntwo\n' >'odd/with space/deeper/a "quoted" *'
printf 'no line end' >odd/-n
printf 'a\r\nb\0c\n\n' >"odd/$(printf 'line\nbreak \377%%s')"
: >odd/.empty
seq 100000 >odd/longer-than-a-buffer
mkfifo odd/fifo
ln -s . odd/loop
ln -s nowhere odd/dangling
ln -s -- -n odd/link
echo hidden | tee odd/secret >odd/locked/inside
chmod 0 odd/secret odd/locked
compare_with_wc odd 2
for name in odd/secret odd/locked; do
	grep -q "$name: Permission denied" err || fail "$name was not reported: $(cat err)"
done
ln -s odd link-to-odd
compare_with_wc link-to-odd 2

status=0
./count-lines missing >out 2>err || status=$?
expect "status for a missing folder" 1 "$status"
grep -q 'missing: No such file' err || fail "no reason given: $(cat err)"

# Sparse files that would take hours, and more of them than the workers and the queue can hold.
mkdir huge
seq -f huge/%g $(($(nproc) + 200)) | xargs truncate -s 1T
./count-lines huge >out 2>err &
counter=$!
is_reading() {
	[ -n "$(find "/proc/$counter/fd" -lname '*/huge/*' 2>/dev/null)" ]
}
eventually is_reading
kill -INT "$counter"
status=0
wait "$counter" || status=$?
expect "status after Ctrl-C" 130 "$status"
expect "totals after Ctrl-C" "0 files, 0 lines, 0 bytes, 0 unreadable" "$(head -n 1 out)"
grep -q '^pool: [1-9][0-9]* threads, [1-9][0-9]* completed' out || fail "no counters: $(cat out)"

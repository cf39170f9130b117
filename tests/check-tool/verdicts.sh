#!/bin/bash
# tpe-check passes every built-in module, and names the rule that each flawed plugin breaks.
set -u
ulimit -c 0
TPE_PLUGIN_PATH=$PWD/tests/check-tool/.libs
export TPE_PLUGIN_PATH
failed=0

# verdict STATUS TEXT ARGUMENT...
verdict() {
	status=$1 text=$2
	shift 2
	output=$(tools/tpe-check "$@" 2>&1)
	case $?:$output in
	"$status":*"$text"*) echo "ok: $*" ;;
	*)
		printf 'not ok: %s\nexpected status %s and "%s" in:\n%s\n' "$*" "$status" "$text" "$output"
		failed=1
		;;
	esac
}

passes() {
	verdict 0 'ok: torture' --seconds 0.2 "$@"
}

# breaks KIND FLAW TEXT [OPTION]...
breaks() {
	kind=$1 flaw=$2 rule=$3
	shift 3
	verdict 1 "$rule" "$@" "$kind" "flawed-$kind:$flaw"
}

for spec in unbounded bounded:1 bounded:100 synchronous priority priority:capacity=7 flawed-queue; do
	passes --fifo queue $spec
done
passes queue stealing
for spec in abort caller-runs discard discard-oldest block block:timeout=1ms flawed-policy; do
	passes policy $spec
done
for spec in posix posix:name=check,stack=512k,daemon=false flawed-factory; do
	passes factory $spec
done

breaks queue exits 'create and destroy must work, but the process exited'
breaks queue crashes 'but it crashed'
breaks queue hangs 'but it hung' --patience 2
breaks queue loses 'size counts the queued tasks'
breaks queue repeats 'exactly one outcome'
breaks queue forgets-drop 'keeps all five fields'
breaks queue forgets-flags 'flags changed'
breaks queue misses-last 'remove finds every queued task'
breaks queue ignores-limit 'remove stops at its limit'
breaks queue reverses 'a FIFO queue keeps' --fifo
breaks queue loses-nested 'with seed' --patience 3 --seconds 60
breaks policy only-logs 'neither run nor dropped'
breaks policy ignores-shutdown 'neither run nor dropped'
breaks policy ignores-no-thread 'neither run nor dropped'
breaks policy forgets-victim 'neither run nor dropped'
breaks policy ignores-wrappers 'a future never ended'
breaks policy positive 'a negative errno value'
breaks policy twice 'but one had 2'
breaks policy runs-and-refuses "a refused task stays the caller's"
breaks policy hangs 'but it hung' --patience 2
breaks factory refuses 'refused the very first'
breaks factory inline 'entry ran in the calling one'
breaks factory pretends 'calls entry once, but it hung' --patience 2
breaks factory aborts 'fail or end its thread, but it crashed'

verdict 1 no-such-module queue no-such-module
verdict 1 'no pool can be made' policy flawed-queue
verdict 0 usage: --help
verdict 2 usage: queue
verdict 2 'not a kind of module' stack unbounded
verdict 2 'not a number of seconds' --seconds soon queue unbounded
verdict 2 'is for queues' --fifo policy abort
exit $failed

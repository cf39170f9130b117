#!/bin/sh
# The example plugins, built and loaded as tpe-plugin(7) says.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"

mkdir plugins
compile "$srcdir/examples/plugins/spill.c" plugins/spill.so -shared -fPIC
compile "$srcdir/examples/plugins/lifo.c" plugins/lifo.so -shared -fPIC
compile "$srcdir/tests/install/use-plugins.c" use-plugins

# usage: outcomes SETTINGS COUNT EXPECTED, where a task that ran is shown as thread#turn
outcomes() {
	expect "$1" " $3" "$(./use-plugins "$1" "$2")"
}

# usage: refused SETTINGS WORD
refused() {
	if ./use-plugins "$1" 0 >message || ! grep -q "$2" message; then
		fail "$1: expected a refusal that names '$2', got: $(cat message)"
	fi
}

[ -d "$(pkg-config --variable=plugindir tpe)" ] || fail "plugindir was not installed"
outcomes "queue=$PWD/plugins/lifo.so" 3 "main-1#3 main-1#2 main-1#1 shut-down"

export TPE_PLUGIN_PATH="$PWD/plugins"
outcomes "queue=lifo:2" 3 "main-1#2 main-1#1 refused shut-down"
outcomes "queue=lifo:capacity=2 policy=discard-oldest" 3 "dropped main-1#2 main-1#1 shut-down"
outcomes "queue=bounded:1 policy=spill" 3 "main-1#1 spill-1#1 spill-1#2 shut-down"
outcomes "queue=lifo:2 policy=spill:threads=2" 4 "main-1#2 main-1#1 spill-1#1 spill-2#1 shut-down"
refused "queue=lifo:0" capacity
refused "policy=spill:thraeds=2" thraeds
refused "queue=spill" spill.so

# The plugin would bring a second copy of the library.
# shellcheck disable=SC2046 # the flags are separate words
$CC "$srcdir/tests/install/use-plugins.c" $(pkg-config --cflags tpe) "$libdir/libtpe.a" -lm -o use-plugins-static
./use-plugins-static policy=spill 0 | grep -q "second copy" || fail "a static program loaded a plugin"

for module in "queue lifo" "queue lifo:4" "policy spill:capacity=4"; do
	# shellcheck disable=SC2086 # a kind and a spec
	"$bindir/tpe-check" --seconds 1 $module >log 2>&1 || fail "tpe-check $module: $(cat log)"
done

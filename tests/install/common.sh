# shellcheck shell=sh
# Sourced by each test: points the tools at the installed copy, and enters an empty folder.
set -eu
: "${srcdir:?}" "${bindir:?}" "${libdir:?}" "${mandir:?}"

export LC_ALL=C
export PKG_CONFIG_PATH="$libdir/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
export LD_LIBRARY_PATH="$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
unset TPE_PLUGIN_PATH MAKEFLAGS

fail() {
	echo "FAIL: $0: $*" >&2
	exit 1
}

# usage: expect WHAT EXPECTED ACTUAL
expect() {
	[ "$2" = "$3" ] || fail "$1: expected '$2', got '$3'"
}

# Repeats a command until it succeeds, for at most a minute.
eventually() {
	give_up=$(($(date +%s) + 60))
	until "$@"; do
		[ "$(date +%s)" -lt "$give_up" ] || fail "never happened: $*"
		sleep 0.02
	done
}

# usage: compile SOURCE OUTPUT [FLAG...]
compile() {
	case $1 in
	*.cpp) compiler="$CXX -std=c++17" ;;
	*) compiler=$CC ;;
	esac
	source=$1 output=$2
	shift 2
	# shellcheck disable=SC2046 # the flags are separate words
	$compiler -Wall -Werror "$source" $(pkg-config --cflags --libs tpe) "$@" -o "$output"
}

clean_up() {
	jobs -p >"$scratch/jobs"
	xargs -r kill -KILL <"$scratch/jobs" 2>/dev/null || true
	chmod -R u+rwX "$scratch"
	rm -rf "$scratch"
}

[ -e "$libdir/pkgconfig/tpe.pc" ] || fail "run 'make install' first"
scratch=$(mktemp -d)
trap clean_up EXIT
trap 'exit 1' INT TERM
cd "$scratch"

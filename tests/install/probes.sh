#!/bin/sh
# The library has the USDT probes, with their arguments, and the bpftrace example uses them all.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"

readelf -n "$libdir/libtpe.so" | awk '
	$1 == "Provider:" { provider = $2 }
	$1 == "Name:" { name = $2 }
	$1 == "Arguments:" { print provider ":" name "/" gsub(/@/, "") }' | sort -u >probes
expect "probes and their argument counts (was <sys/sdt.h> found?)" \
	"tpe:finish/4 tpe:reject/4 tpe:start/3 tpe:state/2 tpe:submit/3" "$(xargs <probes)"
expect "probes in the example" "$(cut -d/ -f1 probes)" \
	"$(sed -n 's/^usdt:\*://p' "$srcdir/examples/latency.bt" | sort -u)"

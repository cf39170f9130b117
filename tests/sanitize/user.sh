#!/bin/sh
# usage: user.sh PROGRAM INCLUDEDIR LIBDIR
# Builds user.c with each compiler's ThreadSanitizer, against an installed library that has none.
set -eu
program=$1
export TSAN_OPTIONS='halt_on_error=1 atexit_sleep_ms=0'

for compiler in gcc clang; do
	$compiler -O1 -g -Wall -Wextra -Werror -fsanitize=thread -pthread -I"$2" -o "$program" \
		"$(dirname "$0")/user.c" -L"$3" -Wl,-rpath,"$3" -ltpe
	timeout 120 "$program"
	echo "PASS: $compiler: no false report"
	for race in task-and-task task-and-submitter; do
		if ! timeout 120 "$program" $race 2>&1 | grep -q 'data race .* in touch'; then
			echo "FAIL: $compiler: the race of $race was not reported"
			exit 1
		fi
		echo "PASS: $compiler: the race of $race is reported"
	done
done

#!/bin/sh
# The example service on loopback: overloaded by wrk, retuned, then terminated under that load.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"

# shellcheck disable=SC2046 # the flags are separate words
compile "$srcdir/examples/service.c" service -O2 $(pkg-config --cflags --libs libevent)

logged() {
	grep -q "$1" log
}

start_service() {
	: >log
	./service settings 0 >>log 2>&1 &
	service=$!
	eventually logged '^listening'
	url=$(sed -n 's/^listening on //p' log)
}

retune() {
	echo "$1" >settings
	kill -HUP "$service"
}

stop_service() {
	kill -TERM "$service"
	wait "$service" || fail "the service ended with status $?: $(cat log)"
}

# Prints the number before a word in the service's closing lines.
total() {
	sed -n "s/^\(requests\|pool\):.* \([0-9][0-9]*\) $1.*/\2/p" log
}

get() {
	path=$1
	shift
	curl -sS --noproxy '*' --max-time 60 "$@" "$url$path"
}

# Prints the sum of the samples that match.
metric() {
	get /metrics | awk -v name="^$1" '$0 ~ name { sum += $NF } END { printf "%.0f\n", sum }'
}

reaches() {
	[ "$(metric "$1")" -ge "$2" ]
}

check_metrics() {
	get /metrics >scraped
	grep -q 'pool="primes"' scraped || fail "no metrics: $(cat scraped)"
	promtool check metrics <scraped
}

# True when no client is left with an open connection, or with an answer that it has yet to read.
clients_have_read_everything() {
	! grep -Eq ":$(printf %04X "${url##*:}") 0[18] " /proc/net/tcp
}

completed='tpe_tasks_total.*outcome="succeeded"'
rejected=tpe_rejected_total

# At rest: right answers, bad requests, and a client that leaves before its answer.
cp "$srcdir/examples/service.conf" settings
start_service
expect "primes below 10,000" 1229 "$(get '/primes?below=10000')"
for query in '' '?below=' '?below=-1' '?below=1x' '?below=100000001' '?below'; do
	expect "/primes$query" 400 "$(get "/primes$query" -o body -w '%{http_code}')"
done
check_metrics
get '/primes?below=5000000' >body 2>&1 --max-time 0.1 || true
stop_service
expect "requests at rest" "$(total received)" "$(total served)"

# Under load: 32 connections against one worker and four places.
echo 'core=1 queue=bounded:4 histograms=true' >settings
start_service
wrk --threads 1 --connections 32 --duration 300s --timeout 300s "$url/primes?below=50000" >report &
wrk=$!
eventually reaches "$rejected" 100
eventually reaches "$completed" 20
check_metrics

retune 'core=3 queue=bounded:oops'
eventually logged '^cannot apply.*oops'
expect "core size after bad settings" 1 "$(metric tpe_core_threads)"

retune 'core=3 queue=bounded:16 policy=discard-oldest'
eventually reaches tpe_threads 3
expect "capacity after the reload" 16 "$(metric tpe_queue_capacity)"
eventually reaches 'tpe_tasks_total.*outcome="discarded"' 100
eventually reaches "$completed" $(($(metric "$completed") + 20))

stop_service
eventually clients_have_read_everything
kill -INT "$wrk"
wait "$wrk"

answers=$(awk '/ requests in / { print $1 }' report)
errors=$(awk '/Non-2xx/ { print $NF }' report)
tail -n 3 log
expect "answers that wrk read" "$(total received)" "$answers"
expect "answers delivered" "$(total received)" "$(total delivered)"
expect "200s that wrk read" "$(total served)" $((answers - errors))
expect "503s that wrk read" "$(total refused)" "$errors"
expect "tasks completed" "$(total served)" "$(total completed)"
expect "rejections" "$(total refused)" "$(total rejected)"

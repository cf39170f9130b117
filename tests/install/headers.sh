#!/bin/sh
# Each installed header stands alone as C99 and as C++, and shows nothing of the implementation.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"

installed=$(pkg-config --variable=includedir tpe)/tpe
flags="-fsyntax-only -Wall -Wextra -pedantic -Werror $(pkg-config --cflags tpe)"

expect "installed headers" "$(ls "$srcdir/include/tpe")" "$(ls "$installed")"
if grep -E '_Atomic|\<ck_|config\.h|internal/' "$installed"/*; then
	fail "the implementation shows"
fi

# shellcheck disable=SC2086 # the flags are separate words
as_c_and_cxx() {
	$CC -std=c99 $flags -x c unit
	$CXX -std=c++11 $flags -x c++ unit
}

for header in "$installed"/*.h; do
	printf '#include <tpe/%s>\n' "${header##*/}" "${header##*/}" >unit
	as_c_and_cxx
done

cat >unit <<EOF
#include <tpe/plugin.h>
tpe_config config = TPE_CONFIG_INIT;
tpe_stats stats = TPE_STATS_INIT;
tpe_call call = TPE_CALL_INIT;
extern const tpe_policy_ops ops;
TPE_EXPORT_POLICY(ops);
EOF
as_c_and_cxx

echo '#include <tpe/tpe.hpp>' >unit
for standard in c++17 c++20; do
	# shellcheck disable=SC2086 # the flags are separate words
	$CXX -std=$standard $flags -Wconversion -Wshadow -x c++ unit
done

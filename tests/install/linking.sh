#!/bin/sh
# C and C++ programs link through pkg-config and CMake, shared and static.
# shellcheck source=tests/install/common.sh
. "${srcdir:?}/tests/install/common.sh"
sources=$srcdir/tests/install

# usage: says_hello PROGRAM shared|static
says_hello() {
	expect "$1" hello "$("$1")"
	linkage=static
	if readelf -d "$1" | grep -q 'NEEDED.*libtpe\.so\.[0-9]'; then
		linkage=shared
	fi
	expect "linkage of $1" "$2" "$linkage"
}

for language in c cpp; do
	compile "$sources/hello.$language" "shared-$language"
	says_hello "./shared-$language" shared
	# glibc warns about dlopen in every static link.
	# shellcheck disable=SC2046 # the flags are separate words
	compile "$sources/hello.$language" "static-$language" -static \
		$(pkg-config --static --libs tpe) 2>log || fail "$(cat log)"
	says_hello "./static-$language" static
done

# usage: with_cmake LIBDIR shared|static
with_cmake() {
	{ cmake -S "$sources" -B "$2" -DCMAKE_PREFIX_PATH="$1/cmake" && cmake --build "$2"; } \
		>log 2>&1 || fail "$(cat log)"
	says_hello "$2/hello-c" "$2"
	says_hello "$2/hello-cpp" "$2"
}

with_cmake "$libdir" shared

# A staged installation that has only the archive.
includedir=$(pkg-config --variable=includedir tpe)
mkdir -p "stage$libdir/cmake" "stage$includedir"
cp -R "$libdir/cmake/tpe" "stage$libdir/cmake"
cp -R "$includedir/tpe" "stage$includedir"
cp "$libdir/libtpe.a" "stage$libdir"
with_cmake "$PWD/stage$libdir" static

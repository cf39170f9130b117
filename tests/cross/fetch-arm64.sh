#!/bin/sh
# Unpacks Debian's arm64 builds of Concurrency Kit and Check into a folder. It keeps package lists
# of its own, so it needs no privileges and changes nothing on the system.
set -eu
mkdir -p "$1/apt/lists/partial"
cd "$1/apt"

arm64_apt() {
	apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
		-o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}

arm64_apt update
arm64_apt download libck-dev libck0 check libsubunit-dev libsubunit0
for package in *.deb; do
	dpkg -x "$package" ..
done
cd ..
rm -r apt
touch fetched

ACLOCAL_AMFLAGS = -I m4

# current:revision:age, by libtool's rules.
TPE_VERSION_INFO = 0:0:0

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla $(WERROR)
STRICT_WARNINGS = $(WARNINGS) -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wpointer-arith

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include
AM_CFLAGS = -std=gnu11 -pthread $(STRICT_WARNINGS)
AM_CXXFLAGS = -std=c++17 -pthread $(WARNINGS)

# The fragments below add to these.
bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
EXTRA_PROGRAMS =
TESTS =
EXTRA_DIST =
CLEANFILES =
PHONY =

include core/library.am
include packaging/packaging.am
include tests/suites.am
include tests/compose/compose.am
include tests/java/java.am
include tests/models/models.am
include tests/tiers.am
include tools/tools.am
include examples/examples.am
include bench/bench.am

.PHONY: $(PHONY)

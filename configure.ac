AC_PREREQ([2.69])
AC_INIT([libtpe], [0.1.0])

dnl Autoconf removes core dumps with `rm -f core`. Here that is a folder, so each test would print
dnl an error, and the final clean-up would stop short.
rm () {
	for tpe_word; do
		shift
		test "$tpe_word" = core || set -- "$@" "$tpe_word"
	done
	command rm "$@"
}

AC_CONFIG_SRCDIR([include/tpe/tpe.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AC_PROG_SED
AM_PROG_AR
LT_INIT

AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([libtpe needs Linux])])

dnl Only the libraries of ck.pc are used: its Cflags define the packager's processor.
PKG_CHECK_MODULES([CK], [ck >= 0.7.0])
CK_CFLAGS=`$PKG_CONFIG --cflags-only-I ck`
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([timer_create], [rt])
AC_SEARCH_LIBS([fegetenv], [m])

PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl Only the tests of tpe.hpp need C++. A cross build may have found the build machine's compiler.
AC_LANG_PUSH([C++])
AC_MSG_CHECKING([whether the C++ tests can be built])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string>]])], [have_cxx=yes], [have_cxx=no])
AS_CASE([$cross_compiling:$CXX], [yes:g++ | yes:c++], [have_cxx=no])
AC_MSG_RESULT([$have_cxx])
AC_LANG_POP([C++])
AM_CONDITIONAL([HAVE_CXX], [test "$have_cxx" = yes])

AC_CHECK_HEADERS([sys/sdt.h], [], [AC_MSG_WARN([building without USDT probes])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_SUBST([plugindir], ['${libdir}/tpe'])

AC_CONFIG_FILES([Makefile packaging/tpe.pc])
AC_OUTPUT

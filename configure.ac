AC_PREREQ([2.69])
AC_INIT([libtpe], [0.1.0])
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

PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_CHECK_HEADERS([sys/sdt.h])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_SUBST([plugindir], ['${libdir}/tpe'])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

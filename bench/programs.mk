# Builds a program for each contender that is installed. Run by bench.am, in bench/out.
# The optional peers in $(PEERS) need their own compiler, and go into peers/.
VPATH = $(TOP)/bench/harness:$(TOP)/bench/contenders
HEADERS = $(wildcard $(TOP)/bench/*/*.hpp)
HARNESS = harness.o tally.o pool.o throughput.o latency.o footprint.o loop.o

# Aligned, so that where the linker puts a loop does not decide a race.
FLAGS = -O2 -g -DNDEBUG -pthread -falign-functions=64 -falign-loops=32 -I$(TOP)/bench
TPE_CONFIG = PKG_CONFIG_PATH='$(STAGE)$(LIBDIR)/pkgconfig' PKG_CONFIG_SYSROOT_DIR='$(STAGE)' pkg-config
TPE_HEADERS = $(shell find '$(STAGE)' -name '*.h' -o -name '*.hpp')
PEER_CXX = $(firstword $(wildcard $(PEERS)/bin/*-conda-linux-gnu-g++))

version = -DPACKAGE_VERSION='"$(or $1,unknown)"'
package_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $1)) \
	$(call version,$(shell pkg-config --modversion $1))
conda_version = $(word 2,$(subst -, ,$(notdir $(wildcard $(PEERS)/conda-meta/$1-[0-9]*))))
if_package = $(shell pkg-config --exists $1 && echo $2)
if_header = $(shell $(CXX) -E -x c++ -include $1 /dev/null >/dev/null 2>&1 && echo $2)
if_peer = $(and $(PEERS),$(wildcard $(PEERS)/include/$1),peers/$2)

SYSTEM_PROGRAMS := $(call if_header,boost/version.hpp,asio) libtpe libtpe_cxx mailbox mutex \
	$(call if_package,glib-2.0,glib) $(call if_package,tbb,tbb) $(call if_header,omp.h,openmp) \
	$(call if_header,concurrentqueue/lightweightsemaphore.h,moodycamel)
PEER_PROGRAMS := $(call if_peer,folly,folly) $(call if_peer,tbb,tbb) \
	$(call if_peer,taskflow,taskflow)
JAVAC := $(firstword $(shell command -v javac) $(and $(PEERS),$(wildcard $(PEERS)/bin/javac)))

all: $(SYSTEM_PROGRAMS) $(PEER_PROGRAMS) queue-plugin.so $(and $(JAVAC),classes/Bench.class)
.PHONY: all

libtpe: libtpe_chores.o
libtpe.o libtpe_chores.o libtpe_cxx.o: $(TPE_HEADERS)
libtpe.o libtpe_chores.o libtpe_cxx.o: OWN_FLAGS = $(shell $(TPE_CONFIG) --cflags tpe) \
	$(call version,$(shell $(TPE_CONFIG) --modversion tpe))
libtpe libtpe_cxx: OWN_LIBS = $(shell $(TPE_CONFIG) --libs tpe) \
	-Wl,--disable-new-dtags,-rpath,'$(STAGE)$(LIBDIR)'
glib.o: OWN_FLAGS = $(call package_flags,glib-2.0)
glib: OWN_LIBS = $(shell pkg-config --libs glib-2.0)
tbb.o: OWN_FLAGS = $(call package_flags,tbb)
tbb: OWN_LIBS = $(shell pkg-config --libs tbb)
openmp.o: OWN_FLAGS = -fopenmp $(call version,$(CXX) $(shell $(CXX) -dumpversion))
openmp: OWN_LIBS = -fopenmp
moodycamel.o: OWN_FLAGS = $(call version,$(shell dpkg-query -Wf '$${Version}' libconcurrentqueue-dev))
mutex.o mailbox.o: OWN_FLAGS = $(call version,$(shell getconf GNU_LIBC_VERSION))
peers/tbb.o: OWN_FLAGS = $(call version,$(call conda_version,tbb))
peers/tbb: OWN_LIBS = -ltbb
peers/folly.o: OWN_FLAGS = -DGLOG_USE_GLOG_EXPORT $(call version,$(call conda_version,folly))
# folly is meant to run on jemalloc, which must precede the C library to replace its malloc.
peers/folly: OWN_LIBS = -Wl,--no-as-needed -ljemalloc -lfolly -lglog -lfmt

%.o: %.cpp $(HEADERS)
	@echo '  CXX      bench/$@'
	@$(CXX) -std=c++17 $(FLAGS) $(WARNINGS) $(OWN_FLAGS) -c $< -o $@

$(SYSTEM_PROGRAMS): %: %.o $(HARNESS)
	@$(CXX) -pthread $^ $(OWN_LIBS) -o $@

peers/%.o: %.cpp $(HEADERS)
	@echo '  CXX      bench/$@'
	@mkdir -p peers
	@$(or $(PEER_CXX),$(error $(PEERS) has no g++)) -std=c++20 $(FLAGS) \
		-isystem '$(PEERS)/include' $(OWN_FLAGS) -c $< -o $@

$(PEER_PROGRAMS): %: %.o $(addprefix peers/,$(HARNESS))
	@$(PEER_CXX) -pthread $^ -L'$(PEERS)/lib' -Wl,-rpath,'$(PEERS)/lib' \
		-Wl,--allow-shlib-undefined $(OWN_LIBS) -o $@

queue-plugin.so: queue_plugin.c $(TOP)/queues/unbounded.c $(TOP)/queues/fifo.c \
		$(wildcard $(TOP)/queues/*.h $(TOP)/include/*/*.h)
	@echo '  CCLD     bench/$@'
	@$(CC) -shared -fPIC -I$(TOP)/include $(PLUGIN_CFLAGS) $(filter %.c,$^) \
		-Wl,--no-undefined $(shell $(TPE_CONFIG) --libs tpe) -o $@

classes/Bench.class: $(wildcard $(TOP)/bench/java/*.java)
	@echo '  JAVAC    bench/classes'
	@$(JAVAC) --release 17 -Xlint:all -d classes $^

/*
 * The library's whole vocabulary of atomics, on Concurrency Kit. Loads acquire, stores release, and
 * each read-modify-write does both and is ordered before every later load. Protocols that need a
 * store ordered before a load therefore make that store with a read-modify-write.
 */
#ifndef TPE_INTERNAL_ATOMIC_H
#define TPE_INTERNAL_ATOMIC_H

#include <ck_pr.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(CK_MD_TSO) && !defined(__x86_64__) && !defined(__i386__) && !defined(__s390x__)
#error "ck_md.h is for another processor and would leave out every fence"
#endif

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define TPE_INLINE static inline __attribute__((always_inline))
#define TPE_COLD __attribute__((cold, noinline))

/* Two lines, because processors prefetch lines in pairs. */
#define TPE_OWN_LINE __attribute__((aligned(128)))

/* The torture tier's build pauses at random before each atomic step. */
#ifdef TPE_CHAOS
void tpe_chaos(void);
#else
#define tpe_chaos() ((void)0)
#endif

#if defined(__SANITIZE_THREAD__)
#define TPE_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define TPE_THREAD_SANITIZER
#endif
#endif

/* ThreadSanitizer cannot see into Concurrency Kit's assembly. */
#ifdef TPE_THREAD_SANITIZER
#define TPE_RAW_LOAD(kind, at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define TPE_RAW_STORE(kind, at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define TPE_RAW_SWAP(kind, at, value) __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST)
#define TPE_RAW_ADD(kind, at, value) __atomic_fetch_add(at, value, __ATOMIC_SEQ_CST)
#define TPE_RAW_CAS(kind, at, expected, value) __sync_bool_compare_and_swap(at, expected, value)
#else
#define TPE_RAW_LOAD(kind, at) ck_pr_load_##kind(at)
#define TPE_RAW_STORE(kind, at, value) ck_pr_store_##kind(at, value)
#define TPE_RAW_SWAP(kind, at, value) ck_pr_fas_##kind(at, value)
#define TPE_RAW_ADD(kind, at, value) ck_pr_faa_##kind(at, value)
#define TPE_RAW_CAS(kind, at, expected, value) ck_pr_cas_##kind(at, expected, value)
#endif

#define TPE_ACQUIRE(operation)                                                                     \
	__extension__({                                                                            \
		tpe_chaos();                                                                       \
		__auto_type const loaded_ = (operation);                                           \
		ck_pr_fence_acquire();                                                             \
		loaded_;                                                                           \
	})

#define TPE_RELEASE(operation) (tpe_chaos(), ck_pr_fence_release(), (operation))

#define TPE_FULLY_ORDERED(operation)                                                               \
	__extension__({                                                                            \
		__auto_type const outcome_ = TPE_RELEASE(operation);                               \
		ck_pr_fence_atomic_load();                                                         \
		outcome_;                                                                          \
	})

#define TPE_DEFINE_ATOMICS(bits)                                                                   \
	TPE_INLINE uint##bits##_t tpe_load_##bits(const uint##bits##_t *at)                        \
	{                                                                                          \
		return TPE_ACQUIRE(TPE_RAW_LOAD(bits, at));                                        \
	}                                                                                          \
	TPE_INLINE void tpe_store_##bits(uint##bits##_t *at, uint##bits##_t value)                 \
	{                                                                                          \
		TPE_RELEASE(TPE_RAW_STORE(bits, at, value));                                       \
	}                                                                                          \
	TPE_INLINE uint##bits##_t tpe_swap_##bits(uint##bits##_t *at, uint##bits##_t value)        \
	{                                                                                          \
		return TPE_FULLY_ORDERED(TPE_RAW_SWAP(bits, at, value));                           \
	}                                                                                          \
	TPE_INLINE uint##bits##_t tpe_add_##bits(uint##bits##_t *at, uint##bits##_t value)         \
	{                                                                                          \
		return TPE_FULLY_ORDERED(TPE_RAW_ADD(bits, at, value));                            \
	}                                                                                          \
	TPE_INLINE uint##bits##_t tpe_sub_##bits(uint##bits##_t *at, uint##bits##_t value)         \
	{                                                                                          \
		return tpe_add_##bits(at, 0 - value);                                              \
	}                                                                                          \
	TPE_INLINE bool tpe_cas_##bits(uint##bits##_t *at, uint##bits##_t expected,                \
	                               uint##bits##_t value)                                       \
	{                                                                                          \
		return TPE_FULLY_ORDERED(TPE_RAW_CAS(bits, at, expected, value));                  \
	}

TPE_DEFINE_ATOMICS(32)
TPE_DEFINE_ATOMICS(64)

#define TPE_BY_WIDTH(name, at) _Generic(*(at), uint32_t : name##_32, uint64_t : name##_64)

/* swap, add and sub return the value that was there before. */
#define tpe_load(at) TPE_BY_WIDTH(tpe_load, at)(at)
#define tpe_store(at, value) TPE_BY_WIDTH(tpe_store, at)(at, value)
#define tpe_swap(at, value) TPE_BY_WIDTH(tpe_swap, at)(at, value)
#define tpe_add(at, value) TPE_BY_WIDTH(tpe_add, at)(at, value)
#define tpe_sub(at, value) TPE_BY_WIDTH(tpe_sub, at)(at, value)
#define tpe_cas(at, expected, value) TPE_BY_WIDTH(tpe_cas, at)(at, expected, value)

TPE_INLINE void *tpe_load_address(void *const *at)
{
	return TPE_ACQUIRE(TPE_RAW_LOAD(ptr, at));
}

TPE_INLINE void tpe_store_address(void **at, void *value)
{
	TPE_RELEASE(TPE_RAW_STORE(ptr, at, value));
}

#define tpe_load_ptr(at) ((__typeof__(*(at)))tpe_load_address((void *const *)(at)))
#define tpe_store_ptr(at, value) tpe_store_address((void **)(at), (void *)(value))

TPE_INLINE void tpe_pause(unsigned times)
{
	for (unsigned i = 0; i < times; i++) {
#ifdef __aarch64__
		__asm__ volatile("isb" ::: "memory"); /* ck_pr_stall() takes no time there */
#else
		ck_pr_stall();
#endif
	}
}

#endif

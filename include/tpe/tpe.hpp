// libtpe for C++17: ownership, callables and exceptions over the C calls of tpe(7).
//
//     tpe::pool pool;
//     int answer = pool.submit([] { return 42; }).get();
#ifndef TPE_TPE_HPP
#define TPE_TPE_HPP

#if __cplusplus < 201703L
#error "<tpe/tpe.hpp> needs C++17"
#endif

#include <chrono>
#include <cmath>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include <tpe/tpe.h>

namespace tpe
{

// A failed C call. code() is its negative errno value.
class error : public std::runtime_error
{
public:
	explicit error(int code) : std::runtime_error(tpe_strerror(code)), code_(code)
	{
	}

	explicit error(const tpe_error &cause)
	    : std::runtime_error(cause.message), code_(cause.code)
	{
	}

	[[nodiscard]] int code() const noexcept
	{
		return code_;
	}

private:
	int code_;
};

// Every std::chrono duration converts to this one without overflow.
using duration = std::chrono::duration<double, std::nano>;

// The error that after_execute and on_uncaught get for a task that threw.
inline constexpr int thrown = -(TPE_EFAILED + 1);

namespace detail
{

// On its way from a task to on_uncaught, which runs next on the same thread.
inline thread_local std::exception_ptr escaped;

inline void check(int code)
{
	if (code != 0)
		throw error(code);
}

inline bool in_time(int code)
{
	if (code != -ETIMEDOUT)
		check(code);
	return code == 0;
}

// Rounds up and saturates. A time that has already passed only checks.
inline tpe_duration timeout(duration time) noexcept
{
	if (time.count() >= static_cast<double>(TPE_FOREVER))
		return TPE_FOREVER;
	return time.count() > 0 ? static_cast<tpe_duration>(std::ceil(time.count())) : 0;
}

// For a catch-all. pthread_exit() unwinds with no C++ exception, and must not be stopped.
inline std::exception_ptr caught()
{
	std::exception_ptr exception = std::current_exception();
	if (!exception)
		throw;
	return exception;
}

// A callable that fits in a task's argument travels there, and needs no allocation.
template <class F>
inline constexpr bool fits_in_pointer = std::is_trivially_copyable_v<F> &&
                                        sizeof(F) <= sizeof(void *);

template <class F>
void run(void *arg)
{
	try {
		if constexpr (fits_in_pointer<F>) {
			alignas(F) unsigned char bytes[sizeof(F)];
			std::memcpy(bytes, &arg, sizeof(F));
			(void)std::invoke(std::move(*std::launder(reinterpret_cast<F *>(bytes))));
		} else {
			const std::unique_ptr<F> owned(static_cast<F *>(arg));
			(void)std::invoke(std::move(*owned));
		}
	} catch (...) {
		escaped = caught();
		tpe_fail(thrown);
	}
}

template <class T>
struct outcome {
	using object = std::remove_reference_t<std::conditional_t<std::is_void_v<T>, bool, T>>;
	std::optional<std::conditional_t<std::is_lvalue_reference_v<T>,
	                                 std::reference_wrapper<object>, std::remove_cv_t<object>>>
	        value;
	std::exception_ptr exception;
};

// What get() returns. An rvalue reference could dangle, so its object is moved into the future.
template <class F, class R = std::invoke_result_t<F>>
using result_of = std::conditional_t<std::is_lvalue_reference_v<R>, R, std::decay_t<R>>;

// Belongs to the C future, which disposes of it once the call has ended and the handle is gone.
template <class F>
struct call {
	template <class G>
	call(std::in_place_t tag, G &&callable) : function(tag, std::forward<G>(callable))
	{
	}

	static int run(void *arg, void ** /*result*/)
	{
		auto &self = *static_cast<call *>(arg);
		try {
			if constexpr (std::is_void_v<result_of<F>>)
				std::invoke(std::move(*self.function));
			else
				self.result.value.emplace(std::invoke(std::move(*self.function)));
		} catch (...) {
			self.result.exception = caught();
		}
		self.function.reset();
		return self.result.exception ? thrown : 0;
	}

	std::optional<F> function;
	outcome<result_of<F>> result;
};

template <class T, class Unused>
void dispose(void *arg, Unused /*unused*/) noexcept
{
	delete static_cast<T *>(arg);
}

struct release {
	void operator()(tpe_future *handle) const noexcept
	{
		tpe_future_release(handle);
	}
};

} // namespace detail

// For on_uncaught, with the error that it got: takes what the task threw, or else makes a
// tpe::error. An exception that nobody takes is freed by the thread's next one, or when it exits.
inline std::exception_ptr take_exception(int code)
{
	if (code == thrown && detail::escaped)
		return std::exchange(detail::escaped, nullptr);
	return std::make_exception_ptr(error(code));
}

// The result of pool::submit(). Destroying it neither waits nor cancels. It may outlive its pool.
template <class T>
class future
{
public:
	future() = default;

	// Waits, and then returns the result or throws what the call threw, once. Throws tpe::error
	// if the call was cancelled or failed otherwise; after -EINTR or -EDEADLK it is still
	// valid.
	T get()
	{
		const int status = tpe_future_get(handle_.get(), TPE_FOREVER, nullptr);
		if (!has_ended(status))
			throw error(status);
		const auto ended = std::move(handle_);
		if (status == -TPE_EFAILED && outcome_->exception)
			std::rethrow_exception(outcome_->exception);
		detail::check(status == -TPE_EFAILED ? tpe_future_error(ended.get()) : status);
		if constexpr (!std::is_void_v<T>)
			return std::move(*outcome_->value);
	}

	// Returns whether the call has ended, in whatever way.
	[[nodiscard]] bool wait_for(duration time) const
	{
		const int status = tpe_future_get(handle_.get(), detail::timeout(time), nullptr);
		return has_ended(status) || detail::in_time(status);
	}

	bool cancel(bool interrupt = false) noexcept
	{
		return tpe_future_cancel(handle_.get(), interrupt);
	}

	[[nodiscard]] bool valid() const noexcept
	{
		return handle_ != nullptr;
	}

	[[nodiscard]] tpe_future *native_handle() const noexcept
	{
		return handle_.get();
	}

private:
	friend class pool;

	future(tpe_future *handle, detail::outcome<T> *outcome) : handle_(handle), outcome_(outcome)
	{
	}

	static bool has_ended(int status) noexcept
	{
		return status == 0 || status == -TPE_EFAILED || status == -ECANCELED;
	}

	std::unique_ptr<tpe_future, detail::release> handle_;
	detail::outcome<T> *outcome_ = nullptr;
};

// Owns a tpe_pool. Each member is the C call of the same name, and throws tpe::error if that fails.
// The destructor runs what is queued and joins the workers.
class pool
{
public:
	pool() : pool(nullptr)
	{
	}

	// Settings such as "core=4 queue=bounded:1024"; see tpe_pool_tune(3). May be null.
	explicit pool(const char *settings)
	{
		tpe_config config = TPE_CONFIG_INIT;
		config.settings = settings;
		create(config);
	}

	explicit pool(const std::string &settings) : pool(settings.c_str())
	{
	}

	explicit pool(const tpe_config &config)
	{
		create(config);
	}

	pool(pool &&other) noexcept : handle_(std::exchange(other.handle_, nullptr))
	{
	}

	pool &operator=(pool &&other) noexcept
	{
		if (this != &other) {
			destroy();
			handle_ = std::exchange(other.handle_, nullptr);
		}
		return *this;
	}

	~pool()
	{
		destroy();
	}

	// What the callable throws goes to on_uncaught; see take_exception().
	template <class F>
	void execute(F &&function, int priority = 0)
	{
		using stored = std::decay_t<F>;
		tpe_task task = {detail::run<stored>, nullptr, nullptr, priority, 0};
		if constexpr (detail::fits_in_pointer<stored>) {
			const stored copy(std::forward<F>(function));
			if constexpr (!std::is_empty_v<stored>)
				std::memcpy(&task.arg, std::addressof(copy), sizeof(stored));
			detail::check(tpe_execute_task(handle_, &task));
		} else {
			task.arg = new stored(std::forward<F>(function));
			task.drop = detail::dispose<stored, int>;
			if (const int code = tpe_execute_task(handle_, &task)) {
				task.drop(task.arg, code);
				throw error(code);
			}
		}
	}

	// What the callable returns or throws goes to the future. If it runs, its captures are
	// destroyed before get() returns.
	template <class F>
	future<detail::result_of<std::decay_t<F>>> submit(F &&function, int priority = 0)
	{
		using stored = detail::call<std::decay_t<F>>;
		auto *state = new stored(std::in_place, std::forward<F>(function));
		tpe_call call = TPE_CALL_INIT;
		call.call = stored::run;
		call.arg = state;
		call.dispose = detail::dispose<stored, void *>;
		call.priority = priority;
		tpe_future *handle = nullptr;
		if (const int code = tpe_submit_call(handle_, &call, &handle)) {
			delete state;
			throw error(code);
		}
		return {handle, &state->result};
	}

	void shutdown()
	{
		detail::check(tpe_pool_shutdown(handle_));
	}

	// Drops what is queued, and returns how many tasks that was.
	int64_t shutdown_now()
	{
		const int64_t count = tpe_pool_shutdown_now(handle_, nullptr, nullptr);
		if (count < 0)
			throw error(static_cast<int>(count));
		return count;
	}

	// The waits return false if the time runs out.
	bool await_termination(duration time = duration::max())
	{
		return detail::in_time(tpe_pool_await_termination(handle_, detail::timeout(time)));
	}

	bool await_idle(duration time = duration::max())
	{
		return detail::in_time(tpe_pool_await_idle(handle_, detail::timeout(time)));
	}

	void tune(const std::string &settings)
	{
		tpe_error cause;
		if (tpe_pool_tune(handle_, settings.c_str(), &cause) != 0)
			throw error(cause);
	}

	[[nodiscard]] tpe_stats stats() const
	{
		tpe_stats figures = TPE_STATS_INIT;
		detail::check(tpe_pool_stats(handle_, &figures));
		return figures;
	}

	// For the rest of the C interface: groups, keys, timers, metrics.
	[[nodiscard]] tpe_pool *native_handle() const noexcept
	{
		return handle_;
	}

private:
	void create(const tpe_config &config)
	{
		tpe_error cause;
		if (tpe_pool_create(&handle_, &config, &cause) != 0)
			throw error(cause);
	}

	// Leaves handle_ set, because the tasks that run meanwhile may use this object. A pool's
	// own task cannot wait for it: the workers then still leave, but the handle is never freed.
	void destroy() noexcept
	{
		if (tpe_pool_destroy(handle_) == -EDEADLK)
			tpe_pool_shutdown(handle_);
	}

	tpe_pool *handle_ = nullptr;
};

} // namespace tpe

#endif

#include <cstdio>

#include <tpe/tpe.hpp>

int main()
{
	try {
		tpe::pool pool;
		std::puts(pool.submit([] { return "hello"; }).get());
	} catch (...) {
		return 1;
	}
}

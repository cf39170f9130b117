/* All of the test support, and the standard headers that most suites need. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "caller.h"
#include "census.h"
#include "modules.h"
#include "steps.h"
#include "support.h"
#include "tasks.h"
#include "variants.h"

#endif

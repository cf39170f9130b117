/* Files that are no usable plugins. The build chooses the defect. */
#include <tpe/plugin.h>

#if defined(FUTURE_ABI)
const tpe_plugin tpe_plugin_entry = {.abi = TPE_PLUGIN_ABI + 1, .kind = TPE_MODULE_POLICY};
#elif defined(NO_VTABLE)
const tpe_plugin tpe_plugin_entry = {.abi = TPE_PLUGIN_ABI, .kind = TPE_MODULE_POLICY};
#elif defined(NO_REJECT)
static const tpe_policy_ops ops = {.struct_size = sizeof(ops), .name = "no-reject"};
TPE_EXPORT_POLICY(ops);
#elif defined(UNRESOLVED)
int function_of_a_newer_library(void *, tpe_pool *, const tpe_task *, tpe_reject_reason);
static const tpe_policy_ops ops = {.struct_size = sizeof(ops),
                                   .reject = function_of_a_newer_library};
TPE_EXPORT_POLICY(ops);
#else
const char foreign_library[] = "nothing to do with libtpe";
#endif

/* All that pmpi/ and omp/ may include of the runtime, beside format/. */
#ifndef HR_API_H
#define HR_API_H

#ifdef __ASSEMBLER__
#include "runtime/base/arch/stubs.inc"
#else
#include "runtime/base/clock.h"
#include "runtime/base/dynamic.h"
#include "runtime/base/handlers.h"
#include "runtime/base/helper.h"
#include "runtime/base/loader.h"
#include "runtime/base/memory.h"
#include "runtime/base/messages.h"
#include "runtime/base/module_list.h"
#include "runtime/base/mpi_exports.h"
#include "runtime/base/options.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/own_work.h"
#include "runtime/base/references.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/scopes.h"
#include "runtime/base/this_process.h"
#include "runtime/base/weak_references.h"
#include "runtime/code/frame_rules.h"
#include "runtime/code/gpu_code.h"
#include "runtime/code/modules.h"
#include "runtime/code/places.h"
#include "runtime/code/python/call_site.h"
#include "runtime/probes/paths/paths.h"
#include "runtime/probes/phases/phases.h"
#include "runtime/probes/system/files.h"
#include "runtime/probes/unseen/work.h"
#include "runtime/process/closing.h"
#include "runtime/process/disk.h"
#include "runtime/process/exit.h"
#include "runtime/process/output.h"
#include "runtime/process/service.h"
#include "runtime/process/start.h"
#include "runtime/process/thread_start.h"
#include "runtime/process/window.h"
#include "runtime/threads/escapes.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/stage.h"
#endif

#endif

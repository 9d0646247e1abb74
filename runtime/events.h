/* What pmpi/ and omp/ may use of the runtime. */
#ifndef HR_EVENTS_H
#define HR_EVENTS_H

#include "runtime/core/clock.h"
#include "runtime/core/dynamic.h"
#include "runtime/core/escapes.h"
#include "runtime/core/loader.h"
#include "runtime/core/memory.h"
#include "runtime/core/messages.h"
#include "runtime/core/module_list.h"
#include "runtime/core/options.h"
#include "runtime/core/own_stack.h"
#include "runtime/core/places.h"
#include "runtime/core/record.h"
#include "runtime/life/exit.h"
#include "runtime/life/handlers.h"
#include "runtime/life/helper.h"
#include "runtime/life/life.h"
#include "runtime/life/roll_call.h"
#include "runtime/life/service.h"
#include "runtime/life/snapshot.h"
#include "runtime/life/window.h"
#include "runtime/phases/phases.h"
#include "runtime/sampler/unwind.h"

#endif

#include "runtime/base/arch/stubs.inc"

HR_DIVERTER dlopen, hr_choose_dlopen

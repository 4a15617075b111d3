#pragma once
#include "support/process.h"
#define interrupt_catch vxs_process_catch_stop
#define interrupt_signal vxs_process_stop_signal

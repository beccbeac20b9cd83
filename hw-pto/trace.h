#include "trace/trace-hw_pto.h"

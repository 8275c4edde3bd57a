// The header must stay plain C.
#include "mockdriver/control/control.h"

const mockdriver_status mockdriver_header_is_c = MOCKDRIVER_OK;

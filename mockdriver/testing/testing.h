#pragma once

// The whole kit. A file that needs no GoogleMock builds faster on fixture.h alone.

#include <gmock/gmock.h>

#include "mockdriver/testing/driver.h"
#include "mockdriver/testing/fixture.h"
#include "mockdriver/testing/matchers.h"
#include "mockdriver/testing/mock_calls.h"

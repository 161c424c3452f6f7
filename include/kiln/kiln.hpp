// All that host code needs.
#pragma once

#include <kiln/buffer.hpp>
#include <kiln/compiled_kernel.hpp>
#include <kiln/device.hpp>
#include <kiln/extent.hpp>
#include <kiln/kernel.hpp>
#include <kiln/kernel_arguments.hpp>
#include <kiln/registry.hpp>
#include <kiln/stream.hpp>

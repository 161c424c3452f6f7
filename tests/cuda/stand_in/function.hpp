#pragma once

#include "host_build.hpp"
#include "machine.hpp"

#include <map>
#include <string>
#include <vector>

struct CUfunc_st {
  struct Parameter {
    std::size_t bytes;
    bool is_pointer;
  };

  CUcontext context;
  std::string source, entry_point;
  std::vector<Parameter> parameters = {};
  std::map<CUfunction_attribute, int> attributes = {};
  CUfunc_cache cache_preference = CU_FUNC_CACHE_PREFER_NONE;
  stand_in::HostKernel* on_host = nullptr;  ///< Built by the first launch.
};

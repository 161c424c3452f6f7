// An NVRTC of a release for which no machine has a builtins library.
#include <nvrtc.h>

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 99;
  *minor = 0;
  return NVRTC_SUCCESS;
}

#!/usr/bin/env bash
# Shows that the fuzzer can fail. Plants faults in a copy of the generator, and lets the fuzzer find each.
# usage: plant_faults.sh <kiln_fuzz> <folder for the copy>
set -euo pipefail
fuzzer=$1
copy=$2
root=$(dirname "$0")/../..
readonly kernels_per_step=25 most_kernels=1000
faults=()

# In the new text, FAULT is true while a variable with the fault's name is set, so one build holds them all.
plant() {
  local name=$1 file=$copy/generator/$2 old=$3 new=$4 text
  text=$(<"$file")
  [[ $text == *"$old"* ]] || { echo "Cannot plant $name: generator/$2 no longer has: $old" >&2; exit 2; }
  printf '%s\n' "${text/"$old"/"${new/FAULT/(std::getenv(\"KILN_FAULT_$name\") != nullptr)}"}" >"$file"
  faults+=("$name")
}

fuzz() { "$fuzzer" --generator "$copy/build/generator/kiln-gen" --failures "$copy/failures" --shrink-seconds 0 "$@"; }

# A kernel counts only if it passes without the fault.
hunt() {
  local name=$1 first report seed stage
  for ((first = 1; first <= most_kernels; first += kernels_per_step)); do
    report=$(export "KILN_FAULT_$name=1" && fuzz --seed "$first" --count "$kernels_per_step" | grep -a '^Seed ' || true)
    while read -r _ seed _ stage && [[ -n $seed ]]; do
      fuzz "$copy/failures/failure-$seed.hpp" >/dev/null || continue
      echo "$name: caught by seed $seed ($stage)"
      return
    done <<<"$report"
  done
  echo "$name: NOT caught by $most_kernels kernels"
  return 1
}

mkdir -p "$copy"
rm -rf "$copy/generator"
cp -Rp "$root"/{CMakeLists.txt,cmake,generator,include,runtime} "$copy"

plant uniform_after_divergence analyse/shapes.cpp 'is_divergent ? most_varying_' 'is_divergent && !FAULT ? most_varying_'
plant index_never_wraps analyse/shapes.cpp 'return fits ?' 'return fits || FAULT ?'
plant bounds_one_byte_too_strict analyse/bounds.cpp 'getInt64(access.size)' 'getInt64(access.size + FAULT)'
plant waiting_lanes_overwritten cpu/vectorise.cpp '!is_full(written)' '!is_full(written) && !FAULT'
plant idle_lanes_divide cpu/widen.cpp 'can_trap(instruction) && !is_full(mask)' 'can_trap(instruction) && !is_full(mask) && !FAULT'
plant interior_one_row_too_far cpu/row_loops.cpp 'number(count)' 'number(count - FAULT)'
plant stride_loop_tests_its_first_item cpu/unanimity.cpp 'is_upper_limit ? high' 'is_upper_limit && !FAULT ? high'
plant late_row_keeps_its_idle_repeat cpu/share_window_rows.cpp 'is_late_, start, value' 'is_late_, FAULT ? value : start, value'
plant constant_of_the_wrong_slot gpu/tuned_entry.cpp '  input.index, name);' '  input.index + FAULT, name);'
plant printed_shift_loses_sign gpu/values.cpp 'sign_for(operation, opcode == Instruction::AShr)' \
  'sign_for(operation, opcode == Instruction::AShr && !FAULT)'
plant printed_comparison_ignores_nan gpu/values.cpp 'float_comparison(of(left), predicate,' \
  'float_comparison(of(left), FAULT ? CmpInst::getOrderedPredicate(predicate) : predicate,'
plant printed_jump_stops_short gpu/jumps.cpp '== owner.label) return true' '== owner.label || FAULT) return true'

cmake -S "$copy" -B "$copy/build" -G Ninja --log-level=WARNING -DKILN_BUILD_TESTS=OFF -DKILN_BUILD_COMMAND=OFF \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
cmake --build "$copy/build" --parallel "$(nproc)" --target kiln-gen

status=0
for name in "${faults[@]}"; do hunt "$name" || status=1; done
exit "$status"

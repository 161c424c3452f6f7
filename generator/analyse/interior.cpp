#include "analyse/interior.hpp"

#include "analyse/evaluator.hpp"
#include "analyse/shapes.hpp"
#include "support/passes.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::gen {
namespace {

/// A test against a constant id below this is taken for a border; above, for a size.
constexpr std::int64_t widest_border = 32;
constexpr std::int64_t widest_stride = 64;
constexpr std::size_t most_interior_conditions = 400;

enum class Likely { unknown, low, high };

class InteriorFinder {
 public:
  InteriorFinder(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests)
      : analysis_(analysis), tests_(tests) {
    find_sizes();
  }

  void assume_guards() {
    for (const IdTest& test : tests_) {
      if (!test.idle_if || is_diagonal(test.high.region.edge)) continue;
      if (test.low.result != test.high.result) {
        assume(test, test.low.result == *test.idle_if ? test.high : test.low);
      } else if (test.low.result != *test.idle_if) {
        assume_likely_side(test);
      }
    }
  }

  void assume_borders() {
    const std::size_t guards = interior_.known.size();
    for (const IdTest& test : tests_)
      if (!test.idle_if && !spans_the_launch(test)) assume_likely_side(test);
    for (llvm::MinMaxIntrinsic* clamp : instructions_of<llvm::MinMaxIntrinsic>(*item_.function))
      assume_inactive(*clamp);
    for (llvm::BinaryOperator* operation : instructions_of<llvm::BinaryOperator>(*item_.function))
      assume_no_wrap_around(*operation);
    for (llvm::CastInst* extension : instructions_of<llvm::CastInst>(*item_.function))
      assume_unwrapped(*extension);
    interior_.has_borders = interior_.known.size() != guards || !interior_.unwrapped.empty();
  }

  Interior take() { return std::move(interior_); }

 private:
  /// As in `x < y`, which no box of any size passes as a whole.
  static bool is_diagonal(const Inequality& edge) {
    return edge.terms.size() > 1 &&
           llvm::all_of(edge.terms, [](const auto& term) { return as_constant(term.second).has_value(); });
  }

  void find_sizes() {
    const auto add = [&](const llvm::SCEV* size) {
      for (const llvm::Value* symbol : symbols_of(size)) sizes_.insert(symbol);
    };
    for (const IdTest& test : tests_)
      if (test.guarded_axis()) add(test.high.region.edge.constant);
    for (const Access& access : analysis_.accesses()) {
      if (!access.offset) continue;
      for (const auto& [variable, stride] : access.offset->terms)
        if (variable.is_thread_id()) add(stride);
    }
    for (const auto [input, argument] : llvm::zip_first(item_.inputs, item_.function->args())) {
      const bool is_view_size =
          input.kind == Input::Kind::value &&
          item_.declaration->parameters[item_.declaration->slots[input.index].parameter].kind ==
              ParameterKind::view;
      if (is_view_size || input.kind == Input::Kind::length || input.is(Position::extent))
        sizes_.insert(&argument);
    }
    for (const llvm::Loop* loop : analysis_.loops().getLoopsInPreorder())
      if (const auto continuing = analysis_.continuing(*loop))
        for (const llvm::Value* symbol : symbols_of(continuing->edge.constant)) radii_.insert(symbol);
  }

  /// Sees through casts and differences, as in `int(size) - 1`, but not through `size / 2`.
  [[nodiscard]] bool is_size(const llvm::Value* value) const {
    const auto* operation = llvm::dyn_cast<llvm::Instruction>(value);
    if (sizes_.contains(value)) return true;
    if (operation == nullptr || (!operation->isCast() && operation->getOpcode() != llvm::Instruction::Add &&
                                 operation->getOpcode() != llvm::Instruction::Sub))
      return false;
    return is_size(operation->getOperand(0));
  }

  [[nodiscard]] bool mentions_size(const llvm::SCEV* expression) const {
    return llvm::any_of(symbols_of(expression), [&](const llvm::Value* symbol) { return is_size(symbol); });
  }

  /// As in `j != i` or `k < i`, with a loop whose counter meets every id, or whose end is the id.
  bool spans_the_launch(const IdTest& test) {
    return llvm::any_of(test.high.region.edge.terms, [&](const auto& term) {
      if (term.first.loop == nullptr) return !term.first.is_thread_id();
      const auto continuing = analysis_.continuing(*term.first.loop);
      return test.comparison->isEquality() || !continuing || mentions_size(continuing->edge.constant);
    });
  }

  [[nodiscard]] Likely likely_side(const Inequality& edge) const {
    const auto axis = only_axis(edge);
    if (!axis) return Likely::unknown;
    if (mentions_size(edge.constant)) return Likely::low;
    if (const auto constant = as_constant(edge.constant))
      return *constant / axis->second >= -widest_border ? Likely::high : Likely::low;
    const bool is_radius =
        llvm::all_of(symbols_of(edge.constant), [&](const llvm::Value* s) { return radii_.contains(s); });
    return is_radius ? Likely::high : Likely::unknown;
  }

  void assume_likely_side(const IdTest& test) {
    const Likely side = likely_side(test.high.region.edge);
    if (side != Likely::unknown) assume(test, side == Likely::low ? test.low : test.high);
  }

  void assume(const IdTest& test, const Side& side) {
    if (require(side.region))
      interior_.known.emplace_back(test.comparison,
                                   llvm::ConstantInt::getBool(test.comparison->getType(), side.result));
  }

  /// What a value comes to, past the clamps that are already assumed inactive.
  [[nodiscard]] llvm::Value* resolve(llvm::Value* value) const {
    const auto found =
        llvm::find_if(interior_.known, [&](const auto& known) { return known.first == value; });
    return found != interior_.known.end() ? found->second : value;
  }

  /// A clamp on Y or Z alone is scalar code, and not worth sending whole rows down the slow path.
  void assume_inactive(llvm::MinMaxIntrinsic& clamp) {
    llvm::Value* moving = resolve(clamp.getLHS());
    llvm::Value* limit = resolve(clamp.getRHS());
    if (analysis_.is_fixed(moving)) std::swap(moving, limit);
    const auto region =
        analysis_.where(llvm::CmpInst::getNonStrictPredicate(clamp.getPredicate()), moving, limit);
    const auto axis = region && analysis_.is_fixed(limit) ? only_axis(region->edge) : std::nullopt;
    if (!axis || axis->first != 0 ||
        likely_side(region->edge) == (axis->second > 0 ? Likely::low : Likely::high))
      return;
    if (!require(*region)) return;
    interior_.known.emplace_back(&clamp, moving);
    analysis_.assume_equal(&clamp, moving);
  }

  /// `(x + 1) % width` is `x + 1` away from the borders, and `(x + width - 1) % width` is `x - 1`.
  void assume_no_wrap_around(llvm::BinaryOperator& remainder) {
    const bool is_signed = remainder.getOpcode() == llvm::Instruction::SRem;
    if (!is_signed && remainder.getOpcode() != llvm::Instruction::URem) return;
    llvm::Value* place = remainder.getOperand(0);
    llvm::Value* period = remainder.getOperand(1);
    const auto moving = analysis_.extended(place, is_signed);
    const auto size = analysis_.is_fixed(period) ? analysis_.extended(period, is_signed) : std::nullopt;
    if (!moving || !size || only_axis(*moving) != std::pair<int, std::int64_t>(0, 1) ||
        !mentions_size(size->constant))
      return;
    auto from_zero = analysis_.where(
        is_signed ? llvm::CmpInst::ICMP_SGE : llvm::CmpInst::ICMP_UGE, place,
        mentions_size(moving->constant) ? period : llvm::ConstantInt::get(place->getType(), 0));
    if (mentions_size(moving->constant)) {
      place = llvm::BinaryOperator::CreateSub(place, period, "", &remainder);
      llvm::cast<llvm::Instruction>(place)->setHasNoSignedWrap(is_signed);
      llvm::cast<llvm::Instruction>(place)->setHasNoUnsignedWrap(!is_signed);
    }
    const auto below =
        analysis_.where(is_signed ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT, place, period);
    if (!from_zero || !below) return;
    llvm::append_range(from_zero->provided, below->provided);
    from_zero->provided.push_back(below->edge);
    if (!require(*from_zero)) return;
    interior_.known.emplace_back(&remainder, place);
    analysis_.assume_equal(&remainder, place);
  }

  void assume_unwrapped(llvm::CastInst& extension) {
    if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(extension) || !extension.getSrcTy()->isIntegerTy(32) ||
        llvm::none_of(extension.users(), llvm::IsaPred<llvm::GetElementPtrInst>))
      return;
    const auto index = analysis_.of(extension.getOperand(0));
    const auto whole = analysis_.of(&extension);
    if (!index || !whole || whole->provided.empty()) return;
    const auto along_x =
        index->coefficient({}) != nullptr ? index->coefficient({}) : index->coefficient({Position::local_id});
    const auto stride = as_constant(along_x);
    if (!stride || *stride < -widest_stride || *stride > widest_stride) return;
    auto conditions = analysis_.within(*index, llvm::APInt(32, 0), llvm::APInt::getSignedMaxValue(32));
    llvm::append_range(conditions, index->provided);
    if (require(std::move(conditions))) interior_.unwrapped.push_back(&extension);
  }

  bool require(Region region) {
    region.provided.push_back(std::move(region.edge));
    return require(std::move(region.provided));
  }

  /// False if some loop's range is unknown. The conditions behind a range are required along with it.
  bool require(std::vector<Inequality> conditions) {
    llvm::DenseSet<const llvm::Loop*> loops;
    for (std::size_t next = 0; next < conditions.size(); ++next) {
      const auto terms = conditions[next].terms;
      for (const auto& [variable, coefficient] : terms) {
        if (variable.loop == nullptr || !loops.insert(variable.loop).second) continue;
        const auto continuing = analysis_.continuing(*variable.loop);
        if (!continuing) return false;
        llvm::append_range(conditions, continuing->provided);
      }
    }
    if (interior_.conditions.size() > most_interior_conditions) return false;
    for (Inequality& condition : conditions) {
      const auto is_same = [&](const Inequality& other) {
        return other.constant == condition.constant && other.terms == condition.terms;
      };
      if (llvm::none_of(interior_.conditions, is_same)) interior_.conditions.push_back(std::move(condition));
    }
    return true;
  }

  LinearAnalysis& analysis_;
  const Item& item_ = analysis_.item();
  llvm::ArrayRef<IdTest> tests_;
  llvm::DenseSet<const llvm::Value*> sizes_, radii_;
  Interior interior_;
};

}  // namespace

Interior past_guards(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests) {
  InteriorFinder finder(analysis, tests);
  finder.assume_guards();
  return finder.take();
}

Interior away_from_borders(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests) {
  InteriorFinder finder(analysis, tests);
  finder.assume_guards();
  finder.assume_borders();
  return finder.take();
}

llvm::Function* copy_assuming(llvm::Function& function, const Interior& interior) {
  llvm::ValueToValueMapTy copies;
  llvm::Function* copy = llvm::CloneFunction(&function, copies);
  for (llvm::CastInst* extension : interior.unwrapped) {
    auto& cast = *llvm::cast<llvm::Instruction>(copies[extension]);
    llvm::FunctionCallee extend = function.getParent()->getOrInsertFunction(unwrapped_index, cast.getType(),
                                                                            cast.getOperand(0)->getType());
    make_pure(*llvm::cast<llvm::Function>(extend.getCallee()));
    replace_and_erase(cast, llvm::IRBuilder<>(&cast).CreateCall(extend, cast.getOperand(0)));
  }
  for (const auto& [instruction, value] : interior.known) {
    llvm::Value* replacement =
        llvm::isa<llvm::Constant>(value) ? value : static_cast<llvm::Value*>(copies[value]);
    replace_and_erase(*llvm::cast<llvm::Instruction>(copies[instruction]), replacement);
  }
  return copy;
}

}  // namespace kiln::gen

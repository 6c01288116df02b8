#include "monitor/engine/disjunction.h"

#include <algorithm>

namespace mcn {
namespace {

bool precedes(Obligation a, Obligation b) { return a.identity() < b.identity(); }

}  // namespace

void Disjunction::minimise(std::vector<Alternative>& alternatives) {
  for (Alternative& alternative : alternatives) {
    std::ranges::sort(alternative, precedes);
    alternative.erase(std::ranges::unique(alternative, {}, &Obligation::identity).begin(), alternative.end());
  }
  std::ranges::sort(alternatives, [](const Alternative& a, const Alternative& b) {
    return a.size() != b.size() ? a.size() < b.size() : std::ranges::lexicographical_compare(a, b, precedes);
  });
  std::vector<Alternative> kept;
  size_t smaller = 0;
  for (Alternative& alternative : alternatives) {
    while (smaller < kept.size() && kept[smaller].size() < alternative.size()) ++smaller;
    const auto absorbs = [&](const Alternative& other) {
      return std::ranges::includes(alternative, other, precedes);
    };
    if (!kept.empty() && absorbs(kept.back())) continue;
    if (std::ranges::none_of(absl::MakeSpan(kept).first(smaller), absorbs))
      kept.push_back(std::move(alternative));
  }
  alternatives = std::move(kept);
}

bool Disjunction::add(Bytes conjuncts) {
  std::vector<Alternative> products(1);
  for (const Obligation conjunct : Obligations(conjuncts)) {
    if (conjunct.state() != Obligation::kDisjunction) products[0].push_back(conjunct);
  }
  for (const Obligation conjunct : Obligations(conjuncts)) {
    if (conjunct.state() != Obligation::kDisjunction) continue;
    std::vector<Alternative> wider;
    for (const Obligation alternative : Obligations(conjunct.body())) {
      if (wider.size() + products.size() > kMaxAlternatives) return false;
      for (const Alternative& product : products) {
        wider.push_back(product);
        for (const Obligation plain : Obligations(alternative.body())) wider.back().push_back(plain);
      }
    }
    minimise(wider);
    products = std::move(wider);
  }
  std::ranges::move(products, std::back_inserter(alternatives_));
  if (alternatives_.size() > kMaxAlternatives) minimise(alternatives_);
  return alternatives_.size() <= kMaxAlternatives;
}

void Disjunction::write(Buffer& out) {
  minimise(alternatives_);
  const auto append = [&](const Alternative& alternative) {
    for (const Obligation plain : alternative) out.append(plain.bytes());
  };
  if (alternatives_.size() == 1) return append(alternatives_.front());
  const size_t start = Obligation::open(out, Obligation::kDisjunction);
  for (const Alternative& alternative : alternatives_) {
    const size_t inner = Obligation::open(out, Obligation::kAlternative);
    append(alternative);
    Obligation::seal(out, inner, out.size());
  }
  Obligation::seal(out, start, out.size());
}

}  // namespace mcn

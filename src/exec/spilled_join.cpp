#include "exec/spilled_join.h"

namespace skua {

namespace {

constexpr int64_t kBytesOfSmallFilter = 1 << 20;

}  // namespace

/// The source of one pair's joined rows.
class SpilledJoin::PairJoin {
 public:
  PairJoin(const SpilledJoin& join, Pair pair) : join_(join), pair_(std::move(pair)), claim_(allowance()) {}

  const Pair& pair() const { return pair_; }
  bool fitsOneTable() { return claimPages() == pair_.build.size(); }

  Flow pull(Batch& output, const Waker& waker) {
    if (!probing_) buildTable();
    const Flow flow = probing_->pull(output, waker);
    if (flow == Flow::NeedsInput) pushNextPage();
    if (flow != Flow::Finished) return Flow::Output;
    probing_ = nullptr;
    table_ = nullptr;
    return verdicts_.isLastTable ? Flow::Finished : Flow::Output;
  }

 private:
  Allowance& allowance() const { return join_.costs_.allowance(); }

  /// For the next table. Returns the end of its pages, of which there is at least one if any are left.
  size_t claimPages() {
    size_t end = nextBuildPage_;
    for (int64_t bytes = 0; end < pair_.build.size(); ++end) {
      bytes += join_.costs_.bytesToWorkOn(pair_.build[end]);
      if (!claim_.tryCover(bytes) && end > nextBuildPage_) break;
    }
    return end;
  }

  void buildTable() {
    std::vector<Batch> rows;
    for (const size_t end = claimPages(); nextBuildPage_ < end;) rows.push_back(pair_.build[nextBuildPage_++].read());
    table_ = std::make_shared<JoinTable>(join_.layout_);
    table_->hasBuildRows = true;
    table_->missesAreUnknown = join_.missesAreUnknown_;
    table_->probes.expect(1);
    runHere(indexing(table_, [&] { return std::move(rows); }));
    verdicts_ = {.isLastTable = nextBuildPage_ == pair_.build.size()};
    earlierVerdicts_ = std::exchange(laterVerdicts_, std::make_unique<RowStore>(allowance()));
    nextProbePage_ = 0;
    probing_ = skua::probing(*table_, &verdicts_);
  }

  void pushNextPage() {
    if (!verdicts_.matched.empty()) {
      const auto size = static_cast<uint32_t>(verdicts_.matched.size());
      verdicts_.unknown.resize(size, 0);
      laterVerdicts_->append({{Vector::flat(TypeId::Boolean, std::exchange(verdicts_.matched, {})),
                               Vector::flat(TypeId::Boolean, std::exchange(verdicts_.unknown, {}))},
                              size});
    }
    if (nextProbePage_ == pair_.probe.size()) return probing_->finishInput();
    if (earlierVerdicts_ && earlierVerdicts_->rowCount() > 0) {
      const Batch earlier = earlierVerdicts_->pages()[nextProbePage_].read();
      verdicts_.matched = flagsWhere(earlier.column(0), true);
      verdicts_.unknown = flagsWhere(earlier.column(1), true);
    }
    probing_->push(pair_.probe[nextProbePage_++].read());
  }

  const SpilledJoin& join_;
  const Pair pair_;
  Claim claim_;
  size_t nextBuildPage_ = 0;
  size_t nextProbePage_ = 0;
  std::shared_ptr<JoinTable> table_;
  Verdicts verdicts_;
  /// A page for each of the probe side's: from the tables before this one, and for those after it.
  std::unique_ptr<RowStore> earlierVerdicts_;
  std::unique_ptr<RowStore> laterVerdicts_;
  std::unique_ptr<Operator> probing_;
};

class SpilledJoin::Probing final : public Operator {
 public:
  explicit Probing(SpilledJoin& join) : join_(join), dealer_(join.dealer(*join.first_, false)) {}
  ~Probing() override {
    if (dealer_) join_.probes_.arrive();
  }

  void push(Batch input) override { dealer_->add({input.detached()}); }

  void finishInput() override {
    dealer_->flush();
    dealer_.reset();
    join_.probes_.arrive();
  }

  Flow pull(Batch& output, const Waker& waker) override {
    if (dealer_) return Flow::NeedsInput;
    if (current_) {
      if (current_->pull(output, waker) == Flow::Finished) current_.reset();
      return Flow::Output;
    }
    if (!join_.probes_.haveAllArrived(waker)) return Flow::Blocked;
    std::optional<Pair> pair = join_.takePair();
    if (!pair) return Flow::Finished;
    current_.emplace(join_, std::move(*pair));
    if (current_->pair().nextLevel && !current_->fitsOneTable()) {
      join_.partitionAgain(current_->pair());
      current_.reset();
    }
    return Flow::Output;
  }

 private:
  SpilledJoin& join_;
  std::optional<Dealer> dealer_;
  std::optional<PairJoin> current_;
};

SpilledJoin::Partitions::Partitions(Allowance& allowance, uint32_t level)
    : level(level), build(allowance, allowance.shape().fanOut + 1), probe(allowance, allowance.shape().fanOut + 1) {
  build.moveToDisk();
  probe.moveToDisk();
}

SpilledJoin::SpilledJoin(const JoinLayout& layout, const Collection& costs, uint32_t probeDrivers)
    : layout_(layout),
      costs_(costs),
      keyBounds_(layout.buildKeys.size(), Bounds{INT64_MAX, INT64_MIN}),
      filtersClaim_(costs.allowance()),
      first_(std::make_unique<Partitions>(costs.allowance(), 0)) {
  probes_.expect(probeDrivers);
}

std::unique_ptr<Operator> SpilledJoin::probing() { return std::make_unique<Probing>(*this); }

Dealer SpilledJoin::dealer(Partitions& into, bool isBuildSide) {
  const auto partition = [this, isBuildSide, level = into.level,
                          fanOut = into.build.shape().fanOut](const Batch& rows) {
    const std::vector<Vector> keys = layout_.keysOf(rows, isBuildSide ? layout_.buildKeys : layout_.probeKeys);
    if (isBuildSide && level == 0) noteBuildKeys(rows, keys);
    Array<uint32_t> partitions = partitionsOf(keys, rows.size(), level, fanOut);
    for (const auto& [key, values] : std::views::zip(layout_.node.keys, keys)) {
      for (uint32_t row = 0; !key.nullsMatch && values.mayHaveNulls() && row < rows.size(); ++row) {
        if (values.isNull(row)) partitions[row] = fanOut;
      }
    }
    return partitions;
  };
  return {isBuildSide ? into.build : into.probe, partition};
}

void SpilledJoin::noteBuildKeys(const Batch& rows, std::span<const Vector> keys) {
  if (layout_.makesMissesUnknown(rows)) missesAreUnknown_ = true;
  for (const auto& [bounds, wide] : std::views::zip(keyBounds_, keys)) {
    const Vector key = wide.narrowed();
    const std::scoped_lock lock(mutex_);
    bounds = bounds && key.isNarrow() ? std::optional(bounds->unite(key.bounds())) : std::nullopt;
  }
}

Phase SpilledJoin::fillFilters(const FilterSlots& all) {
  const RowStore& build = first_->build;
  FilterSlots filters;
  for (const auto& [position, slot] : all) {
    const auto& bounds = keyBounds_.at(std::ranges::find(layout_.buildKeys, position) - layout_.buildKeys.begin());
    const auto bytes = static_cast<int64_t>(KeyFilter::bytesFor(build.rowCount() * layout_.filterShares, bounds));
    // The tables need most of the allowance.
    if (filtersClaim_.bytes() + bytes > std::max(costs_.allowance().limit() / 4, kBytesOfSmallFilter)) continue;
    filtersClaim_.resize(filtersClaim_.bytes() + bytes);
    slot->emplace(layout_.buildTypes[position], build.rowCount(), bounds, layout_.filterShares);
    filters.emplace_back(position, slot);
  }
  return {filters.empty() ? 0 : build.shape().fanOut, [this, &build, filters](size_t partition) {
            for (const Batch& rows : std::views::transform(build.pages(partition), &Page::read)) {
              const std::scoped_lock lock(mutex_);
              for (const auto& [position, slot] : filters) slot->value().add(rows.column(position));
            }
          }};
}

std::vector<SpilledJoin::Pair> SpilledJoin::pairsOf(Partitions& partitions) const {
  const SpillShape& shape = costs_.allowance().shape();
  const Pages keyless = partitions.build.take(shape.fanOut);
  std::vector<Pair> pairs;
  Pair ofKeylessProbes{.probe = partitions.probe.take(shape.fanOut)};
  for (uint32_t partition = 0; partition < shape.fanOut; ++partition) {
    Pair& pair = pairs.emplace_back(partitions.build.take(partition), partitions.probe.take(partition));
    if (layout_.testsNullKeys()) {
      ofKeylessProbes.build.append_range(pair.build);
      pair.build.append_range(keyless);
    }
    const size_t rowCount =
        std::ranges::fold_left(std::views::transform(pair.build, &Page::size), size_t{0}, std::plus());
    if (partitions.level + 1 < shape.mostLevels && rowCount <= partitions.build.rowCount() / 2)
      pair.nextLevel = partitions.level + 1;
  }
  if (layout_.testsNullKeys()) ofKeylessProbes.build.append_range(keyless);
  pairs.push_back(std::move(ofKeylessProbes));
  pairs.push_back({.build = keyless});
  std::erase_if(pairs, [&](const Pair& pair) {
    const bool givesBuildRows = !pair.build.empty() && (!pair.probe.empty() || layout_.marksBuildRows());
    return !givesBuildRows && (pair.probe.empty() || !layout_.keepsUnmatchedProbeRows());
  });
  // The largest is taken first, so that no driver is left alone with it.
  std::ranges::sort(pairs, {}, [](const Pair& pair) { return pair.build.size() + pair.probe.size(); });
  return pairs;
}

std::optional<SpilledJoin::Pair> SpilledJoin::takePair() {
  const std::scoped_lock lock(mutex_);
  if (first_) pairs_ = pairsOf(*std::exchange(first_, nullptr));
  if (pairs_.empty()) return std::nullopt;
  Pair pair = std::move(pairs_.back());
  pairs_.pop_back();
  return pair;
}

void SpilledJoin::partitionAgain(const Pair& pair) {
  Partitions partitions(costs_.allowance(), pair.nextLevel.value());
  for (const bool isBuildSide : {true, false}) {
    Dealer side = dealer(partitions, isBuildSide);
    for (const Page& page : isBuildSide ? pair.build : pair.probe) side.add({page.read()});
    side.flush();
  }
  std::vector<Pair> more = pairsOf(partitions);
  const std::scoped_lock lock(mutex_);
  pairs_.append_range(std::views::as_rvalue(more));
}

}  // namespace skua
